@testable import MiniOpsCore

/// Runs a queue's operations one at a time, on the caller's thread.
///
/// The workers that the queue sends for do not come by themselves. So one always counts as looking,
/// which keeps the inbox open.
final class HandDrivenQueue {
  let queue: OperationQueue
  private let executor = ManualExecutor()

  /// The workers that the queue has sent for, in that order.
  var requestedWorkers: [Worker] { executor.hands.map(\.worker) }

  init(_ queue: OperationQueue = OperationQueue()) {
    self.queue = queue
    queue.setExecutor(executor)
  }

  deinit {
    executor.hands = []
  }

  /// Does up to `count` pieces of work as one worker, and returns how many were bare closures.
  @discardableResult
  func work(count: Int = .max, options: WorkerOptions = WorkerOptions(), between: () -> Void = {})
    -> Int
  {
    var worker = queue.update(catchingUpOn: .nothing) { scheduler in
      var worker = Worker(scheduler.request(as: .busy))
      scheduler.workers.give(&worker.state, .busy)
      return worker
    }
    worker.state.qualities = .all
    var closureCount = 0
    for _ in 0..<count {
      let assignment = worker.nextAssignment(options)
      if case .run = assignment { closureCount += 1 }
      guard worker.perform(assignment, on: .current) else { return closureCount }
      between()
    }
    worker.leave(on: .current)
    return closureCount
  }
}
