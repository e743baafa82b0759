/// A copy of what one operation knows of itself, as opposed to what its overrides would say.
///
/// It retains other operations, so it must not be dropped while a lock is held.
package struct OperationSnapshot {
  package struct Dependency {
    package let operation: Operation
    package let isUnfinished: Bool
  }

  /// In the order added.
  package let dependencies: [Dependency]
  /// What the operation's own code is blocked on.
  package let awaited: Awaited?
  private let status: Status

  package var wasAdded: Bool { status.contains(.queued) }
  package var hasStarted: Bool {
    !status.isDisjoint(with: [.launched, .begun, .reportedExecuting])
  }
  /// Whether the queue's call of `start()` has returned. Only a notification can finish it now.
  package var hasLeftStart: Bool { status.contains(.workerLeft) }
  package var hasFinished: Bool { status.contains(.finished) }

  /// Takes the operation's two locks in turn, and runs no user code.
  package init(of operation: Operation) {
    // An edge's own `isUnmet` would need the lock of its other end as well.
    dependencies = operation.linkedDependencies.map {
      Dependency(operation: $0, isUnfinished: !$0.hasFinishedForGood)
    }
    awaited = operation.stateLock.withLock { operation.annex?.awaited }
    status = operation.lifeStatus.value
  }
}

// Single facts, none of which calls an override.
extension Operation {
  /// Whether MiniOps has seen `isFinished` true.
  package final var hasFinishedForGood: Bool { lifeStatus.value.contains(.finished) }

  /// What the base `name` returns.
  package final var nameAsStored: String? { stateLock.withLock { annex?.name } }

  /// Whether the operation's queue is holding it back on the word of an `isReady` override.
  package final var isVetoedInQueue: Bool {
    guard let queue = currentQueue else { return false }
    return queue.schedulerLock.withLock { seat.stage == .vetoed }
  }
}
