import Dispatch
import Synchronization

extension Operation {
  @inline(__always)
  final func finishIfReported() {
    if isFinished { carryOutFinish() }
  }

  /// Finishes the operation, once: releases its dependents, leaves its queue, then wakes waiters.
  ///
  /// In that order, a dependent competes for the slot that this operation frees, and a waiter that
  /// wakes finds the operation gone from its queue.
  @inline(never)
  final func carryOutFinish() { carryOutFinish { _ in } }

  /// `useSlot` gets the freed slot first, unless there are dependents to release. Only ``InlineStart``
  /// has a use for that.
  @inline(__always)
  final func carryOutFinish(useSlot: (inout Scheduler) -> Void) {
    if lifecycle.current.countsForProgress { payProgressUnit() }
    let outcome = lifecycle.apply { $0.beginFinish() }
    if outcome == .alreadyBegun { return }
    announce(.finishing)
    // Lowers each dependent's count of unmet edges, and collects those at zero.
    var released = outcome == .begunWithDependents ? meetDependents() : ReleasedDependents()
    leavingQueueObservably {
      released.askReadiness()
      leaveQueue(releasing: released, useSlot: useSlot)
    }
  }

  /// No user code runs in here until the phase is `finished`, so a waiter can wait that out.
  @inline(__always)
  private final func leaveQueue(
    releasing released: borrowing ReleasedDependents, useSlot: (inout Scheduler) -> Void
  ) {
    // From here on the operation has no queue, and a new completion block is too late.
    let (queue, hasCompletion) = operationLock.withLock {
      let queue = queuePointer.load(ordering: .acquiring)?.takeUnretainedValue()
      queuePointer.store(nil, ordering: .relaxed)
      noteQueueInDependencyList()
      return (queue, coldStorage?.freezeCompletion() ?? false)
    }
    let otherQueues = released.deliver(toQueuesOtherThan: queue)
    // The last release of a queue is user code.
    defer { withExtendedLifetime(otherQueues) {} }
    guard let queue else {
      endFinish()
      if hasCompletion { dispatchCompletionBlock(at: qos(in: nil)) }
      return
    }

    let (waiters, gateWork, runsCompletion) = queue.remove(
      self, releasing: released, hasCompletion: hasCompletion, useSlot: useSlot)
    endFinish()
    gateWork?.perform(for: queue)
    waiters?.send(.finished)
    if hasCompletion && !runsCompletion { dispatchCompletionBlock(at: qos(in: queue)) }
    withExtendedLifetime(queue) {}
  }

  @inline(__always)
  private final func endFinish() {
    if lifecycle.apply({ $0.endFinish() }) { sendLastEvent() }
  }

  /// For an operation that has no queue, or whose queue's workers are not the pool's.
  final func dispatchCompletionBlock(at qos: QoS) {
    OperationQueue.runElsewhere(at: qos) { self.runCompletionBlock() }
  }

  final func runCompletionBlock() {
    withExtendedLifetime(self) {
      let block = withColdStorage { $0.dueCompletion.take() }
      traced(as: .completion) { block?.run() }
    }
  }

  /// The operation's own quality of service, or else that of `queue`.
  final func qos(in queue: OperationQueue?) -> QoS {
    let own = storedPreferences.qos
    return own == .default ? queue?.qos ?? own : own
  }
}

extension OperationQueue {
  /// Runs user code that follows a finish and has no worker, later and on another thread.
  static func runElsewhere(at qos: QoS, _ work: @escaping @Sendable () -> Void) {
    if Simulated.current?.schedule(work) != true {
      qos.forCompletion.globalQueue.async(execute: work)
    }
  }
}
