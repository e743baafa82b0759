// A dependent keeps the place at which it was added, so each item of a batch is seen through before the
// next begins. But then a long chain overtakes all later work at every step, and a chain that produces can
// run far ahead of what consumes. With no limit, Foundation starts work in the order that it becomes ready,
// which allows neither. So there only the first steps of a chain keep their places.
extension Scheduler {
  /// Few pipelines have more stages, and a producer gets no further ahead than this.
  private static var mostStepsInPlace: Int { 8 }

  /// Lets the dependents that are in this queue compete for the slot of `finished`.
  @inline(__always)
  mutating func release(
    _ dependents: borrowing ReleasedDependents, in queue: OperationQueue,
    after finished: UnownedOperation
  ) {
    let depth = finished.record.rank.depth + 1
    let goToBack =
      depth >= Self.mostStepsInPlace && runsWithNoLimit && !keepsOrderAdded
      && lists.readyCount | line.unstartedClosureCount != 0
    dependents.forEach(in: queue) { dependent, readiness in
      let rank = dependent.record.rank
      // One that was moved to the front stays there, and one at a gate keeps its place there.
      if dependent.record.phase == .blocked && rank.sequence >= Rank.firstSequence
        && !dependent.withObject({ $0.isGated })
      {
        let sequence = goToBack ? line.takeSequence() : rank.sequence
        dependent.updateRecord {
          $0.rank = Rank(level: rank.level, sequence: sequence, depth: depth)
        }
      }
      setReadiness(readiness, of: dependent)
    }
  }
}

extension OperationQueue {
  /// From now on every dependent keeps its place, since the order added was chosen with care.
  package final func keepOrderAdded() { update { $0.keepsOrderAdded = true } }
}
