// The second reason to have a thread. No program depends on it to finish.
extension PoolPolicy {
  /// The part of the threads and of the budget that a backlog may use. The rest is kept for queues
  /// that have nothing running.
  private static var shareOfBacklogs: Double { 0.8 }

  var extraCount: Int {
    usedTiers.sum { max(0, tiers[$0].threads.busy - floorSize(in: $0)) }
  }

  var trialCount: Int { usedTiers.sum { tiers[$0].threads.onTrial } }

  /// Whether a client may have a thread that the floor need not owe it: ahead of older work while the
  /// floor has room, or else beyond the floor. Most threads are granted so, since it is asked first.
  @inline(__always)
  func getsExtraThread(_ id: PoolClient.ID, isGuess: Bool = false, in context: ChoiceContext)
    -> Bool
  {
    guard clients[id]?.couldUseThread == true, !yieldsToOldest(id, in: context) else {
      return false
    }
    return floorHasRoom(in: context.tier)
      || canAffordExtraThread(for: id, isGuess: isGuess, at: context.now)
  }

  private func canAffordExtraThread(for id: PoolClient.ID, isGuess: Bool, at now: Nanoseconds)
    -> Bool
  {
    guard let client = clients[id] else { return false }
    let tier = id.tier
    let share = client.threads.all == 0 ? 1 : Self.shareOfBacklogs
    let trials = isGuess && mayGuessBesideTrials ? .max : mostTrials(for: client)
    let isCheap =
      hasOwnBudget(client) || canAffordThread(in: tier, trials: trials, within: share, at: now)
    let most = Int(share * Double(limits.mostExtras)) + tiers[tier].threads.longRunning
    return isCheap && extraCount < most
  }

  /// Each time that the floor grows, the queue with the fewest running gets a thread. It may be the
  /// one that all the older work is waiting for.
  func positionOfNewThread(in tier: Int, at now: Nanoseconds) -> Int? {
    guard tiers[tier].floor.hasNewThread, hasFreeCore(in: tier), limits.mostExtras > 0 else {
      return nil
    }
    let candidates = positionsWorthTrying(in: tier).map {
      (position: $0, running: clients[tiers[tier].requests[$0].client]?.threads.all ?? 0)
    }
    let fewest = candidates.min { $0.running < $1.running }
    // A budget that is spent still has one thread for a queue that has none.
    let isSpared = fewest?.running == 0 && tiers[tier].threads.busy <= floorSize(in: tier)
    guard isSpared || canAffordThread(in: tier, within: 1, at: now) else { return nil }
    return fewest?.position
  }

  /// A limit above the cores says that the program wants that many operations at once.
  func hasOwnBudget(_ client: PoolClient) -> Bool {
    client.allowance.limit > limits.cores
  }

  /// Whether a client's further threads get strict slices, and so come back for a trial of each long body.
  ///
  /// No request waits while a granted thread lacks a core, and all other threads could otherwise begin
  /// dear work then. The first few are spared, so that short work beside a blocked body can still idle.
  func isWide(_ id: PoolClient.ID) -> Bool {
    clients[id].map { $0.activeThreads >= 4 && !hasOwnBudget($0) } ?? false
  }

  /// A turn on an extra thread may be about to take any amount. So few are *on trial* at once: one for
  /// unknown work, and more only as earlier ones have proved cheap. The cores bound work that computes.
  private func mostTrials(for client: PoolClient) -> Int {
    let most = client.onlyComputes ? .max : budget.isUnpriced(extraCount + 1) ? 1 : 8
    return client.hasBeenPriced ? min(most, 1 + budget.pricedTurns / 4) : 1
  }

  private func canAffordThread(
    in tier: Int, trials: Int = 1, within share: Double, at now: Nanoseconds
  ) -> Bool {
    let onTrial = usedTiers.sum { $0 >= tier ? tiers[$0].threads.onTrial : 0 }
    return onTrial < trials && budget.allows(trials: onTrial + 1)
      && budget.affords(extraCount + 1, within: share, at: now)
  }

  /// Lets the queues that have stalled have more threads. Returns when the next is due one.
  mutating func growAllowances(in tier: Int, at now: Nanoseconds) -> Nanoseconds {
    var nextGrowth = Nanoseconds.max
    let (hasCore, blocked) = (hasFreeCore(in: tier), usedTiers.sum { tiers[$0].threads.blocked })
    for id in busyClients
    where id.tier == tier && !completions.isHoldingBack(id) {
      withClient(id, at: now) { [blockedWork] client in
        guard client.requests > 0, client.activeThreads >= client.allowance.threads,
          id != .completions || client.threads.all < ThreadAllowance.range
        else { return }
        client.allowance.growIfStalled(
          inUse: client.activeThreads, beside: blockedWork, of: blocked - client.threads.blocked,
          at: now)
        // Cores that look full may not be by then, unless the work is known to compute.
        if hasCore || !client.onlyComputes {
          nextGrowth = min(nextGrowth, client.allowance.nextGrowth)
        }
      }
    }
    return nextGrowth
  }

  // MARK: Keeping the books

  /// Whether the thread may be an extra one that the budget has to answer for.
  func isChargedToBudget(_ thread: BusyThread) -> Bool {
    let tier = thread.client.tier
    return !thread.servesWait && tiers[tier].threads.busy > floorSize(in: tier)
      && clients[thread.client].map { hasOwnBudget($0) } == false
  }

  mutating func noteExtraThread(_ thread: inout BusyThread, at now: Nanoseconds) {
    review.noteChange(at: now)
    tiers[thread.client.tier].floor.hasNewThread = false
    guard let client = clients[thread.client], !hasOwnBudget(client) else { return }
    thread.isOnTrial = true
    budget.noteThread(making: extraCount + 1)
    if !client.onlyComputes { review.closeLooks.earn() }
    if 2 * (client.threads.onTrial + 1) > mostTrials(for: client) { review.hurry(at: now) }
  }

  /// After a stall, the threads that stay blocked while later work finishes stop counting against
  /// the allowance. So short work runs at full speed beside operations that never return.
  mutating func noteEndOfExtraTurn(_ ended: BusyThread, at now: Nanoseconds) {
    guard !ended.servesWait, clients[ended.client]?.allowance.hasGrownSinceFinish == true else {
      return
    }
    for (id, thread) in busyThreads where thread.client == ended.client && !thread.servesWait {
      guard thread.activity.isBlocked, thread.began < ended.began else { continue }
      change(id, at: now) { $0.isStuck = true }
    }
  }

  mutating func recordUsage(_ usage: Resources, at now: Nanoseconds) {
    // Short turns can keep as many threads on trial as are extra. The cost is then that of the priced ones.
    let (extras, priced) = (extraCount, busyThreads.values.count(where: \.isPriced))
    let payers = max(extras - trialCount, min(extras, priced))
    budget.record(usage, extras: extras, payers: payers, limits: limits.resources, at: now)
    if extras == 0 {
      for (id, thread) in busyThreads where thread.spentWhenBlocked != nil || thread.isPriced {
        busyThreads[id]?.spentWhenBlocked = nil
        busyThreads[id]?.isPriced = false
      }
    } else if usage.isComplete {
      chargeBlockedThreads()
    }
  }

  private mutating func chargeBlockedThreads() {
    var (share, areAllBlocked) = (0.0, trialCount == 0)
    for (id, thread) in busyThreads where isChargedToBudget(thread) && !thread.isOnTrial {
      guard thread.activity.isBlocked else {
        areAllBlocked = false
        continue
      }
      if thread.spentWhenBlocked == nil { busyThreads[id]?.spentWhenBlocked = budget.spent }
      share = max(share, thread.spentWhenBlocked ?? budget.spent)
    }
    if areAllBlocked { budget.charge(extraCount, noMoreThan: share, limits: limits.resources) }
  }
}
