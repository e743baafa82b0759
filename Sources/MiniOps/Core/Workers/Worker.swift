/// Supplies a queue with threads.
protocol WorkerSource: AnyObject, Sendable {
  /// Arranges for `worker` to run soon, on another thread or a later turn.
  func send(_ worker: Worker)
}

/// One visit of a thread to a queue. It asks for assignments until it is told to leave.
///
/// Dispatch is given workers and not operations, so one hand-over serves a whole backlog.
struct Worker: Sendable {
  let queue: OperationQueue
  var badge: Crew.Badge
  /// When the worker last measured the queue's pace, at first when it was requested.
  var measuredAt = Nanoseconds.now
  private(set) var startCount = 0
  private(set) var hasJustStartedOne = false

  init(queue: OperationQueue, badge: Crew.Badge) {
    self.queue = queue
    self.badge = badge
  }

  /// Takes one assignment and carries it out. Returns false when the visit is over.
  @inline(__always)
  mutating func step(_ intent: Intent, on thread: ThreadState) -> Bool {
    perform(nextAssignment(intent), on: thread)
  }

  @inline(__always)
  mutating func nextAssignment(_ intent: Intent) -> Assignment {
    queue.update { scheduler in
      if hasJustStartedOne { scheduler.mayVetoesBeStale = true }
      return scheduler.assign(&badge, intent)
    }
  }

  @inline(__always)
  mutating func perform(_ assignment: consuming Assignment, on thread: ThreadState) -> Bool {
    hasJustStartedOne = false
    switch consume assignment {
    case .start(let operation):
      launch(operation, on: thread)
      hasJustStartedOne = true
      startCount &+= 1
    case .reask(let operations):
      queue.record(
        operations.map { Release(operation: $0, queue: queue, readiness: $0.askReadiness()) })
    case .standBy:
      Pause.nap(for: .microseconds(100))
    case .leave:
      return false
    }
    return true
  }

  @inline(__always)
  private func launch(_ operation: Operation, on thread: ThreadState) {
    // Workers nest when an operation on the main queue spins the run loop.
    let outer = thread.running
    thread.running = (.passUnretained(operation), .passUnretained(queue))
    Platform.withAutoreleasePool { operation.launch(countingProgress: queue.isReportingProgress) }
    thread.running = outer
    withExtendedLifetime(operation) {}
  }
}
