import Synchronization

/// The machine that a scenario runs on. The real pool sees it through the stand-ins below.
package struct ExploredSystem {
  /// Unsafe in name only: one thread runs at a time.
  nonisolated(unsafe) package static var current = ExploredSystem()

  /// How many of the next requests for a thread are refused.
  package var refusalsLeft: Int
  /// Whether every callback counts as running on its queue's global queue.
  package var lendsThreads = false
  fileprivate var limits: PoolLimits
  /// Nil unless the scenario runs the real pool.
  private(set) var pool: SharedPool?
  /// Tells the monitor to return. In a real process it lasts as long as the process does.
  private(set) var isEnding = false

  package init(cores: Int = 1, spareThreads: Int = .max, refusals: Int = 0) {
    limits = PoolLimits(cores: cores, spareThreads: spareThreads)
    refusalsLeft = refusals
  }

  /// One core, no extra threads and floors that never grow. What needs a second thread of one
  /// quality then stalls, unless a known wait gets it that.
  package static var narrow: ExploredSystem {
    var system = ExploredSystem(spareThreads: 0)
    system.limits.largestFloor = 1
    return system
  }

  /// Quick callbacks make the pool borrow a thread from Dispatch.
  package static var lending: ExploredSystem {
    var system = ExploredSystem()
    system.lendsThreads = true
    return system
  }

  /// Runs `body` with a new pool for its queues, lets the idle threads exit, and ends the monitor.
  ///
  /// - Returns: Whether the pool was left with no thread, request or waiter on its books.
  package func runWithPool(_ body: () -> Void) -> Bool {
    Self.current = self
    Arrival.latest = 0
    let pool = SharedPool()
    Self.current.pool = pool
    body()
    Step(.join, at: Step.Site(#fileID, #line)).take()
    let isAtRest =
      pool.threads.isEmpty && pool.waits.isEmpty && pool.policy.threadCount == 0
      && !pool.policy.isAnyRequestInLine
      && pool.policy.completionsBeforeAsking(at: .max) > 0 && pool.borrowing.isAtRest

    Self.current.isEnding = true
    pool.monitor.wakeUp.signal()
    Step(.join, at: Step.Site(#fileID, #line)).take()
    Self.current = ExploredSystem()
    return isAtRest
  }
}

/// Stands in for the real `Platform`. Computing takes no time here.
enum Platform {
  static var coreCount: Int { poolLimits().width }
  static func poolLimits(programThreads: Int = 0, quota: Int = .max) -> PoolLimits {
    ExploredSystem.current.limits
  }
  static var processorTimeOfThread: Nanoseconds { 0 }

  static var sharedExecutor: any QueueExecutor {
    ExploredSystem.current.pool ?? ExploredExecutor.shared
  }

  static func isOnGlobalQueueThatLends(at qos: QoS) -> Bool { ExploredSystem.current.lendsThreads }

  static func withAutoreleasePool(_ body: () -> Void) { body() }
}

/// Stands in for the real `SystemThread`.
enum SystemThread {
  static var process: Int32 { 1 }
  static var handicap: Int { 0 }

  static func start(at qos: QoS, _ body: @escaping @Sendable () -> Void) -> Bool {
    guard ExploredSystem.current.refusalsLeft == 0 else {
      ExploredSystem.current.refusalsLeft -= 1
      return false
    }
    Exploration.controller.startThread(at: Step.Site(#fileID, #line), body)
    return true
  }
}

/// Stands in for the real `ThreadProbe`, and asks the controller in place of the kernel.
struct ThreadProbe {
  let status = ThreadStatus.current
  private let thread = Exploration.controller.currentThread

  var processorTime: Nanoseconds { 0 }
  static var processorTimeOfProcess: Nanoseconds { 0 }

  var isAsleep: Bool? { Exploration.controller.isAsleep(thread) }
  var children: ChildProcesses { ChildProcesses() }
  var runCount: Int? { nil }
  var sleep: ConvoyDetector.Sleep { ConvoyDetector.Sleep(mutex: nil, processorTime: 0) }
}

/// Stands in for the real `ChildProcesses`. There are none.
struct ChildProcesses {
  static var exist: Bool { false }

  let count = 0
  let threadCount = 0
  let memory = 0
  let areComputing = false
}

/// Stands in for the real `UsageMeter`. The process holds nothing.
struct UsageMeter {
  let threadsOfOthers = 0

  mutating func read() -> Resources { Resources() }
  mutating func readQuota() -> Int { .max }
}
