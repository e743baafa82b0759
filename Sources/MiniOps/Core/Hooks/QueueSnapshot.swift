import Dispatch

/// A copy of what one queue's scheduler knew at one instant.
///
/// It retains the operations, so it must not be dropped while a lock is held.
package struct QueueSnapshot {
  /// An operation or a barrier that had not left the queue.
  package struct Member {
    package let operation: Operation
    fileprivate let record: SchedulingRecord

    package var isBarrier: Bool { record.isBarrier }
    package var hasStarted: Bool { record.phase == .running }
    package var holdsSlot: Bool { record.phase == .running || record.phase == .scheduled }
    /// Whether it needs no more than a slot and a thread.
    package var isReady: Bool { record.phase == .ready || record.phase == .scheduled }
    /// Whether an `isReady` override said no when it was last asked.
    package var isVetoed: Bool { record.isBlocked(.vetoed) }
    /// False once it is cancelled, or if an override has waived its dependencies.
    package var awaitsDependencies: Bool { record.readiness.answer == .waiting }
    /// Whether the scheduler has heard of a cancellation, which lets it pass barriers.
    package var isCancelled: Bool { record.readiness.isCancelled }

    /// Whether it would get a slot before `other`, if both were ready.
    package func outranks(_ other: Member) -> Bool { record.rank < other.record.rank }
  }

  /// In the order added.
  package let members: [Member]
  package let limit: Int?
  package let slotsInUse: Int
  package let isSuspended: Bool
  /// Whether a call of `cancelAllOperations()` is in progress.
  package let isCancellingAll: Bool
  package let isClosed: Bool
  /// Whether it is closed, and what is left in it has yet to be cancelled.
  package let isInGrace: Bool
  package let underlyingQueue: DispatchQueue?

  /// Takes the queue's lock once, and runs no user code.
  package init(of queue: OperationQueue) {
    self = queue.update { QueueSnapshot(&$0, executor: queue.executor) }
  }

  private init(_ scheduler: inout Scheduler, executor: any QueueExecutor) {
    members = scheduler.allOperations().map { Member(operation: $0.strong, record: $0.record) }
    limit = scheduler.limit
    slotsInUse = scheduler.slotsInUse
    isSuspended = scheduler.isSuspended
    isCancellingAll = scheduler.isHoldingBackUncancelled
    isClosed = scheduler.gatekeeper?.isClosed == true
    isInGrace =
      isClosed && (scheduler.gatekeeper?.hasGraceEnded == false || scheduler.cancelAllCount > 0)
    underlyingQueue = (executor as? DispatchExecutor)?.queue
  }
}
