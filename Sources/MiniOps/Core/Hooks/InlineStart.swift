/// Lets a task start an operation on its own thread, since waking a worker only for it to resume a
/// task would cost more than all the rest.
///
/// It is only for classes that users cannot subclass, and whose `start()` never blocks while
/// `isAsynchronous` is true.
package enum InlineStart {
  /// Adds a new operation that nobody else can reach, and starts it here if there is a slot for it.
  ///
  /// Both happen in one event. If a worker could take it in between, the calling task would suspend
  /// while holding a slot, and every later caller would pile up behind it.
  package static func add(_ operation: Operation, to queue: OperationQueue) {
    let mayStart = queue.changingOperationsObservably {
      let submission = operation.makeSubmission(to: queue)
      return queue.update { scheduler in
        scheduler.admit(submission)
        let mayStart = scheduler.nextToStartInline == submission.operation
        if mayStart { scheduler.handOut(submission.operation) }
        return mayStart
      }
    }
    if mayStart { Worker.start(operation, of: queue, on: .current) }
  }

  /// Ends the work of `operation`, and starts the next one here if it is of the same class.
  ///
  /// It takes the slot in the event that frees it, so the queue sends for no worker. `queue` is the
  /// one that the operation was added to. The operation may have finished already.
  package static func finish(_ operation: Operation, in queue: OperationQueue) {
    operation.applyObservably { $0.leaveMain() }
    var next: Operation?
    operation.carryOutFinish { scheduler in
      // Watchers can lead to user code, which the next should not have to wait for.
      if !operation.lifecycle.current.hasWatchers { next = scheduler.startNext(ifLike: operation) }
    }
    if let next { Worker.start(next, of: queue, on: .current) }
  }
}

extension Scheduler {
  /// The operation that would get a slot now. On a user's Dispatch queue none may start anywhere else.
  fileprivate var nextToStartInline: UnownedOperation? {
    executorKind != .underlyingQueue && gatekeeper == nil && !isBarrierRunning
      ? nextForFreeSlot : nil
  }

  fileprivate mutating func startNext(ifLike operation: Operation) -> Operation? {
    // One of the class that is synchronous would block the task's thread.
    guard executorKind != .underlyingQueue,
      let next = lists.scheduledCount > 0 ? nextOperation(among: QoSSet(qos)) : nextToStartInline,
      qos(of: next) == qos,
      next.withObject({ type(of: $0) == type(of: operation) && $0.isAsynchronous })
    else { return nil }
    handOut(next)
    return next.strong
  }
}
