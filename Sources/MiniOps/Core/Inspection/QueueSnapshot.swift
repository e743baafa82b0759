import Dispatch

/// A copy of what one queue's scheduler knew at one instant.
///
/// It retains the operations, so it must not be dropped while a lock is held.
package struct QueueSnapshot {
  /// An operation or a barrier that had not left the queue.
  package struct Member {
    package let operation: Operation
    fileprivate let seat: Seat

    package var isBarrier: Bool { seat.isBarrier }
    package var hasStarted: Bool { seat.stage == .started }
    package var holdsSlot: Bool { seat.stage == .started || seat.stage == .slotted }
    /// Whether it needs no more than a slot and a thread.
    package var isReady: Bool { seat.stage == .ready || seat.stage == .slotted }
    /// Whether an `isReady` override said no when it was last asked.
    package var isVetoed: Bool { seat.stage == .vetoed }
    /// False once it is cancelled, or if an override has waived its dependencies.
    package var awaitsDependencies: Bool { seat.readiness.verdict == .blocked }
    /// Whether the scheduler has heard of a cancellation, which lets it pass barriers.
    package var isCancelled: Bool { seat.readiness.isCancelled }
  }

  /// In the order added.
  package let members: [Member]
  package let limit: Int?
  package let slotsInUse: Int
  package let isSuspended: Bool
  /// Whether a call of `cancelAllOperations()` is in progress.
  package let isCancellingAll: Bool
  package let underlyingQueue: DispatchQueue?

  /// Takes the queue's lock once, and runs no user code.
  package init(of queue: OperationQueue) {
    self = queue.update { QueueSnapshot($0, workerSource: queue.workerSource) }
  }

  private init(_ scheduler: borrowing Scheduler, workerSource: any WorkerSource) {
    var members: [Member] = []
    members.reserveCapacity(scheduler.roster.count)
    scheduler.roster.walk {
      members.append(Member(operation: $0.operation, seat: $0.seat))
      return true
    }
    self.members = members
    limit = scheduler.limit
    slotsInUse = scheduler.slotsInUse
    isSuspended = scheduler.isSuspended
    isCancellingAll = scheduler.sweepCount > 0
    underlyingQueue = (workerSource as? DispatchWorkers)?.queue
  }
}
