/// A *round* lasts until more work has left a queue than it held when the round began.
///
/// So a backlog drains within one, and only a stream of new work can keep anything waiting for that
/// long. The end of a round sees to it that a stream starves nothing that would run on Foundation.
struct Round {
  /// The line's count of removals at which it is over.
  fileprivate(set) var end = 0
  /// The sequence number of the oldest work that could have started when it began.
  fileprivate var oldest: UInt64?
  /// The sequence number of the first work that was added after it began.
  fileprivate var firstAdded: UInt64 = 0
  /// Whether that oldest work was still waiting at its end.
  fileprivate var isOverdue = false
}

extension Scheduler {
  /// Rounds are kept only while something could starve.
  @inline(__always)
  var isRoundOver: Bool {
    lists.prioritizedCount | vetoed.count != 0 && line.removalCount >= round.end
  }

  /// Returns a poll, if any operation is vetoed.
  ///
  /// With no limit, Foundation hands ready work to Dispatch at once, where nothing overtakes it. So if
  /// higher priorities have overtaken some for a whole round, the round goes on. Every other start then
  /// goes to the work from before it, oldest first.
  @inline(never)
  mutating func endRound(by worker: inout WorkerState) -> Assignment? {
    if isInboxOpen { emptyInbox() }
    let oldest = oldestOvertakable
    if let oldest, oldest.sequence == round.oldest { round.isOverdue = true }
    if let oldest, round.isOverdue && oldest.sequence < round.firstAdded {
      rerank(operation(at: oldest), as: Rank(level: 0, sequence: oldest.sequence))
      round.end = line.removalCount + 2
      return nil
    }
    let polls = !vetoed.isEmpty && round.end > 0 && workers.pollingCount == 0
    round = Round(
      end: line.removalCount + line.count + 16, oldest: oldest?.sequence,
      firstAdded: line.nextSequence)
    return polls ? beginPoll(by: &worker) : nil
  }

  /// The oldest work below the top priority that needs only a worker, in a queue with no limit.
  private var oldestOvertakable: Place? {
    guard limit == nil && hasFreeSlot else { return nil }
    var oldest = nextClosure()
    for level in 1..<Rank.levelCount {
      guard let first = lists.firstReady(atLevel: level) else { continue }
      let place = line.place(of: first)
      if place.sequence < oldest?.sequence ?? .max { oldest = place }
    }
    return oldest
  }
}
