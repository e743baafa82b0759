@testable import MiniOpsCore

/// Runs a queue's operations one at a time, on the caller's thread.
///
/// The workers that the queue sends for never come. So one always counts as looking, which keeps the
/// submission buffer open and the queue steady.
final class HandDrivenQueue {
  let queue: OperationQueue
  private let executor = ManualExecutor()

  init(_ queue: OperationQueue = OperationQueue()) {
    self.queue = queue
    queue.setExecutor(executor)
  }

  deinit {
    executor.hands = []
  }

  /// Does up to `count` pieces of work as one worker, and returns how many took the steady path.
  @discardableResult
  func work(count: Int = .max, steadily: Bool = true, between: () -> Void = {}) -> Int {
    var worker = Worker(queue: queue, state: queue.update { $0.makeWorker(as: .requested) })
    var reused = ReusedOperation()
    var steadyCount = 0
    for _ in 0..<count {
      if steadily && worker.stepIfSteady(on: .current, reusing: &reused, onlyIfAlone: false) {
        steadyCount += 1
      } else if !worker.step(.work, on: .current) {
        return steadyCount
      }
      between()
    }
    _ = worker.step(.leave, on: .current)
    return steadyCount
  }
}
