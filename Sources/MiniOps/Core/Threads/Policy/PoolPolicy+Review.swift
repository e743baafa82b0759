/// What a review is to find out about one thread.
struct Inquiry {
  let id: PoolThreadID
  /// Whether it is known to have been blocked.
  let wasBlocked: Bool
  /// Its client, if it could be in a convoy that matters.
  let suspect: PoolClient.ID?
  let countsWakes: Bool
}

/// What a review has found one thread doing.
struct Observation {
  let thread: PoolThreadID
  /// `computing`, `awaitingChild` or `blocked`.
  let activity: BusyThread.Activity
  var isInCompletionBlock = false
  /// See ``ConvoyDetector``.
  var isInConvoy = false
  /// How often it has woken or been preempted since that was last counted in this job.
  var wakes = 0
  /// When its work arrived, if it has gone on to later work than it was granted for.
  var arrival: Arrival = 0
  /// The quality of service of that work.
  var qos: QoS?
}

// The decisions that come with time passing, and with what the pool sees its threads do.
extension PoolPolicy {
  func threadsToObserve(at now: Nanoseconds) -> [Inquiry] {
    let suspects = clientsThatConvoysCouldMislead(at: now)
    return busyThreads.compactMap { id, thread in
      guard thread.activity != .waiting || thread.isOnTrial else { return nil }
      let isSuspect = suspects.contains(thread.client) && !thread.servesWait && !thread.isStuck
      return Inquiry(
        id: id, wasBlocked: thread.activity == .blocked && !thread.isOnTrial,
        suspect: isSuspect ? thread.client : nil,
        countsWakes: thread.activity != .waiting && countsWakes(of: thread))
    }
  }

  /// Whether a review must be told what the process holds.
  func needsUsage(at now: Nanoseconds) -> Bool {
    extraCount > 0 || pileUpsNeedUsage(at: now) || outsidersNeedUsage(at: now)
      // Waiting work may get a thread beyond the floor, whose cost shows only against an earlier reading.
      || isAnyRequestInLine && !budget.isFresh(at: now)
      || usedTiers.contains { exceedsFloor(in: $0) && hasFreeCore(in: $0) }
  }

  /// Takes in what the threads do and what the process holds, which took `cost` to find out.
  mutating func review(
    _ observations: [Observation], usage: Resources?, cost: Nanoseconds, at now: Nanoseconds
  ) {
    var hasChanged = review.hasChanged
    for seen in observations { noteWakes(seen.wakes, of: seen.thread, at: now) }
    let endsTrials = usage?.isComplete != false
    for seen in observations where apply(seen, endingTrial: endsTrials, at: now) {
      hasChanged = true
    }
    review.hasChanged = false
    noteConvoys(among: observations, at: now)
    reviewWakes(at: now)
    if let usage {
      recordUsage(usage, at: now)
      chargeOutsiders(for: usage, at: now)
      reviewPileUps(usage, cost: cost, at: now)
    }

    let beginsPeriod = review.beginsPeriod(at: now)
    // Open inboxes that had to share a number would otherwise go on sharing it.
    if beginsPeriod { _ = takeArrival(at: now) }
    var deadline = letOperationsPassStuckCompletions(at: now)
    if doQueuesCompete { deadline = min(deadline, pileUps.deadlineForReading) }
    if usage != nil { haveQueuesCompeted = false }
    // Further threads wait for these trials to end, which takes a complete reading.
    if !endsTrials && trialCount > 0 {
      deadline = min(deadline, now + cost * 20)
    }
    var isUrgent = false
    for tier in usedTiers {
      shrinkFloor(in: tier, at: now)
      tiers[tier].quotaAllowance.endReview(
        of: tiers[tier].threads, width: limits.width, at: now)
      let mayWorkWait = !tiers[tier].requests.isEmpty || isThreadOnItsWay(in: tier)
      tiers[tier].floor.noteReview(findingWork: mayWorkWait, at: now)
      if beginsPeriod { growFloor(in: tier) }
      if !mayWorkWait { tiers[tier].oldestShare = OldestShare() }
      guard !tiers[tier].requests.isEmpty else { continue }
      discountSpinners(in: tier, at: now)
      deadline = min(deadline, growAllowances(in: tier, at: now))
      // Dispatch would have another thread at work, so a core that falls idle must not stay so.
      if !exceedsFloor(in: tier) {
        deadline = min(deadline, now + max(.milliseconds(4), cost * 200))
      }
      tiers[tier].mayGuess = true
      switch choose(in: tier, at: now)?.reason {
      case nil: break
      // The cores may be busy, so how guesses turn out is left to close looks.
      case .guess: deadline = min(deadline, now + CloseLooks.shortestInterval(costing: cost))
      // A thread that is waking may be long in coming, and then sees to the request itself.
      default: if !leavesRequestsToWakingThreads(in: tier, at: now) { isUrgent = true }
      }
    }
    if usage == nil && needsUsage(at: now) { isUrgent = true }
    planReview(isUrgent: isUrgent, hasChanged: hasChanged, deadline: deadline, cost: cost, at: now)
  }

  /// A queue asks for its next thread only once the last has begun, and a review sees only those that have.
  private func isThreadOnItsWay(in tier: Int) -> Bool {
    busyThreads.values.contains {
      $0.client.tier == tier && $0.activity.isRunnable && $0.lastSeenComputing == nil
    }
  }

  private mutating func planReview(
    isUrgent: Bool, hasChanged: Bool, deadline: Nanoseconds, cost: Nanoseconds, at now: Nanoseconds
  ) {
    let isWorkWaiting = completions.isHoldingBack || isAnyRequestInLine
    if !isWorkWaiting { budget.forgetLimit() }
    guard isWorkWaiting || extraCount > 0 || trialCount > 0 else {
      (budget.pricedTurns, wakeMeters) = (0, [:])
      return review.stop()
    }
    let isQuiet =
      !hasChanged && retryTime == nil
      && trialCount == 0
      && usedTiers.allSatisfy { tiers[$0].threads.blocked == tiers[$0].threads.all }
    review.plan(
      for: isUrgent ? .urgent : isQuiet ? .quiet : .ordinary, noLaterThan: deadline, cost: cost,
      at: now)
  }

  /// Returns whether that was news.
  private mutating func apply(_ seen: Observation, endingTrial: Bool, at now: Nanoseconds) -> Bool {
    noteWork(of: seen.thread, at: seen.qos, now: now)
    guard let known = busyThreads[seen.thread] else { return false }
    let isKnownBetter =
      known.activity == .waiting || known.activity == .longRunning && seen.activity == .computing
    let activity = isKnownBetter ? known.activity : seen.activity
    let isBlocked = activity.isBlocked
    let isOnTrial =
      known.isOnTrial && !(endingTrial && hasShownCost(after: now - known.began, doing: activity))
    let isNews =
      activity != known.activity || isOnTrial != known.isOnTrial || seen.arrival > known.arrival
    if isNews {
      change(seen.thread, at: now) {
        ($0.activity, $0.isOnTrial) = (activity, isOnTrial)
        $0.arrival = max($0.arrival, seen.arrival)
      }
    }
    tiers[known.client.tier].quotaAllowance.note(activity, after: known.activity)
    if !isBlocked { busyThreads[seen.thread]?.lastSeenComputing = now }
    if isBlocked && !known.activity.isBlocked {
      review.closeLooks.earn()
      noteBodyThatBlocked(of: known, at: now)
    }
    if isBlocked && (isNews || now - known.began < .milliseconds(100)) {
      clients[known.client]?.lastBlocked = now
      clients[known.client]?.onlyComputes = false
      if seen.isInCompletionBlock { completions.noteBlocked(at: seen.qos ?? .default, now: now) }
    }
    // Short bodies that compute are priced at whatever point a review finds them.
    if known.isOnTrial && (!isOnTrial || endingTrial && clients[known.client]?.onlyComputes == true)
    {
      notePrice(of: seen.thread, known: known)
    }
    if known.isOnTrial || (isNews || !isBlocked) && isChargedToBudget(known) {
      budget.hasBeenDrawnOn = true
    }
    if known.servesOutsider && (isNews || !isBlocked) && outsidersBeyondFloors > 0 {
      outsidersBudget.hasBeenDrawnOn = true
    }
    if seen.isInCompletionBlock { moveToCompletions(seen.thread, at: now) }
    return isNews
  }

  /// Whether a turn can be taken to hold all that it will.
  private func hasShownCost(after time: Nanoseconds, doing activity: BusyThread.Activity) -> Bool {
    // What a waiter costs includes the work that it waits for.
    let isAtRest =
      activity == .waiting
      ? usedTiers.allSatisfy { tiers[$0].threads.computing == 0 } : activity.isBlocked
    return isAtRest || time >= .milliseconds(50)
  }

  /// A trial has shown its cost, which counts once as evidence for further ones.
  private mutating func notePrice(of id: PoolThreadID, known: BusyThread) {
    // With no extra thread left, the process holds no more than before, whatever this one took.
    guard !known.isPriced && isChargedToBudget(known) else { return }
    busyThreads[id]?.isPriced = true
    clients[known.client]?.hasBeenPriced = true
    budget.pricedTurns += 1
    review.closeLooks.hasPricedTrial = true
  }
}
