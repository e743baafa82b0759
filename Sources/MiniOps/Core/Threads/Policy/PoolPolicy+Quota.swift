/// How many of one tier's bodies may begin beyond a CPU quota before a review has seen them.
///
/// While it is in use it gains one for each body that is found blocked, so it can double with each review.
/// It loses one for each that is found computing beyond the quota, and lapses if none is found blocked.
struct QuotaAllowance {
  fileprivate static var lifetime: Nanoseconds { .milliseconds(100) }

  private var count = 0
  private var expiry: Nanoseconds = 0
  /// What the review in progress has found so far.
  private var found = (blocked: 0, ofUnseen: 0)

  fileprivate func count(at now: Nanoseconds) -> Int { now < expiry ? count : 0 }

  mutating func note(_ activity: BusyThread.Activity, after known: BusyThread.Activity) {
    if activity.isBlocked && !known.isBlocked { found.blocked += 1 }
    if known == .unseen { found.ofUnseen += 1 }
  }

  mutating func endReview(of threads: ThreadCounts, width: Int, at now: Nanoseconds) {
    count = count(at: now)
    let useful = 2 * (found.ofUnseen + threads.unseen + 1)
    if found.blocked > 0 && count <= useful {
      (count, expiry) = (min(count + found.blocked, useful), now + Self.lifetime)
    }
    count = max(0, count - max(0, threads.computing - width))
    found = (0, 0)
  }
}

// Under a CPU quota, Dispatch still has a thread for each core of the machine. If every body here had to
// be seen blocked before the next began, short sleeps would be several times slower than on those.
extension PoolPolicy {
  /// How many unseen bodies there may be. Those that block and never return are no reason for any.
  @inline(__always)
  func mostUnseen(in tier: Int, at now: Nanoseconds) -> Int {
    guard limits.width < limits.cores, blockedWork.finishes > 0,
      now - blockedWork.lastFinish < QuotaAllowance.lifetime
    else { return 0 }
    return tiers[tier].quotaAllowance.count(at: now)
  }

  /// A request for which the floor has room and the machine a core, though the quota's cores look taken.
  func positionBeyondQuota(in context: ChoiceContext) -> Int? {
    let (tier, threads) = (context.tier, tiers[context.tier].threads)
    guard threads.unseen < mostUnseen(in: tier, at: context.now),
      threads.computing + threads.unseen < limits.cores,
      floorHasRoom(in: tier)
    else { return nil }
    // A queue that has not blocked gets the benefit of the doubt for one body.
    func mayBlock(_ request: Request<Job>) -> Bool {
      guard let client = clients[request.client], !client.onlyComputes else { return false }
      return client.threads.all == 0 || client.hasBlockedLately(at: context.now)
    }
    let oldest = tiers[tier].requests.positionOfOldest
    if mayBlock(tiers[tier].requests[oldest]) { return oldest }
    return tiers[tier].requests.positionNearEitherEnd {
      mayBlock($0) && !servesOldestFirst(at: context.now)
    }
  }
}
