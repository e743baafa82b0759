import Foundation
import MiniOpsCore

/// An operation that runs an `async` closure in a task of its own and keeps the result.
///
/// It holds its slot in the queue until the closure returns, but no thread while it is suspended.
/// The task's priority follows the operation's quality of service, or else the queue's. For work
/// that blocks its thread, use ``blocking(body:)``.
public final class TaskOperation<Value: Sendable>: Operation, @unchecked Sendable {
  // Sendable because `lock` guards every variable, except that the bodies, `returned` and `thrown`
  // belong to whoever runs the work while `phase` is `running`.
  private let lock = Lock()
  /// Held until the new task is stored, so that `cancel()` cannot miss a task that is running.
  /// Using `lock` for this would stall a short task as it ends. It is taken before `lock`.
  private let launchLock = Lock()
  private var phase = TaskPhase.notBegun
  private var inputs: [any TaskInput]
  private var body: (@Sendable () async throws -> Value)?
  private var blockingBody: (@Sendable () throws -> Value)?
  private let isBlocking: Bool
  private var task: Task<Void, Never>?
  private var taskSlot: TaskSlot?
  // Not one `Result`, whose metadata would be looked up at each use.
  @exclusivity(unchecked) private var returned: Value?
  private var thrown: (any Error)?

  /// Creates an operation that runs `body` when it starts.
  public convenience init(body: @escaping @Sendable () async throws -> Value) {
    self.init(inputs: [], body: body)
  }

  init(inputs: [any TaskInput], body: @escaping @Sendable () async throws -> Value) {
    self.inputs = inputs
    self.body = body
    isBlocking = false
    super.init()
    for input in inputs { addDependency(input) }
  }

  /// Creates an operation that runs the synchronous `body` on the thread that starts it.
  ///
  /// A queue adds threads for work that blocks, which Swift's own pool does not. There is no task,
  /// so a cancellation does not reach a `body` that has begun.
  public static func blocking(body: @escaping @Sendable () throws -> Value) -> TaskOperation {
    TaskOperation(inputs: [], blockingBody: body)
  }

  init(inputs: [any TaskInput], blockingBody: @escaping @Sendable () throws -> Value) {
    self.inputs = inputs
    self.blockingBody = blockingBody
    isBlocking = true
    TaskThreads.reserve()
    super.init()
    for input in inputs { addDependency(input) }
  }

  deinit {
    // These can hold a dependency. Its edge must be the last to let go, or freeing a long chain
    // would recurse.
    inputs = []
    body = nil
    blockingBody = nil
    returned = nil
    thrown = nil
  }

  /// What the closure returned or threw, or nil if that is not known yet. It never blocks.
  ///
  /// It is a `CancellationError` from the moment an operation that has not started is cancelled.
  public var result: Result<Value, any Error>? {
    lock.withLock {
      if isForgone { return .failure(CancellationError()) }
      guard phase == .over else { return nil }
      return thrown.map { .failure($0) } ?? returned.map { .success($0) }
    }
  }

  /// Waits for ``result``, and returns its value or throws its error.
  ///
  /// If the waiting task is cancelled before there is a result, this throws `CancellationError`.
  /// The operation carries on, since others may be waiting for it.
  public var value: Value {
    get async throws {
      await untilFinished(or: { self.lock.withLock { self.isForgone } })
      guard let result else { throw CancellationError() }
      return try result.get()
    }
  }

  /// True unless the operation was made by `blocking`.
  public override var isAsynchronous: Bool { !isBlocking }

  /// The same as ``isAsynchronous``.
  public override var isConcurrent: Bool { !isBlocking }

  /// Starts the work, or finishes if the operation is cancelled or an input has failed.
  public override func start() {
    guard beginWork() else { return }
    if !skipIfAnInputFailed() {
      var isLaunched = false
      if isBlocking { runOnThisThread() } else { isLaunched = launchTask(in: currentQueue) }
      if isLaunched { return }
    }
    endWork()
  }

  /// Cancels the task, or makes the result a `CancellationError` if there is no task yet.
  public override func cancel() {
    super.cancel()
    launchLock.withLock { lock.withLock { task } }?.cancel()
    dropUnusedClosure()
  }

  /// Whether a cancellation came before the start. The caller holds `lock`.
  private var isForgone: Bool { phase == .notBegun && isCancelled }

  private func dropUnusedClosure() {
    let unused = lock.withLock {
      isForgone || phase == .over ? (takeInputs(), body.take(), blockingBody.take()) : nil
    }
    withExtendedLifetime(unused) {}
  }

  /// The caller holds `lock`.
  private func takeInputs() -> [any TaskInput] {
    defer { inputs = [] }
    return inputs
  }

  /// Needs no task, so a failure passes down a chain without changing threads at each link.
  private func skipIfAnInputFailed() -> Bool {
    guard let error = rootFailure(among: lock.withLock(takeInputs)) else { return false }
    lock.withLock {
      if isForgone { return }
      phase = .over
      thrown = error
    }
    report(.ended(.skipped))
    dropUnusedClosure()
    return true
  }

  private func runOnThisThread() {
    let mayRun = lock.withLock {
      if !isForgone { phase = .running }
      return phase == .running
    }
    guard mayRun else { return }
    do {
      returned = try blockingBody.take()?()
    } catch {
      thrown = error
      report(.ended(TraceOutcome(thrown: error)))
    }
    lock.withLock { phase = .over }
  }

  /// Returns false if a cancellation came first.
  private func launchTask(in queue: OperationQueue?) -> Bool {
    let priority = TaskPriority(effectiveQualityOfService(in: queue))
    queue?.expectDeclaredWaits()
    let slot = TaskSlot(
      in: queue.map(ObjectIdentifier.init), forNewTaskAtRawPriority: priority.rawValue)
    report(.created)
    return launchLock.withLock {
      let isLaunching = lock.withLock {
        if !isForgone { (phase, taskSlot) = (.running, slot) }
        return phase == .running
      }
      guard isLaunching else { return false }
      let launched =
        Simulated.current?.startTask(detached: true, priority: priority) {
          await self.runTask(in: slot)
        } ?? Task.detached(priority: priority) { await self.runTask(in: slot) }
      lock.withLock { if phase == .running { task = launched } }
      return true
    }
  }

  private func runTask(in slot: TaskSlot) async {
    slot.begin(for: self)
    report(.began)
    do {
      try await TaskSlot.$current.withValue(TaskSlot.List(innermost: slot)) { try await runBody() }
    } catch {
      thrown = error
      report(.ended(TraceOutcome(thrown: error)))
    }
    slot.giveUp()
    lock.withLock {
      phase = .over
      (task, taskSlot) = (nil, nil)
    }
    if let queue = currentQueue { InlineStart.finish(self, in: queue) } else { endWork() }
  }

  /// A function of its own, so that the closure is released before the operation finishes.
  private func runBody() async throws {
    guard let body else { throw CancellationError() }
    self.body = nil
    returned = try await body()
  }
}

extension TaskOperation: TaskBacked {
  package var slot: TaskSlot? { lock.withLock { taskSlot } }
}

/// Not nested in the generic class, where each use would look up its metadata.
private enum TaskPhase {
  /// A cancellation in this phase is final: the closure never runs.
  case notBegun
  case running
  case over
}
