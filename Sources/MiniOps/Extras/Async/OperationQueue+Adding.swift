import MiniOpsCore
import Synchronization

/// The callers of one queue's `addWhenRoom`. One at a time looks for room and adds.
private final class Producers: Sendable {
  let line = WaitingLine(permits: 1)
  /// The backlog of the first in line, while that finds no room.
  let refusedBacklog = Synchronization.Atomic<Int>(.max)
}

extension OperationQueue {
  private static let producers = KeyTable<ObjectIdentifier, Producers>()

  /// Adds `operation` and suspends until it has finished. Cancelling the task cancels it.
  ///
  /// A cancelled task still waits for an operation that has started, so that the work never
  /// outlasts the call. It does not wait for one that has not.
  ///
  /// - Throws: `CancellationError` if the operation was cancelled, by this task or by anyone. For a
  ///   `TaskOperation`'s own error, use ``addAndAwaitValue(_:isolation:)``.
  public final func addAndAwait(
    _ operation: Operation, isolation: isolated (any Actor)? = #isolation
  ) async throws {
    // Cancelled first, it cannot slip into `main()`. Some subclasses finish in `cancel()`.
    let wasCancelled = Task.isCancelled
    if wasCancelled { operation.cancel() }
    if !(wasCancelled && operation.isFinished) { addOperation(operation) }

    // A caller on an actor calls `cancel()` there, as an override may rely on that.
    let cancelsFromOutside = !wasCancelled && isolation == nil
    let canceller = Canceller { if !operation.needsNoWait() { operation.cancel() } }
    await withTaskCancellationHandler {
      await operation.untilFinished()
    } onCancel: {
      if cancelsFromOutside { canceller.begin() }
    }
    // The operation may finish inside `cancel()`, before it counts as cancelled.
    if cancelsFromOutside && Task.isCancelled { await canceller.finish() }
    if Task.isCancelled && !operation.needsNoWait() {
      if !wasCancelled && !canceller.hasBegun { operation.cancel() }
      guard operation.history.hasStarted else { throw CancellationError() }
      if !operation.needsNoWait() { await operation.untilFinishedDespiteCancellation() }
    }
    if operation.isCancelled { try await Simulated.throwCancellation() }
  }

  /// Does what ``addAndAwait(_:isolation:)`` does, and returns the operation's value.
  ///
  /// - Throws: The operation's error, or else `CancellationError` if it was cancelled.
  public final func addAndAwaitValue<Value>(
    _ operation: TaskOperation<Value>, isolation: isolated (any Actor)? = #isolation
  ) async throws -> Value {
    do {
      try await addAndAwait(operation, isolation: isolation)
    } catch {
      throw operation.failureAsInput ?? error
    }
    return try await operation.value
  }

  /// Suspends until the queue has fewer than `backlog` operations, and then adds `operation`.
  ///
  /// Callers are served in order, and together never take `operationCount` past their `backlog`.
  /// Operations that are added in other ways count, but are not held back. It traps if `backlog` is
  /// less than 1.
  ///
  /// - Throws: `CancellationError` as soon as the task is cancelled or the queue is closed, having
  ///   added nothing. If the queue closes during the add, `operation` is cancelled as well.
  public final func addWhenRoom(
    _ operation: Operation, backlog: Int, isolation: isolated (any Actor)? = #isolation
  ) async throws {
    requireArgument("backlog", backlog, of: "addWhenRoom", backlog > 0, use: "1 or more")
    let (entry, _) = Self.producers.join(ObjectIdentifier(self)) { Producers() }
    defer { Self.producers.leave(entry) }
    let producers = entry.value
    // Until it is added, a diagnosis would take the operation for one that was forgotten.
    var operationsWait: DeclaredWait?
    defer { operationsWait?.end() }
    try await producers.line.pass(isolation: isolation) {
      let room = DeclaredWait.Target.room(in: self, backlog: backlog) {
        producers.refusedBacklog.load(ordering: .relaxed)
      }
      if operationsWait == nil { operationsWait = .of(operation, for: room) }
      return room
    } attempt: { retry in
      let endRefusal: @Sendable () -> Void = {
        producers.refusedBacklog.store(.max, ordering: .relaxed)
      }
      let watcher = Watcher { _ in
        endRefusal()
        retry()
      }
      producers.refusedBacklog.store(backlog, ordering: .relaxed)
      if attachRoomWatcher(watcher, backlog: backlog) {
        return .refused {
          endRefusal()
          self.detachRoomWatcher(watcher)
        }
      }
      endRefusal()
      if isClosedToNewOperations { throw CancellationError() }
      addOperation(operation)
      if operation.history.wasCancelled && isClosedToNewOperations { throw CancellationError() }
      return .passed
    }
  }
}
