/// Counts of a queue's operations that the scheduler keeps only for statistics. Barriers are left out.
struct OperationCounts {
  var running = 0
  private(set) var finished = 0
  private(set) var cancelled = 0

  /// Call it while the record still says whether the operation was running.
  @inline(__always)
  mutating func countAsFinished(_ operation: UnownedOperation) {
    if operation.record.isBarrier { return }
    if operation.record.phase == .running { running &-= 1 }
    countAsFinished(wasCancelled: operation.withObject { $0.lifecycle.current.isCancelled })
  }

  @inline(__always)
  mutating func countAsFinished(wasCancelled: Bool) {
    finished &+= 1
    if wasCancelled { cancelled &+= 1 }
  }
}

extension OperationQueue {
  /// Counts the operations by phase, at one instant and in O(1). It wraps no closure.
  package final func countOperations()
    -> (blocked: Int, ready: Int, running: Int, finished: Int, cancelled: Int)
  {
    update { scheduler in
      let (counts, ready) = (scheduler.counts, scheduler.readyOperationCount)
      let blocked = scheduler.operationCount - ready - counts.running
      return (blocked, ready, counts.running, counts.finished, counts.cancelled)
    }
  }
}

extension Scheduler {
  /// Those that need no more than a slot and a thread.
  fileprivate var readyOperationCount: Int {
    // Only the oldest barrier can be ready.
    let oldest = line.oldest?.operation?.record
    let isBarrierReady = oldest.map { $0.isBarrier && [.ready, .scheduled].contains($0.phase) }
    let closures =
      firstBarrier.map { line.unstartedClosureCount(before: $0) } ?? line.unstartedClosureCount
    return lists.readyCount + lists.scheduledCount - (isBarrierReady == true ? 1 : 0) + closures
  }
}
