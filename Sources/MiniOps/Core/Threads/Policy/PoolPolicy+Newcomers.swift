// While the oldest work goes first, a queue that was idle may pass it, so that an occasional operation does
// not wait for a whole backlog. But a producer whose operations finish in callbacks is idle before each.
extension PoolPolicy {
  /// The request of a queue that may pass the oldest work now, if there is one.
  func positionOfNewcomer(in context: ChoiceContext, isAnyInLine: Bool) -> Int? {
    let tier = context.tier
    guard servesOldestFirst(at: context.now),
      // They get every other turn at most, and a long line of them is itself a pile.
      !isAnyInLine || tiers[tier].lastReason != .newcomer && !tiers[tier].requests.isLong
    else { return nil }
    // A queue may be the producer if both the process and the backlog have grown since it first passed.
    let lastGrowth = min(arrivalAtGain, newestBacklog(in: tier))
    return tiers[tier].requests.positionNearEitherEnd {
      $0.isFromNewcomer && clients[$0.client]?.firstPass ?? .max >= lastGrowth
        && mayHaveExtraThread($0.client, in: context)
    }
  }

  /// The latest arrival that the busy queues' waiting work may have. Only the oldest of those gets turns,
  /// and so makes fresh requests. Any other may have had more work at any time.
  private func newestBacklog(in tier: Int) -> Arrival {
    let oldest = tiers[tier].requests[tiers[tier].requests.positionOfOldest]
    let other = tiers[tier].requests.positionNearEitherEnd {
      !$0.isFromNewcomer && $0.client != oldest.client
    }
    return other == nil ? oldest.newestArrival : .max
  }
}
