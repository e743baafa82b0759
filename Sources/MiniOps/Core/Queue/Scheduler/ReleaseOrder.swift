/// Keeps a queue with no limit close to Foundation's order, which is that in which work becomes ready.
///
/// An operation is *released* when it becomes ready after it was added. If it keeps its place, each item
/// of a batch is seen through before the next begins. But a chain then overtakes later work at every step,
/// and one that produces runs far ahead of what consumes. So once a backlog has lasted for a few releases:
///
/// - Released operations start in the order released.
/// - They still pass later work that was ready when it was added, but each stands further back than the last.
struct ReleaseOrder {
  /// How many releases of a backlog keep their places, and how many in a row may pass one other entry.
  /// Few pipelines have more stages.
  fileprivate static var slack: UInt64 { 8 }

  /// Set if the order added was chosen with care, so that every operation keeps its place.
  fileprivate var isDisabled = false
  /// The events that have released work since none was waiting.
  fileprivate var releaseCount: UInt64 = 0
  /// The sequence number in the last rank that it gave.
  fileprivate var last: UInt64 = 0
  /// The entries from here on were added since the last release, and were all ready at once. They may
  /// be what a chain's last step has produced, so its next stands back by as many.
  var firstNew = Rank.firstSequence
}

extension Scheduler {
  /// Begins an event that may release operations, and returns whether they keep their places.
  @inline(__always)
  mutating func beginRelease() -> Bool {
    if lists.readyCount == 0 && closureCountBeforeBarrier == 0 {
      (releaseOrder.releaseCount, releaseOrder.last) = (0, 0)
    } else if runsWithNoLimit && !releaseOrder.isDisabled {
      releaseOrder.releaseCount += 1
      if releaseOrder.releaseCount > ReleaseOrder.slack { return false }
    }
    releaseOrder.firstNew = line.nextSequence
    return true
  }

  /// Gives a blocked operation the rank at which it is to be released.
  @inline(never)
  mutating func rankAsReleased(_ operation: UnownedOperation) {
    let rank = operation.record.rank
    // One that was moved to the front stays there, and one at a gate keeps its place there.
    guard rank.sequence >= Rank.firstSequence, !operation.withObject(\.isGated) else { return }
    let nearNext = nextEntry(after: releaseOrder.last, beside: operation).map {
      $0 - ReleaseOrder.slack
    }
    let newCount = line.nextSequence - releaseOrder.firstNew
    var sequence = max(rank.sequence, max(releaseOrder.last, nearNext ?? 0) + newCount + 1)
    // What is added later must not pass it.
    if sequence >= line.nextSequence { sequence = line.takeSequence() }
    (releaseOrder.last, releaseOrder.firstNew) = (sequence, line.nextSequence)
    operation.updateRecord { $0.rank = Rank(level: rank.level, sequence: sequence) }
  }

  /// The sequence number of the next waiting entry that `operation` would pass, if it stood at `sequence`.
  private func nextEntry(after sequence: UInt64, beside operation: UnownedOperation) -> UInt64? {
    func ifLater(_ other: UInt64?) -> UInt64? { other.flatMap { $0 > sequence ? $0 : nil } }
    let list = isOnSharedThreads ? operation.record.qos : .default
    let first = lists.firstInOrder(atLevel: operation.record.rank.level, at: list)
    let (ready, closure) = (ifLater(first?.record.rank.sequence), ifLater(nextClosure()?.sequence))
    return ready.map { min($0, closure ?? $0) } ?? closure
  }
}

extension OperationQueue {
  /// From now on every operation keeps its place.
  package final func keepOrderAdded() { update { $0.releaseOrder.isDisabled = true } }
}
