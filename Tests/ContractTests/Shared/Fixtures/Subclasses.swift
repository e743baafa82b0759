import Foundation
import TestSupport
import Testing

// Every test subclass restates `@unchecked Sendable`, as Swift requires. Unless one says otherwise,
// all its mutable state is in `Locked` boxes.

/// Executes, without a thread, from `start()` until the test calls `finish()`.
///
/// Foundation adds threads slowly, so tests occupy a slot with this and not with a blocked closure.
class HeldOperation: Operation, @unchecked Sendable {
  let started = Gate()
  /// What `isFinished` answers. Setting it sends no notification.
  let reportsFinished = Locked(false)

  /// A new operation that `queue` has started.
  static func executing(
    in queue: OperationQueue, sourceLocation: SourceLocation = #_sourceLocation
  ) throws -> HeldOperation {
    let operation = HeldOperation()
    queue.addOperation(operation)
    try operation.started.wait(sourceLocation: sourceLocation)
    return operation
  }

  override var isExecuting: Bool { started.isOpen && !reportsFinished.value }
  override var isFinished: Bool { reportsFinished.value }
  override func start() { started.open() }

  func finish() { notifying("isFinished") { reportsFinished.value = true } }
}

/// A held operation whose `start()` is known to have returned, on a serial queue of its own.
struct ParkedOperation {
  let queue: OperationQueue
  let operation: HeldOperation

  init(sourceLocation: SourceLocation = #_sourceLocation) throws {
    let underlying = DispatchQueue(label: "parked")
    queue = .make(limit: 1, on: underlying)
    operation = try .executing(in: queue, sourceLocation: sourceLocation)
    underlying.sync {}
  }
}

/// Answers `isReady` as the test dictates.
final class ReadinessOperation: Operation, @unchecked Sendable {
  /// Nil defers to `super`. Setting it sends no notification.
  let answer: Locked<Bool?>
  let timesAsked = Locked(0)
  /// Runs once, after the getter has chosen its next answer and before it returns it.
  let duringNextAsk = Locked<(@Sendable () -> Void)?>(nil)
  let ran = Gate()

  init(answering answer: Bool?) { self.answer = Locked(answer) }

  override var isReady: Bool {
    timesAsked.increment()
    let result = answer.value ?? super.isReady
    duringNextAsk.exchange(nil)?()
    return result
  }

  override func main() { ran.open() }

  func announce(ready: Bool) { notifying("isReady") { answer.value = ready } }
}

/// Records each call of `start()`, `main()` and `cancel()`.
final class TracedOperation: Operation, @unchecked Sendable {
  let calls = EventLog()

  override func start() {
    calls.record("start")
    super.start()
  }

  override func main() { calls.record("main") }

  override func cancel() {
    calls.record("cancel")
    super.cancel()
  }
}

/// Runs a closure that is given the operation, which a `BlockOperation` could only capture.
final class SelfAwareOperation: Operation, @unchecked Sendable {
  private let body: @Sendable (Operation) -> Void

  init(_ body: @escaping @Sendable (Operation) -> Void) { self.body = body }

  override func main() { body(self) }
}

/// Blocks its thread in `main()` until the test opens `release`.
final class BlockedOperation: Operation, @unchecked Sendable {
  let started = Gate()
  let release = Gate()

  override func main() {
    started.open()
    release.pass()
  }
}
