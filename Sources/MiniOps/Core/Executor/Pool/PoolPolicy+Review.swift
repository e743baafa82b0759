/// When the pool next looks at its threads. It looks often while that leads to more threads, less
/// and less while it does not, and never while no work is waiting.
struct ReviewSchedule {
  private static var shortestInterval: Nanoseconds { .microseconds(200) }
  private static var longestInterval: Nanoseconds { .milliseconds(32) }

  /// Nil while there is nothing to review.
  private(set) var due: Nanoseconds?
  private var interval = shortestInterval
  /// Whether any thread has begun or ended a job since the last review.
  var hasChanged = false

  /// The same back-off for waking the threads that could help with the work that they wait for.
  private var helpInterval: Nanoseconds = 0
  private var lastCallForHelp: Nanoseconds = 0

  mutating func noteWaiting(at now: Nanoseconds) {
    if due == nil { due = now + interval }
  }

  mutating func noteChange(at now: Nanoseconds) {
    hasChanged = true
    if due == nil { due = now + Self.longestInterval }
  }

  mutating func noteHelp() {
    helpInterval = 0
  }

  fileprivate mutating func shouldCallForHelp(at now: Nanoseconds) -> Bool {
    guard now - lastCallForHelp >= helpInterval else { return false }
    helpInterval = min(max(.milliseconds(8), helpInterval * 2), .milliseconds(1_000))
    lastCallForHelp = now
    return true
  }

  fileprivate mutating func stop() {
    (due, interval) = (nil, Self.shortestInterval * 2)
  }

  fileprivate mutating func plan(
    isUrgent: Bool, noLaterThan deadline: Nanoseconds, cost: Nanoseconds, at now: Nanoseconds
  ) {
    // A review that changes nothing is followed by a long enough rest to cost under 1% of a core.
    interval =
      isUrgent ? Self.shortestInterval : min(max(interval * 2, cost * 200), Self.longestInterval)
    due = max(now + Self.shortestInterval, min(now + interval, deadline))
  }
}

// The decisions that come with time passing, and with what the pool sees its threads do.
extension PoolPolicy {
  /// The threads to look at for a review. Those known to be blocked matter only if the pool has
  /// been giving out threads on the strength of that.
  var threadsToObserve: [(id: PoolThreadID, isBlocked: Bool)] {
    busyThreads.compactMap { id, thread in
      let isBlocked = thread.activity.isBlocked
      return thread.activity.isReported || isBlocked && !review.hasChanged ? nil : (id, isBlocked)
    }
  }

  /// Takes in what the threads were seen to do, which took `cost` to find out.
  ///
  /// - Returns: Whether to wake the threads that are in MiniOps' waits, so that they can help.
  mutating func review(
    _ observations: [(id: PoolThreadID, activity: BusyThread.Activity)], cost: Nanoseconds,
    at now: Nanoseconds
  ) -> Bool {
    review.hasChanged = false
    for (id, seen) in observations {
      guard let known = busyThreads[id]?.activity, !known.isReported else { continue }
      if known != .spinning || seen != .computing { setActivity(of: id, to: seen, at: now) }
    }
    var outlook = Outlook()
    for index in tiers.indices where !tiers[index].requests.isEmpty {
      discountSpinners(in: index, at: now)
      reviewRequests(in: index, &outlook, at: now)
    }
    if tiers.allSatisfy(\.requests.isEmpty) {
      review.stop()
    } else {
      review.plan(isUrgent: outlook.canGrant, noLaterThan: outlook.deadline, cost: cost, at: now)
    }
    return outlook.needsHelp && review.shouldCallForHelp(at: now)
  }

  private struct Outlook {
    var canGrant = false
    var needsHelp = false
    var deadline = Nanoseconds.max
  }

  /// Bodies may be spinning for the work that is waiting. If nothing finishes for long, the threads
  /// that are computing stop counting against the cores, which allows up to two a core.
  private mutating func discountSpinners(in index: Int, at now: Nanoseconds) {
    guard now - tiers[index].lastProgress >= ThreadAllowance.stallTime,
      tiers[index].computing >= limits.width
    else { return }
    for (id, thread) in busyThreads where tiers[index].spinning < limits.width {
      guard thread.client.qos.index == index, thread.activity == .computing else { continue }
      setActivity(of: id, to: .spinning, at: now)
    }
  }

  private mutating func reviewRequests(in index: Int, _ outlook: inout Outlook, at now: Nanoseconds)
  {
    guard tiers[index].computing < limits.width else { return }
    for position in positionsWorthTrying(in: index) {
      let id = tiers[index].requests[position].client
      guard var client = clients[id] else { continue }
      guard isWithinCeiling(client, at: id.qos), canSupplyThread else {
        outlook.needsHelp = true
        continue
      }
      if !isWithinAllowance(client, at: id.qos) {
        client.allowance.growIfStalled(inUse: client.threads, at: now)
        clients[id] = client
      }
      if isWithinAllowance(client, at: id.qos) {
        outlook.canGrant = true
      } else if client.threads < client.allowance.cap {
        outlook.deadline = min(outlook.deadline, client.allowance.nextGrowth)
      } else if client.joining > 0 {
        outlook.needsHelp = true
      }
    }
    if retryTime != nil { outlook.needsHelp = true }
  }
}
