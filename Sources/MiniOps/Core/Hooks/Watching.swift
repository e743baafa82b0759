import Dispatch

// What the watchdog needs of the core.
extension StallWatchdog {
  /// Nil unless `MINIOPS_WATCHDOG` asks for one. The variable is read at first use.
  static let shared: StallWatchdog? = startIfRequested { subjects in
    Survey(
      of: subjects.compactMap { $0 as? OperationQueue },
      resources: subjects.compactMap { $0 as? SharedResource })
  }
}

extension OperationQueue: WatchedQueue {
  /// Shows a new queue to the watchdog, if there is one.
  final func joinWatchdog() {
    StallWatchdog.shared?.watch(self)
  }

  package final var watchdogReading: QueueReading {
    update { scheduler in
      QueueReading(
        oldest: scheduler.line.oldest.map { scheduler.operation(at: $0).strong },
        listedCount: scheduler.line.count - scheduler.line.unstartedClosureCount,
        finishCount: scheduler.line.removalCount,
        dispatchLabel: (executor as? DispatchExecutor)?.queue?.label)
    }
  }
}

extension Survey: WatchdogSurvey {
  package func object(at vertex: Int) -> AnyObject? {
    if let operation = operations[vertex] { return operation }
    if let resource = resources[vertex] { return resource }
    return plainTasks[vertex]
  }
}
