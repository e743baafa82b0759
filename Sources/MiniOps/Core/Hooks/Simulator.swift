import Foundation
import Synchronization

// All that the core knows of simulations. Module `MiniOpsTesting` makes the choices, and this file
// cuts the core's work into the steps that it chooses among.

/// Takes the place of threads and of chance, for the code that runs inside it.
package protocol Simulator: AnyObject, Sendable {
  /// What `OperationQueue.main` is inside the simulation.
  var mainQueue: OperationQueue { get }

  /// Simulated time.
  var clock: any Clock<Duration> { get }

  /// The same time, as traces read it.
  var time: SimulatedTime { get }

  /// Whether its queues have gone over to real threads.
  var hasEnded: Bool { get }

  /// Which of its threads the caller is on, in a numbering that follows from the seed.
  var threadNumber: Int { get }

  /// Hears of a queue that was created inside the simulation.
  func adopt(_ queue: OperationQueue)

  /// Hears of an operation that is being added to one of its queues.
  func follow(_ operation: Operation, joining queue: Serial, named queueName: String?)

  /// Runs `step` at some later turn, or returns false if the simulation has ended.
  ///
  /// `isMoot` says whether the step would now do nothing that a user could see.
  func schedule(
    _ step: @escaping @Sendable () -> Void, isMoot: (@Sendable () -> Bool)?
  ) -> Bool

  /// Runs `observer` before the next step, or returns false if the simulation has ended.
  ///
  /// It is not a step, so the choices that follow are the same with it and without.
  func runBetweenSteps(_ observer: @escaping @Sendable () -> Void) -> Bool

  /// Runs other steps until `wait` is over, or returns false if the caller must really block.
  func block(in wait: SimulatedWait) -> Bool

  /// Starts an unstructured task. Unless it is detached, it inherits as `Task { }` does.
  func startTask<Value: Sendable>(
    detached: Bool, priority: TaskPriority?, _ body: @escaping @Sendable () async -> Value
  ) -> Task<Value, Never>

  /// The next number that follows from the seed.
  func nextRandom() -> UInt64
}

extension Simulator {
  func schedule(_ step: @escaping @Sendable () -> Void) -> Bool { schedule(step, isMoot: nil) }
}

/// The simulation that the calling code is in, and what works both inside and outside one.
package enum Simulated {
  // The real atomics, since the explorer of interleavings has nothing to learn from these.
  private static let hasBeenEntered = Synchronization.Atomic<Bool>(false)
  private static let lastSerial = Synchronization.Atomic<Int>(0)

  /// All that a process with no simulation pays for.
  fileprivate static var isInUse: Bool { hasBeenEntered.load(ordering: .relaxed) }

  /// The simulation that is running this thread's code, if any.
  package static var current: (any Simulator)? {
    isInUse ? ThreadState.current.simulator : nil
  }

  /// The clock of the simulation that is running this thread's code, if any.
  package static var clock: (any Clock<Duration>)? { current?.clock }

  /// Runs `body` inside `simulator`, and outside any operation that this thread is running.
  package static func enter<Result>(_ simulator: any Simulator, _ body: () -> Result) -> Result {
    // The real main queue is made at first use, which must not be inside.
    _ = OperationQueue.mainQueue
    hasBeenEntered.store(true, ordering: .relaxed)
    let thread = ThreadState.current
    let outer = (thread.simulator, thread.running)
    (thread.simulator, thread.running) = (simulator, nil)
    defer { (thread.simulator, thread.running) = outer }
    return body()
  }

  /// A random number in `0..<1`. Inside a simulation it follows from the seed.
  package static func randomFraction() -> Double {
    Double((current?.nextRandom() ?? .random(in: 0 ... .max)) >> 11) * 0x1p-53
  }

  /// Does what `Task { }` does, but stays inside the caller's simulation.
  @discardableResult
  package static func task<Value: Sendable>(
    priority: TaskPriority? = nil, _ body: @escaping @Sendable () async -> Value
  ) -> Task<Value, Never> {
    current?.startTask(detached: false, priority: priority, body)
      ?? Task(priority: priority, operation: body)
  }

  /// Does what `Task.detached` does, but stays inside `simulator`, or else the caller's simulation.
  @discardableResult
  package static func detachedTask<Value: Sendable>(
    in simulator: (any Simulator)? = nil, priority: TaskPriority? = nil,
    _ body: @escaping @Sendable () async -> Value
  ) -> Task<Value, Never> {
    (simulator ?? current)?.startTask(detached: true, priority: priority, body)
      ?? Task.detached(priority: priority, operation: body)
  }

  /// Ends the step of the caller's simulation, if it has one. Call it where a cancelled task does not
  /// wait, or a loop that ignores cancellation would be one step that no limit can end.
  package static func yield(isolation: isolated (any Actor)? = #isolation) async {
    guard let simulator = current else { return }
    await withUnsafeContinuation { (continuation: UnsafeContinuation<Void, Never>) in
      if !simulator.schedule({ continuation.resume() }) { continuation.resume() }
    }
  }

  /// Yields, and then throws `CancellationError`.
  package static func throwCancellation(isolation: isolated (any Actor)? = #isolation) async throws
    -> Never
  {
    await yield(isolation: isolation)
    throw CancellationError()
  }

  /// Runs `observer` soon, with no lock of the caller's held. In `simulator`, or else the caller's
  /// simulation, that leaves the history as it is.
  package static func observeLater(
    in simulator: (any Simulator)?, _ observer: @escaping @Sendable () -> Void
  ) {
    if (simulator ?? current)?.runBetweenSteps(observer) != true { Task.detached { observer() } }
  }

  /// Creates the caller's simulation's own main queue.
  package static func makeMainQueue() -> OperationQueue {
    let queue = SimulatedMainQueue()
    queue.limit = 1
    queue.qos = .userInteractive
    return queue
  }

  /// Numbers a new watcher.
  static func nextSerial() -> Int {
    isInUse ? lastSerial.wrappingAdd(1, ordering: .relaxed).newValue : 0
  }

  /// Where a watcher is stored depends on addresses, and on which other watchers there have been.
  static func inReplayableOrder(_ watchers: [Watcher]) -> [Watcher] {
    isInUse ? watchers.sorted { $0.serial < $1.serial } : watchers
  }
}

/// Sendable because it adds nothing.
final class SimulatedMainQueue: OperationQueue, @unchecked Sendable {}

// MARK: Workers

/// Runs a queue's workers as steps of a simulation.
final class SimulatedExecutor: QueueExecutor {
  let simulator: any Simulator

  init(_ simulator: any Simulator) {
    self.simulator = simulator
  }

  var kind: ExecutorKind { .pool }
  var runsInRealTime: Bool { false }

  /// Computing takes no simulated time. So the queue never paces itself, whatever real time it is.
  var processorTime: Nanoseconds { 0 }

  func send(_ request: WorkerRequest) {
    let isScheduled = simulator.schedule {
      self.assign(request)
    } isMoot: {
      request.queue.update { $0.line.isEmpty && !$0.lists.withCompletions.contains(request.qos) }
    }
    // A queue can outlive its simulation, in a static variable for one.
    if !isScheduled { Platform.sharedExecutor.send(request) }
  }

  /// Only pacing asks for a delay, and no processor time is owed here.
  func send(_ request: WorkerRequest, after delay: Nanoseconds) { send(request) }

  /// Taking work and doing it are two steps, since a real thread can be overtaken in between.
  private func assign(_ request: WorkerRequest) {
    var worker = Worker(request)
    let assignment = worker.nextAssignment()
    if case .leave = assignment { return }
    _ = simulator.schedule { [worker] in
      var (worker, next) = (worker, request)
      next.role = worker.state.role
      if worker.perform(assignment, on: .current) { self.send(next) }
    }
  }
}

extension OperationQueue {
  /// The simulation that runs this queue's operations, if any.
  package final var simulator: (any Simulator)? { simulatedExecutor?.simulator }

  /// The executor for a queue that has no `underlyingQueue`.
  final var usualExecutor: any QueueExecutor { simulatedExecutor ?? Platform.sharedExecutor }

  private final var simulatedExecutor: SimulatedExecutor? {
    isSimulated ? currentExecutor as? SimulatedExecutor : nil
  }

  /// Only for a new queue, which no other thread can reach.
  final func joinCurrentSimulation() {
    guard let simulator = Simulated.current else { return }
    executor = SimulatedExecutor(simulator)
    simulator.adopt(self)
  }

  /// The simulation watches each operation, to tell its steps.
  @inline(never)
  final func showToSimulation(_ operation: Operation) {
    simulator?.follow(operation, joining: serial, named: givenName)
  }
}

// MARK: Waits

/// One of MiniOps' blocking waits, as a simulation sees it.
package struct SimulatedWait: Sendable {
  fileprivate let latch: Latch
  fileprivate let awaited: Awaited

  package var isOver: Bool { latch.isOpen }

  /// Cancels and finishes what is awaited, for a wait that could not end otherwise.
  package func abandon() {
    switch awaited {
    case .operation(let operation):
      operation.cancel()
      operation.forceFinish()
    case .queue(let queue):
      for operation in queue.cancelAndUnlinkAll() { operation.forceFinish() }
    }
  }
}

extension Awaited {
  /// Lets a simulation run until `latch` opens, or returns false if the wait is for real threads.
  func simulateBlocking(until latch: Latch) -> Bool {
    guard Simulated.isInUse, let simulator else { return false }
    let waiter = ThreadState.current.running?.requireOperation()
    waiter?.announce(.blocked)
    defer { waiter?.announce(.unblocked) }
    return simulator.block(in: SimulatedWait(latch: latch, awaited: self))
  }

  private var simulator: (any Simulator)? {
    if let queue { return queue.simulator }
    // Another thread has taken it out of its queue, and is about to open the latch.
    if case .operation(let operation) = self, operation.hasFinishedForGood { return nil }
    return Simulated.current
  }
}

// MARK: Winding down

extension OperationQueue {
  /// Cancels every operation, and removes its dependencies so that a cycle of them can be freed.
  package final func cancelAndUnlinkAll() -> [Operation] {
    let operations = listedOperations
    cancelAll()
    for operation in operations {
      for dependency in operation.linkedDependencies { operation.removeDependency(dependency) }
    }
    return operations
  }
}

extension Operation {
  /// Finishes the operation, whatever its getters say.
  package final func forceFinish() { carryOutFinish() }
}
