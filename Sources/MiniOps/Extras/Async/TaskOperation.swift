import Foundation
import MiniOpsCore

/// An operation that runs an `async` closure in a task of its own and keeps the result.
///
/// It holds its slot in the queue until the closure returns, but no thread while it is suspended.
/// The task's priority follows the operation's quality of service, or else the queue's.
public final class TaskOperation<Value: Sendable>: Operation, @unchecked Sendable {
  // Sendable because `lock` guards every variable, except that `body` belongs to the task once
  // `hasTask` is set.
  private let lock = Lock()
  /// Held until the new task is stored, so that `cancel()` cannot miss a task that is running.
  /// Using `lock` for this would stall a short task as it ends. It is taken before `lock`.
  private let launchLock = Lock()
  private var hasTask = false
  private var body: (@Sendable () async throws -> Value)?
  private var task: Task<Void, Never>?
  private var outcome: Result<Value, any Error>?

  /// Creates an operation that runs `body` when it starts.
  public init(body: @escaping @Sendable () async throws -> Value) {
    self.body = body
    super.init()
  }

  deinit {
    // These can hold a dependency. Its edge must be the last to let go, or freeing a long chain
    // would recurse.
    body = nil
    outcome = nil
  }

  /// What the closure returned or threw, or nil if that is not known yet. It never blocks.
  ///
  /// It is a `CancellationError` from the moment an operation that has not started is cancelled.
  public var result: Result<Value, any Error>? {
    lock.withLock { isForgone ? .failure(CancellationError()) : outcome }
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

  /// Always true.
  public override var isAsynchronous: Bool { true }

  /// Always true.
  public override var isConcurrent: Bool { true }

  /// Starts the task, or finishes if the operation is cancelled.
  public override func start() {
    if enterMainPhase() && !launchTask() { leaveMainPhase() }
  }

  /// Cancels the task, or makes the result a `CancellationError` if there is no task yet.
  public override func cancel() {
    super.cancel()
    let (task, unusedBody) = launchLock.withLock {
      lock.withLock { (self.task, isForgone ? body.take() : nil) }
    }
    task?.cancel()
    withExtendedLifetime(unusedBody) {}
  }

  /// Whether the closure will never run. The caller holds `lock`.
  private var isForgone: Bool { !hasTask && isCancelled }

  /// Returns false if a cancellation came first.
  private func launchTask() -> Bool {
    let priority = TaskPriority(effectiveQualityOfService)
    return launchLock.withLock {
      lock.withLock { hasTask = !isCancelled }
      guard hasTask else { return false }
      let launched = Task.detached(priority: priority) { await self.runTask() }
      lock.withLock { if outcome == nil { task = launched } }
      return true
    }
  }

  private func runTask() async {
    let result: Result<Value, any Error>
    do {
      result = .success(try await SlotHolder.$current.withValue(self, operation: runBody))
    } catch {
      result = .failure(error)
    }
    lock.withLock {
      outcome = result
      task = nil
    }
    leaveMainPhaseWithoutWorker()
  }

  /// A function of its own, so that the closure is released before the operation finishes.
  private func runBody() async throws -> Value {
    guard let body = body.take() else { throw CancellationError() }
    return try await body()
  }
}

extension TaskPriority {
  fileprivate init(_ quality: QualityOfService) {
    switch quality {
    case .userInteractive, .userInitiated: self = .high
    case .utility: self = .utility
    case .background: self = .background
    default: self = .medium
    }
  }
}
