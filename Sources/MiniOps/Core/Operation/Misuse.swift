import Foundation

/// The mistakes that stop the program, each with its fix.
///
/// They go through `fatalError`, since `preconditionFailure` loses its message in release builds.
enum Misuse {
  static func added(_ operation: Operation, _ reason: LifecycleState.AddingMistake) -> Never {
    let mistake =
      switch reason {
      case .alreadyFinished: "has already finished"
      case .alreadyExecuting: "is already executing"
      case .alreadyQueued: "is already in a queue"
      }
    trap(operation, "cannot be added: it \(mistake). An operation runs once; create a new one.")
  }

  static func startedTwice(_ operation: Operation) -> Never {
    trap(operation, "cannot start: it is already executing. Call start() once.")
  }

  static func startedWhileQueued(_ operation: Operation) -> Never {
    trap(operation, "cannot start: it is waiting in a queue. Let the queue start it.")
  }

  static func startedUnready(_ operation: Operation) -> Never {
    trap(
      operation,
      "cannot start: it is not ready. Wait for isReady, or add it to a queue, which waits for you.")
  }

  static func startedPastGate(_ operation: Operation) -> Never {
    trap(operation, "cannot start: only a queue can meet its requirements. Add it to one.")
  }

  static func addedBlockLate(to operation: Operation) -> Never {
    trap(operation, "has already started. Call addExecutionBlock before it is started or queued.")
  }

  static func negativeLimit(_ limit: Int, on queue: OperationQueue) -> Never {
    trap(
      queue,
      "cannot have a maxConcurrentOperationCount of \(limit). "
        + "Use 0 or more, or OperationQueue.defaultMaxConcurrentOperationCount.")
  }

  static func movedWhileBusy(_ queue: OperationQueue) -> Never {
    trap(
      queue,
      "cannot change its underlyingQueue while it has operations. "
        + "Set it first, or after waitUntilAllOperationsAreFinished().")
  }

  private static func trap(_ operation: Operation, _ complaint: String) -> Never {
    trap(operation, named: operation.name, complaint)
  }

  private static func trap(_ queue: OperationQueue, _ complaint: String) -> Never {
    trap(queue, named: queue.name, complaint)
  }

  private static func trap(_ culprit: NSObject, named name: String?, _ complaint: String) -> Never {
    let label =
      name.map { "\(type(of: culprit)) \"\($0.withVisibleControls)\"" } ?? culprit.description
    fatalError("MiniOps: \(label) \(complaint)")
  }
}
