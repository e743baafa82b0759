import Foundation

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
  /// Its latest wait, which may be over.
  let wait: DeclaredWait?
  private let state: LifecycleState

  package var wasAdded: Bool { state.isAdded }
  package var hasStarted: Bool { state.hasStarted }
  /// Whether the queue's call of `start()` has returned. Only a notification can finish it now.
  package var hasLeftStart: Bool { state.hasLeftWorker }
  package var hasFinished: Bool { state.phase >= .finishing }

  /// Takes the operation's lock, and runs no user code.
  package init(of operation: Operation) {
    dependencies = operation.linkedDependencies.map {
      Dependency(operation: $0, isUnfinished: !$0.hasFinishedForGood)
    }
    wait = operation.declaredWait
    state = operation.lifecycle.current
  }
}

// Single facts, none of which calls an override.
extension Operation {
  /// Whether MiniOps has seen `isFinished` true.
  package final var hasFinishedForGood: Bool { lifecycle.current.phase >= .finishing }

  /// Its latest, which may be over. Those of its task are in its ``TaskSlot``.
  final var declaredWait: DeclaredWait? { operationLock.withLock { coldStorage?.rare?.wait } }

  /// Whether it has been neither added nor started, and has not finished.
  final var isUntouched: Bool {
    let state = lifecycle.current
    return !state.isAdded && !state.hasStarted && state.phase < .finishing
  }

  /// What is known of an operation's past.
  package struct History {
    package let hasStarted: Bool
    package let hasExecuted: Bool
    package let wasCancelled: Bool
  }

  package final var history: History {
    let state = lifecycle.current
    return History(
      hasStarted: state.hasStarted, hasExecuted: state.hasExecuted, wasCancelled: state.isCancelled)
  }

  /// The operation's own quality of service, or else that of `queue`.
  package final func effectiveQualityOfService(in queue: OperationQueue?) -> QualityOfService {
    qos(in: queue).qualityOfService
  }

  /// Whether the operation's queue is holding it back on the word of an `isReady` override.
  package final var isVetoedInQueue: Bool {
    guard let queue = currentQueue else { return false }
    return queue.schedulerLock.withLock { schedulingRecord.isBlocked(.vetoed) }
  }
}
