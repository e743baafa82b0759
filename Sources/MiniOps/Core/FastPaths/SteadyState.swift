import Synchronization

// While a backlog drains, nearly every event is of one kind: a busy worker takes the next operation
// or finishes one, while a spare worker is looking already. These do just that much, and leave all
// else to the general events.
extension Worker {
  /// Takes and runs the next operation, or returns false if that needs a general event.
  ///
  /// - Parameters:
  ///   - thread: The calling thread.
  ///   - reused: The operation to run a closure in.
  ///   - onlyIfAlone: Whether to decline if another worker is busy, so that one of them backs off.
  @inline(__always)
  mutating func stepIfSteady(
    on thread: ThreadState, reusing reused: inout ReusedOperation, onlyIfAlone: Bool
  ) -> Bool {
    guard hasJustWorked && queue.mayBeSteady else { return false }
    queue.schedulerLock.lock()
    let work = queue.scheduler.steadyWork(for: state, onlyIfAlone: onlyIfAlone)
    switch work {
    case .operation(let next):
      queue.scheduler.start(next)
      let operation = next.strong
      queue.schedulerLock.unlock()
      Self.start(operation, of: queue, on: thread)
    case .closure where !queue.isReportingProgress:
      queue.scheduler.startClosure(in: &reused)
      queue.schedulerLock.unlock()
      reused.run(in: queue, on: thread)
    case .cancelledClosure:
      let closure = queue.scheduler.pending.removeCancelledClosure()
      queue.schedulerLock.unlock()
      withExtendedLifetime(closure) {}
    case .closure, nil:
      queue.schedulerLock.unlock()
      return false
    }
    noteWork()
    return true
  }
}

extension OperationQueue {
  /// Takes out a finished operation that has no dependents to rank and no completion block.
  @inline(__always)
  final func removeIfSteady(_ operation: Operation) -> Bool {
    mayBeSteady && schedulerLock.withLock { scheduler.removeIfSteady(UnownedOperation(operation)) }
  }

  /// Notes, under the lock, whether it is worth taking the lock to try those two.
  @inline(__always)
  final func updateSteadyHint() {
    steadyHint.store(scheduler.pending.count > 1 && scheduler.isSteady, ordering: .relaxed)
  }

  @inline(__always)
  fileprivate final var mayBeSteady: Bool {
    FastPaths.areEnabled && steadyHint.load(ordering: .relaxed)
  }
}

extension Scheduler {
  fileprivate enum SteadyWork {
    case operation(UnownedOperation)
    case closure, cancelledClosure
  }

  /// Whether there is one kind of work, and a worker is looking for it that needs no waking.
  @inline(__always)
  fileprivate var isSteady: Bool {
    partitions.used.isOnlyDefault && isOnSharedThreads && !isBarrierRunning
      && partitions[qos].workers.isAnyoneLooking && partitions[qos].workers.spinning == 0
      && partitions[.default].completions.isEmpty
  }

  /// Whether the queue would neither become empty nor make room that is awaited, so that nobody is
  /// to be told.
  @inline(__always)
  var canRemoveSteadily: Bool { operationCount > roomRequest.backlog && isSteady }

  /// Picks the work, and counts it as handed out.
  @inline(__always)
  fileprivate mutating func steadyWork(for worker: WorkerState, onlyIfAlone: Bool) -> SteadyWork? {
    assert(worker.role == .busy)
    guard worker.qos == qos, worker.generation == workerGeneration, isSteady,
      !onlyIfAlone || partitions[qos].workers.busy == 1, let work = nextSteadyWork
    else { return nil }
    partitions[qos].workers.startCount &+= 1
    reasking.mayBeDue = true
    return work
  }

  @inline(__always)
  private var nextSteadyWork: SteadyWork? {
    if let next = partitions[.default].scheduled.first { return .operation(next) }
    if isSuspended { return nil }
    guard isClosureNextInLine else {
      return limit == nil ? partitions[.default].ready.first.map { .operation($0) } : nil
    }
    guard cancelAllCount == 0, slotsInUse < limit ?? .max else { return nil }
    return pending.lazy.cancelledCount == 0 ? .closure : canRemoveSteadily ? .cancelledClosure : nil
  }

  @inline(__always)
  fileprivate mutating func removeIfSteady(_ operation: UnownedOperation) -> Bool {
    guard operation.record.phase == .running, !operation.record.isBarrier, canRemoveSteadily
    else { return false }
    remove(operation)
    if limit != nil { shareSlots() }
    return true
  }
}
