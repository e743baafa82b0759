/// A *round* lasts until more work has left a queue than it held when the round began.
///
/// So a backlog drains within one, and only a stream of new work can keep anything waiting for that
/// long. The end of a round sees to it that a stream starves nothing that would run on Foundation.
struct Round {
  /// The line's count of removals at which it is over.
  let end: Int
  /// The sequence number of the oldest work that could have started when it began.
  let oldest: UInt64?
  /// The sequence number of the first work that was added after it began.
  let firstAdded: UInt64
  /// The starts since its end, if that oldest work was still waiting then.
  var overdueStarts = 0

  var isOverdue: Bool { overdueStarts > 0 }
}

/// The present round of each quality of service, since each has workers of its own.
struct Rounds {
  /// Empty in the many queues that never need one.
  private var all: [Round?] = []

  subscript(qos: QoS) -> Round? {
    @inline(__always) get { all.isEmpty ? nil : all[qos.index] }
    @inline(never) set {
      if all.isEmpty { all = Array(repeating: nil, count: QoS.count) }
      all[qos.index] = newValue
    }
  }
}

extension Scheduler {
  /// Rounds are kept only while something could starve.
  @inline(__always)
  func isRoundOver(at qos: QoS) -> Bool {
    lists.prioritizedCount | vetoed.count != 0 && line.removalCount >= rounds[qos]?.end ?? 0
  }

  /// Returns a poll, if any operation is vetoed.
  ///
  /// If higher priorities have overtaken ready work for a whole round, the round goes on. Every other
  /// start then goes to the work from before it, oldest first.
  @inline(never)
  mutating func endRound(by worker: inout WorkerState) -> Assignment? {
    if isInboxOpen { emptyInbox() }
    let (ended, oldest) = (
      rounds[worker.qos], oldestOvertakable(among: qualities(servedAt: worker.qos))
    )
    if var round = ended, let oldest,
      round.isOverdue ? oldest.sequence < round.firstAdded : oldest.sequence == round.oldest
    {
      if round.overdueStarts.isMultiple(of: 2) { promote(oldest) }
      round.overdueStarts += 1
      rounds[worker.qos] = round
      return nil
    }
    rounds[worker.qos] = Round(
      end: line.removalCount + line.count + 16, oldest: oldest?.sequence,
      firstAdded: line.nextSequence)
    let polls = ended != nil && !vetoed.isEmpty && workers.pollingCount == 0
    return polls ? beginPoll(by: &worker) : nil
  }

  /// The ready work has run out, so old work that becomes ready later has not been overtaken.
  @inline(__always)
  mutating func forgetOverdueRound(at qos: QoS) {
    if rounds[qos]?.isOverdue == true { rounds[qos] = nil }
  }
}
