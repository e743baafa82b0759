import Synchronization

/// An operation on its way into a queue, with what its getters said. It carries the reference that
/// the queue will hold, so it must be given to ``Scheduler/admit(_:)`` exactly once.
struct Submission {
  let operation: UnownedOperation
  let readiness: Readiness
  /// Nil if none was set, which lets the quality of service stand in for it.
  let priority: Operation.QueuePriority?
  let qos: QoS
}

extension Operation {
  /// Binds the operation to `queue`, and asks its getters all that the scheduler needs.
  ///
  /// The queue is set before `isReady` is asked. So a change that races with adding either comes in
  /// time for this answer, or finds the queue and delivers an answer of its own.
  @inline(__always)
  final func makeSubmission(to queue: OperationQueue) -> Submission {
    queuePointer.store(.passUnretained(queue), ordering: .releasing)
    if let mistake = lifecycle.apply({ $0.add() }) { Misuse.added(self, mistake) }
    if dependencyList != nil { operationLock.withLock { noteQueueInDependencyList() } }
    if queue.tracing.isOn { queue.tracing.follow(self, joining: queue) }
    if queue.isSimulated { queue.showToSimulation(self) }

    let priority = queuePriority
    let qos = QoS(qualityOfService)
    let isInherited = storedPreferences.isQoSInherited && qos == storedPreferences.qos
    // Adding changes nothing that `isReady` reads, so its answer can share the latest version.
    let readiness = askReadiness(version: readinessVersion.load(ordering: .sequentiallyConsistent))
    let submission = Submission(
      operation: UnownedOperation(retaining: self), readiness: readiness,
      priority: priority != .normal || storedPreferences.priority != nil ? priority : nil,
      qos: isInherited ? .default : qos)
    if queue.tracing.isOn { traceOverrides(in: submission) }
    return submission
  }

  /// The queue that holds the operation now.
  package final var currentQueue: OperationQueue? {
    operationLock.withLock { queuePointer.load(ordering: .acquiring)?.takeUnretainedValue() }
  }

  final func setPriority(_ priority: QueuePriority) {
    storedPreferences.setPriority(priority)
    if lifecycle.current.isAdded { currentQueue?.reprioritize(self) }
  }
}
