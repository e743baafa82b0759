/// What MiniOps knows about one thread. Only that thread changes it.
final class ThreadState {
  /// The work that a worker has started on this thread.
  enum Work {
    case operation(UnownedOperation)
    case closure(Place)
  }

  /// The caller of `whileRunning` keeps both valid for as long as they are set here.
  struct Running {
    let work: Work
    let queue: Unmanaged<OperationQueue>

    /// Nil for a closure, even one that has been wrapped meanwhile.
    var operation: UnownedOperation? {
      if case .operation(let operation) = work { operation } else { nil }
    }

    /// Wraps a closure if need be.
    func requireOperation() -> Operation {
      switch work {
      case .operation(let operation): operation.strong
      case .closure(let place):
        queue.takeUnretainedValue().update { $0.operation(at: place).strong }
      }
    }
  }

  private static let local = ThreadLocal<ThreadState>()

  @exclusivity(unchecked) var running: Running?

  /// Set while this thread runs a simulation's code.
  @exclusivity(unchecked) var simulator: (any Simulator)?

  /// Set if this is one of the pool's threads.
  @exclusivity(unchecked) var poolThread: PoolThreadID?

  /// The quality of the global queue from which the pool has borrowed this thread, if it has.
  @exclusivity(unchecked) var borrowedAt: QoS?

  @exclusivity(unchecked) var batch: AwaitedBatch?

  @exclusivity(unchecked) private var nextMonitorCheck = Nanoseconds.min

  let status = ThreadStatus.current
  let notes = ThreadNotes()
  /// Made only for a trace.
  private(set) lazy var journal = ThreadJournal(thread: Tracing.shared.nextSerial())

  /// The top of the stack of lists that the outermost `Operation.deinit` on this thread has yet to
  /// free.
  @exclusivity(unchecked) var listToFree: DependencyList?
  @exclusivity(unchecked) var isFreeingDependencies = false

  static var current: ThreadState { withCurrent { $0 } }

  /// Passes this thread's state to `body` without retaining it.
  @inline(__always)
  static func withCurrent<Result>(_ body: (ThreadState) -> Result) -> Result {
    local.withValue(orMaking: ThreadState.init, body)
  }

  /// Whether this thread is due to check the pool's monitor. The pool's own threads descend from it.
  @inline(__always)
  func takeMonitorCheck() -> Bool {
    guard poolThread == nil, case let now = Nanoseconds.now, now >= nextMonitorCheck else {
      return false
    }
    nextMonitorCheck = now + .milliseconds(100)
    return true
  }

  /// Workers nest when an operation on the main queue spins the run loop, and when a waiter is
  /// refused a thread.
  @inline(__always)
  func whileRunning(_ work: Work, of queue: OperationQueue, _ body: () -> Void) {
    let outer = running
    running = Running(work: work, queue: .passUnretained(queue))
    body()
    running = outer
  }
}
