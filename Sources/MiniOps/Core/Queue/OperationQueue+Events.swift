import Synchronization

// Every event of a queue has one shape. The user's code is asked first, with no lock held. The
// scheduler decides under the lock. Workers are sent, and waiters woken, after it.
extension OperationQueue {
  /// Reports one event to the scheduler and acts on the outcome. Nothing else changes a scheduler.
  ///
  /// - Parameters:
  ///   - deferred: What must be done before this event. `.nothing` also allows `concludeQuickly()`.
  ///   - event: The change to make, under the lock.
  @inline(__always)
  final func update<Result>(
    catchingUpOn deferred: DeferredWork = .inboxAndSlots, _ event: (inout Scheduler) -> Result
  ) -> Result {
    schedulerLock.lock()
    scheduler.catchUp(on: deferred)
    let result = event(&scheduler)
    // A worker can fill an empty line from the inbox, and the queue must then retain itself.
    if deferred == .nothing && selfReference != nil && scheduler.concludeQuickly() {
      schedulerLock.unlock()
    } else {
      concludeAndUnlock()
    }
    return result
  }

  @inline(never)
  private final func concludeAndUnlock() {
    let gateWork = scheduler.settleGates()
    let wakeUps = scheduler.conclude()
    let isEmpty = scheduler.line.isEmpty && !scheduler.isInboxOpen
    if isEmpty != wasEmpty {
      wasEmpty = isEmpty
      emptyFlag.store(isEmpty, ordering: .releasing)
    }
    if isEmpty && !IdleStorage.isKept { scheduler.freeStorageIfIdle() }
    // The caller holds the queue too, so this is never its last release.
    if scheduler.hasOperations != (selfReference != nil) {
      selfReference = scheduler.hasOperations ? self : nil
    }
    if wakeUps.endsSpinning { wakeFlag.store(true, ordering: .relaxed) }
    if wakeUps.newWorkers.isEmpty && !wakeUps.sendsPoll {
      schedulerLock.unlock()
    } else {
      unlockAndSend(wakeUps)
    }
    gateWork?.perform(for: self)
  }

  @inline(never)
  private final func unlockAndSend(_ wakeUps: WakeUps) {
    let executor = executor
    var request = scheduler.request(as: .requested)
    schedulerLock.unlock()
    for qos in wakeUps.newWorkers {
      request.qos = qos
      for _ in 0..<max(1, wakeUps.dispatchItems[qos.index]) { executor.send(request) }
    }
    guard wakeUps.sendsPoll else { return }
    request.role = .polling
    executor.send(request)
  }

  /// The executor, for a caller that does not hold the lock.
  final var currentExecutor: any QueueExecutor { schedulerLock.withLock { executor } }

  // MARK: Adding

  @inline(__always)
  final func add(_ entry: Entry) {
    if !inbox.accept(entry) { addByEvent(entry) }
  }

  @inline(never)
  private final func addByEvent(_ entry: Entry) {
    let isOrdinary = entry.isOrdinary
    update(catchingUpOn: isOrdinary ? .inbox : .inboxAndSlots) { scheduler in
      // In a simulation, when the inbox is emptied would depend on who looks at the queue.
      if !isSimulated && isOrdinary { scheduler.openInboxIfBusy() }
      scheduler.admit(entry)
    }
  }

  /// Admits them all in one event, so that they are ranked as a whole.
  final func add(_ operations: [Operation]) {
    let submissions = operations.indices.map { index in
      UnownedOperation(operations[index]).withObject { $0.makeSubmission(to: self) }
    }
    update { for submission in submissions { $0.admit(submission) } }
    withExtendedLifetime(operations) {}
  }

  // MARK: Changes while waiting

  final func setReadiness(_ readiness: Readiness, of operation: Operation) {
    update { scheduler in
      var event = ReleaseOrder.Event()
      scheduler.setReadiness(readiness, of: UnownedOperation(operation), in: &event)
    }
  }

  /// The caller retains the operations. It is one event, so they compete for slots as a whole.
  final func setReadiness(_ answers: [(UnownedOperation, Readiness)]) {
    update { scheduler in
      var event = ReleaseOrder.Event()
      for (operation, readiness) in answers {
        scheduler.setReadiness(readiness, of: operation, in: &event)
      }
    }
  }

  final func reprioritize(_ operation: Operation) {
    update { $0.reprioritize(UnownedOperation(operation)) }
  }

  // MARK: Leaving

  /// Takes out a finished operation, once those of `released` in this queue can compete for its slot.
  ///
  /// - Returns: What to do once it counts as finished, and whether a worker will run its completion
  ///   block.
  @inline(never)
  final func remove(
    _ operation: Operation, releasing released: borrowing ReleasedDependents, hasCompletion: Bool,
    useSlot: (inout Scheduler) -> Void
  ) -> (waiters: WatcherSet?, gateWork: GateWork?, runsCompletion: Bool) {
    let leaver = UnownedOperation(operation)
    // Work that this finish lets through must not overtake the inbox. And if the operation has not
    // started, it may still be in there.
    let letsOthersThrough = !released.isEmpty || operation.isBarrier || operation.isGated
    let state = operation.lifecycle.current
    let catchesUp = letsOthersThrough || !state.isStartedByQueue
    // After a quick callback, the next operation may start on a thread that is borrowed from Dispatch.
    // Only one that is borrowed at the default quality may run the block.
    let mayBorrow = state.hasLeftWorker && (!hasCompletion || qos == .default)
    let isQuickCallback = mayBorrow && Platform.sharedExecutor.timeCallback(at: qos)
    return update(catchingUpOn: catchesUp ? .inboxAndSlots : .nothing) { scheduler in
      if state.hasLeftWorker { scheduler.workers.noteCallback(isQuick: isQuickCallback) }
      var event = ReleaseOrder.Event(finishing: leaver)
      released.forEach(in: self) { scheduler.setReadiness($1, of: $0, in: &event) }
      scheduler.remove(leaver)
      let runsCompletion = hasCompletion && scheduler.executorKind == .pool
      if runsCompletion {
        scheduler.lists.appendCompletion(of: leaver, at: qosOfCompletion(of: operation))
      }
      if released.isEmpty { useSlot(&scheduler) }
      // The caller must act on this only after the operation counts as finished.
      let gateWork = scheduler.settleGates()
      return (scheduler.takeWaitersToWake(), gateWork, runsCompletion)
    }
  }

  /// Takes out a closure that has run. What it captured is released last, since a `deinit` may block
  /// or wait for the queue.
  @inline(__always)
  final func removeClosure(at place: Place) {
    let (finished, waiters) = update(catchingUpOn: .nothing) {
      ($0.finishClosure(at: place), $0.takeWaitersToWake())
    }
    finished.wrapper?.endWork()
    waiters?.send(.finished)
    withExtendedLifetime(finished.closure) {}
  }

  /// Takes a finishing operation out of `operations`, but leaves its slot to `remove`. A waiter does
  /// this itself, since waiting for the finishing thread could deadlock.
  final func removeFromLine(_ operation: Operation) {
    update { scheduler in
      scheduler.removeFromLine(UnownedOperation(operation))
      return scheduler.takeWaitersToWake()
    }?.send(.finished)
  }

  /// If an operation finishes on its own worker, that worker runs the block next. Otherwise the block is
  /// listed apart, so that it does not wait for the threads of a busy quality.
  @inline(__always)
  private final func qosOfCompletion(of operation: Operation) -> QoS {
    let qos = operation.qos(in: self)
    let staysPut =
      qos == .default || ThreadState.current.running?.operation == UnownedOperation(operation)
    return staysPut ? qos : qos.forCompletion
  }
}
