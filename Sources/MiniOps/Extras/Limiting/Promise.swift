import MiniOpsCore

/// Hands one task a result from whichever thread has one first.
///
/// Sendable because `lock` guards every variable.
package final class Promise<Value: Sendable>: @unchecked Sendable {
  private let lock = Lock()
  private var isResolved = false
  private var result: Result<Value, any Error>?
  private let signal = Signal()

  package init() {}

  /// Calls after the first do nothing.
  package func resolve(_ result: Result<Value, any Error>) {
    lock.withLock { if !isResolved { (self.result, isResolved) = (result, true) } }
    signal.raise()
    withExtendedLifetime(result) {}
  }

  /// Waits for the result and takes it. Cancelling the task resolves it as a `CancellationError`.
  ///
  /// A diagnosis is told of `target`, if nothing else can resolve the promise.
  package func value(
    awaiting target: DeclaredWait.Target? = nil, isolation: isolated (any Actor)? = #isolation
  ) async throws -> Value {
    await signal.wait(for: target, isolation: isolation) { resolve(.failure(CancellationError())) }
    guard let result = lock.withLock({ result.take() }) else {
      fatalError("MiniOps: A promise was awaited twice.")
    }
    return try result.get()
  }
}
