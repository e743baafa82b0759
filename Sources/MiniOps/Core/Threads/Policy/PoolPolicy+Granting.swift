/// What one choice among a tier's requests goes by.
struct ChoiceContext {
  let tier: Int
  let now: Nanoseconds
  /// Whether work that blocks has just ended a turn. More of it takes no core from work that computes.
  var mayBlockAgain = false
  /// The request for the oldest work, if that goes first.
  var favoredOldest: (position: Int, client: PoolClient.ID)?
}

// Which request gets a thread next, for which of the three reasons, and which thread that is.
extension PoolPolicy {
  enum Reason {
    case floor, extra, knownWait, outsidersWait
    /// The floor, ahead of a review.
    case beyondQuota
    /// Extra threads, out of order.
    case oldest, newcomer, guess
  }
  /// A request, by its position in line, and why it gets a thread.
  typealias Choice = (position: Int, reason: Reason)

  /// The next job that may have a thread, highest quality of service first.
  mutating func nextGrant(at now: Nanoseconds) -> Grant? {
    if let time = retryTime, time <= now { retryTime = nil }
    if !jobsOfWaits.isEmpty, let job = takeJobOfWait(at: now) {
      return grant(job.request, for: job.isForOutsider ? .outsidersWait : .knownWait, at: now)
    }
    for tier in usedTiers {
      let hasJustBlocked = justBlocked[tier]
      justBlocked[tier] = false
      guard !tiers[tier].requests.isEmpty, !leavesRequestsToNapper(in: tier, at: now) else {
        continue
      }
      if leavesRequestsToWakingThreads(in: tier, at: now) {
        waking.isAnyAwaited = true
        continue
      }
      let choice = choose(in: tier, hasJustBlocked: hasJustBlocked, at: now)
      // The oldest work is out of line until its thread asks again, so a guess would not give way to it.
      if choice == nil || choice?.reason == .guess || choice?.reason == .oldest {
        tiers[tier].mayGuess = false
      }
      if let choice {
        let request = tiers[tier].requests.remove(
          at: choice.position, breakingTiesByQueue: servesOldestFirst(at: now))
        if choice.reason != .guess { tiers[tier].lastReason = choice.reason }
        return grant(request, for: choice.reason, hasJustBlocked: hasJustBlocked, at: now)
      }
      review.noteWaiting(at: now)
      if !hasFreeCore(in: tier) || tiers[tier].threads.onTrial > 0 { review.lookClosely(at: now) }
    }
    return nil
  }

  /// The request to serve, if any.
  func choose(in tier: Int, hasJustBlocked: Bool = false, at now: Nanoseconds) -> Choice? {
    guard canSupplyThread else { return nil }
    var context = ChoiceContext(tier: tier, now: now)
    context.mayBlockAgain =
      hasJustBlocked && tiers[tier].threads.computing <= limits.width && !isGuessingPaused(in: tier)
    context.favoredOldest = favoredOldest(in: context)
    let hasCore = floorHasCore(in: tier, at: now) || context.mayBlockAgain
    let choice = hasCore ? chooseForCore(in: context) : nil
    return choice ?? chooseBesideBusyCores(in: context)
      ?? positionBeyondQuota(in: context).map { ($0, .beyondQuota) }
      ?? positionOfGuess(in: context).map { ($0, .guess) }
  }

  /// The next in line. While the oldest work is favored, grants alternate between it and another request.
  private func chooseForCore(in context: ChoiceContext) -> Choice? {
    let tier = context.tier
    if let oldest = context.favoredOldest, hasFreeCore(in: tier) {
      guard tiers[tier].lastReason == .oldest else { return (oldest.position, .oldest) }
      let other = tiers[tier].requests.positionNearEitherEnd {
        $0.client != oldest.client && getsExtraThread($0.client, in: context)
      }
      return other.map { ($0, .extra) } ?? (oldest.position, .oldest)
    }
    let next = nextInLine(in: context)
    return positionOfNewcomer(in: context, isAnyInLine: next != nil).map { ($0, .newcomer) } ?? next
  }

  /// The first request that the rule for extra threads or the floor gives a thread.
  private func nextInLine(in context: ChoiceContext) -> Choice? {
    let (tier, now) = (context.tier, context.now)
    func mayBeExtra(_ position: Int) -> Bool {
      mayHaveExtraThread(tiers[tier].requests[position].client, in: context)
    }
    let isRoundRobin = !servesOldestFirst(at: now)
    let first =
      isRoundRobin ? tiers[tier].requests.positionOfFirst : tiers[tier].requests.positionOfOldest
    if mayBeExtra(first) { return (first, .extra) }
    let (owed, floorHasCore) = (positionOwedByFloor(in: tier), floorHasCore(in: tier, at: now))
    if isRoundRobin {
      let next = positionsWorthTrying(in: tier).first {
        floorHasCore && $0 == owed || $0 != first && mayBeExtra($0)
      }
      if let next, next != owed { return (next, .extra) }
    }
    guard let position = owed ?? positionOfNewThread(in: tier, at: now) else { return nil }
    let id = tiers[tier].requests[position].client
    guard floorHasCore || fitsCores(id, in: context) else { return nil }
    return (position, getsExtraThread(id, in: context) ? .extra : .floor)
  }

  func mayHaveExtraThread(_ id: PoolClient.ID, in context: ChoiceContext) -> Bool {
    fitsCores(id, in: context) && getsExtraThread(id, in: context)
  }

  private func fitsCores(_ id: PoolClient.ID, in context: ChoiceContext) -> Bool {
    hasFreeCore(in: context.tier)
      || context.mayBlockAgain && clients[id]?.hasBlockedLately(at: context.now) == true
  }

  /// Only a queue that has threads is passed over for a reason of its own, so a search of requests
  /// need go no further.
  func positionsWorthTrying(in tier: Int) -> some Sequence<Int> {
    tiers[tier].requests.positions.prefix(tiers[tier].threads.all + 1)
  }

  private mutating func grant(
    _ request: consuming Request<Job>, for reason: Reason, hasJustBlocked: Bool = false,
    at now: Nanoseconds
  ) -> Grant {
    let tier = request.client.tier
    let servesWait = reason == .knownWait || reason == .outsidersWait
    let isExtra = !servesWait && !floorHasRoom(in: tier)
    // A thread that is owed only to old work must not go on to later work, which no budget has seen.
    let isOnlyOwed = isExtra && reason == .floor
    if !servesWait { forgetWrongGuesses(in: tier, at: now) }
    let (id, home, source) = takeThread(from: request.home, at: now)
    var thread = BusyThread(
      client: request.client, home: home, servesWait: servesWait, arrival: request.arrival,
      began: now,
      timeSlice: TimeSlice(
        length: isOnlyOwed ? 0 : timeSlice(for: request, at: now),
        isStrict: isExtra && isWide(request.client)),
      turnCount: homes[home.index].turnCount,
      activity: reason == .beyondQuota ? .unseen : .computing)
    thread.servesOutsider = reason == .outsidersWait
    thread.isGuess =
      reason == .guess
      || hasJustBlocked && !hasFreeCore(in: tier)
        && clients[request.client]?.hasBlockedLately(at: now) == true
    if isExtra { noteExtraThread(&thread, at: now) }
    withClient(request.client, at: now) { [latest = latestArrival] client in
      // Work that keeps blocking is taken to block again. Otherwise each operation would count as
      // computing until the next review, and short sleeps could never go wide.
      if client.blocksOften && (hasJustBlocked || thread.isGuess) { thread.activity = .blocked }
      client.threads.count(thread, by: 1)
      if !servesWait { client.requests -= 1 }
      if reason == .newcomer { client.firstPass = client.firstPass ?? latest }
    }
    busyThreads[id] = thread
    countInTiers(thread, by: 1)
    review.hasChanged = true
    let job = request.job.take() ?? takeFirstCompletion(at: now)
    return Grant(
      job: job, thread: id, tier: tier, home: home, source: source, timeSlice: thread.timeSlice)
  }

  private mutating func takeThread(from home: Home, at now: Nanoseconds)
    -> (thread: PoolThreadID, home: Home, source: ThreadSource)
  {
    if !homes[home.index].idle.isEmpty {
      let source: ThreadSource = homes[home.index].isAnyAwake(at: now) ? .awake : .asleep
      return (homes[home.index].take(), home, source)
    }
    // A thread's priority is fixed, but the wrong one is better than no thread.
    if retryTime != nil, let other = homes.firstIndex(where: { !$0.idle.isEmpty }) {
      return (homes[other].take(), Home(index: other), .asleep)
    }
    // Otherwise each home in turn could leave a full set of extra threads idle.
    let crowded = homes.firstIndex { $0.idle.count > limits.width }
    let replaced = crowded.map { homes[$0].take(oldest: true) }
    threadsStarted += 1
    return (PoolThreadID(number: threadsStarted), home, .new(replacing: replaced))
  }
}
