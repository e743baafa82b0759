/// The ways in which a pool may drive a worker. A scenario picks one.
package enum WorkerPolicy: Sendable {
  /// It leaves as soon as there is no work.
  case plain
  /// It spins for more work before it leaves, and naps while others keep up.
  case spinning
  /// It does that too, and takes work of every quality of service.
  case anyQuality
  /// It leaves after one operation, as when other queues are waiting for a thread.
  case oneOperation

  /// Unsafe in name only: it is set before a scenario's first thread starts.
  nonisolated(unsafe) package static var current = WorkerPolicy.plain
}

/// Stands in for the real pool, and gives each worker an explored thread.
final class ExploredExecutor: QueueExecutor {
  static let shared = ExploredExecutor()

  var kind: ExecutorKind { .pool }
  var runsInRealTime: Bool { false }

  func send(_ request: WorkerRequest, after delay: Nanoseconds) { send(request) }

  func send(_ request: WorkerRequest) {
    Exploration.controller.startThread(at: Step.Site(#fileID, #line)) {
      var worker = Worker(request)
      let thread = ThreadState.current
      switch WorkerPolicy.current {
      case .plain:
        while worker.step(on: thread) {}
      case .spinning, .anyQuality:
        if WorkerPolicy.current == .anyQuality { worker.state.qualities = .all }
        while worker.step(
          WorkerOptions(maySpin: worker.idleTimer.maySpin, timeSinceRateCheck: 0), on: thread)
        {}
      case .oneOperation:
        if worker.step(on: thread) { worker.leave(on: thread) }
      }
    }
  }
}

extension Worker {
  /// Takes one assignment and carries it out. Returns false when the visit is over.
  fileprivate mutating func step(_ options: WorkerOptions = WorkerOptions(), on thread: ThreadState)
    -> Bool
  {
    perform(nextAssignment(options), on: thread)
  }
}
