import Dispatch
import Synchronization

// The events that concern a whole queue: listing it, and changing its settings.
extension OperationQueue {
  final var listedOperations: [Operation] {
    update { $0.allOperations().compactMap { $0.record.isBarrier ? nil : $0.strong } }
  }

  final var listedOperationCount: Int { update(catchingUpOn: .inbox) { $0.operationCount } }

  // MARK: Settings

  final var isSchedulerSuspended: Bool {
    get { schedulerLock.withLock { scheduler.isSuspended } }
    set {
      guard !isMainQueue else { return }
      traced(as: .change) { update { $0.isSuspended = newValue } }
    }
  }

  /// The explicit limit, or nil for the default.
  final var limit: Int? {
    get {
      let value = limitCopy.load(ordering: .relaxed)
      return value < 0 ? nil : value
    }
    set {
      let executorToTell: (any QueueExecutor)? = update { scheduler in
        scheduler.limit = newValue
        limitCopy.store(newValue ?? -1, ordering: .relaxed)
        return scheduler.workers.isEmpty ? nil : executor
      }
      executorToTell?.limitDidChange(of: self)
    }
  }

  final var qos: QoS {
    get { QoS(rawValue: qosCopy.load(ordering: .relaxed)) ?? .default }
    set {
      update { scheduler in
        scheduler.qos = newValue
        qosCopy.store(newValue.rawValue, ordering: .relaxed)
        if scheduler.workers.startCount == 0 {
          firstQoSCopy.store(newValue.rawValue, ordering: .relaxed)
        }
      }
    }
  }

  /// Its quality when it first started work, or until then its present one.
  final var firstQoS: QoS { QoS(index: Int(firstQoSCopy.load(ordering: .relaxed))) }

  /// Moves the queue to other threads. It may hold barriers, but no operation.
  final func setExecutor(_ newExecutor: any QueueExecutor) {
    var old = newExecutor
    let completions: [(operation: Operation, qos: QoS)]? = update { scheduler in
      guard scheduler.operationCount == 0 else { return nil }
      swap(&executor, &old)
      scheduler.executorKind = executor.kind
      scheduler.workers.disownAll()
      var due: [(Operation, QoS)] = []
      while let qos = scheduler.lists.withCompletions.highest,
        let finished = scheduler.lists.takeCompletion(at: qos)
      {
        due.append((finished, qos))
      }
      return due
    }
    guard let completions else { Misuse.movedWhileBusy(self) }
    for (operation, qos) in completions { operation.dispatchCompletionBlock(at: qos) }
    withExtendedLifetime(old) {}
  }

  // MARK: Names

  /// The name that was set, if any, read without calling an override.
  package final var givenName: String? {
    isMainQueue ? "main" : schedulerLock.withLock { storedName }
  }

  /// Until one is set, it is the same text as Foundation's, for programs that log or compare it.
  final var nameOrDefault: String {
    if isMainQueue { return "NSOperationQueue Main Queue" }
    return givenName ?? "NSOperationQueue \(Unmanaged.passUnretained(self).toOpaque())"
  }

  // MARK: The main queue

  package final var isMainQueue: Bool { self === Self.mainQueue || self is SimulatedMainQueue }

  static let mainQueue: OperationQueue = {
    let queue = OperationQueue()
    queue.limit = 1
    queue.qos = .userInteractive
    queue.setExecutor(DispatchExecutor(queue: .main))
    return queue
  }()
}
