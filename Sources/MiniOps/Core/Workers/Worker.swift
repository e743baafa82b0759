import Synchronization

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
  private(set) var hasJustStartedOne = false
  /// How many more times it may linger before it next starts something.
  private(set) var patience = 0

  /// One spell of lingering. It is long enough for a fast thread to post a fair batch.
  private static var lingerSpell: Nanoseconds { .microseconds(5) }

  init(queue: OperationQueue, badge: Crew.Badge) {
    self.queue = queue
    self.badge = badge
  }

  /// Takes one assignment and carries it out. Returns false when the visit is over.
  @inline(__always)
  mutating func step(_ intent: Intent, mayLinger: Bool = false, on thread: ThreadState) -> Bool {
    perform(nextAssignment(intent, mayLinger: mayLinger), on: thread)
  }

  @inline(__always)
  mutating func nextAssignment(_ intent: Intent, mayLinger: Bool) -> Assignment {
    let mayLinger = mayLinger && patience > 0
    // Lingering before collecting lets a batch build up.
    let prefersToLinger = mayLinger && hasJustStartedOne
    return queue.update { scheduler in
      prefersToLinger || scheduler.nextToStart != nil
    } _: { scheduler in
      if hasJustStartedOne { scheduler.mayVetoesBeStale = true }
      let assignment = scheduler.assign(&badge, intent, mayLinger: mayLinger)
      if case .linger = assignment { queue.doorbell.store(false, ordering: .relaxed) }
      return assignment
    }
  }

  @inline(__always)
  mutating func perform(_ assignment: Assignment, on thread: ThreadState) -> Bool {
    hasJustStartedOne = false
    switch assignment {
    case .start(let entry):
      Self.launch(entry, of: queue, on: thread)
      hasJustStartedOne = true
      patience = Int(Pause.spinLimit / Self.lingerSpell)
    case .reask:
      queue.reaskVetoed()
    case .linger:
      patience -= 1
      _ = Pause.spin(upTo: Self.lingerSpell) { queue.doorbell.load(ordering: .relaxed) }
    case .standBy:
      Pause.nap(for: .microseconds(100))
    case .leave:
      return false
    }
    return true
  }

  @inline(__always)
  private static func launch(_ entry: Entry, of queue: OperationQueue, on thread: ThreadState) {
    // Workers nest when an operation on the main queue spins the run loop.
    let outer = thread.running
    thread.running = (entry, .passUnretained(queue))
    Platform.withAutoreleasePool {
      entry.lend { $0.launch(countingProgress: queue.isReportingProgress && !($0 is Barrier)) }
    }
    thread.running = outer
    if entry.lend({ $0.noteWorkerLeft() }) { entry.release() }
  }
}
