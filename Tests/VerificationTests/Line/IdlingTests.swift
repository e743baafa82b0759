import MiniOps
import TestSupport
import Testing

@testable import MiniOpsCore

/// When a queue keeps a worker that has nothing to do, in made-up time.
struct IdlingTests {
  private let driver = HandDrivenQueue()
  private var queue: OperationQueue { driver.queue }

  /// Has the first worker run `count` operations, and returns whether it then spins.
  private func spins(after count: Int) -> Bool {
    queue.addOperations((0..<count).map { _ in Operation() }, waitUntilFinished: false)
    var worker = driver.requestedWorkers[0]
    while case .start(let operation) = worker.nextAssignment(WorkerOptions(maySpin: true)) {
      _ = worker.perform(.start(operation), on: .current)
    }
    return worker.state.role == .spinning
  }

  /// The second worker was sent for when the first took its first operation, and comes after the last.
  @Test(arguments: [(1, 10, false), (2, 10, true), (2, 30, false), (3, 30, true)])
  func aSpareWorkerNapsOnlyIfStartsCameCloseTogether(starts: Int, microseconds: Int, naps: Bool) {
    #expect(spins(after: 1 + starts))
    var second = driver.requestedWorkers[1]
    _ = second.nextAssignment(WorkerOptions(timeSinceRateCheck: .microseconds(microseconds)))
    #expect((second.state.role == .napping) == naps)
  }

  @Test(arguments: [false, true])
  func aSpinnerLeavesTheBlockOfAQuickCallbackToAnotherWorker(isQuick: Bool) {
    let (operation, options, completed) = (Operation(), WorkerOptions(maySpin: true), Gate())
    operation.completionBlock = { completed.open() }
    queue.addOperation(operation)
    var worker = driver.requestedWorkers[0]
    let start = worker.nextAssignment(options)
    _ = worker.nextAssignment(options)
    #expect(worker.state.role == .spinning)
    // It finishes while the worker spins, as it would in a callback.
    if case .start = start { operation.startByQueue() }
    queue.update { $0.workers.noteCallback(isQuick: isQuick) }
    #expect(worker.perform(worker.nextAssignment(options), on: .current) == !isQuick)
    #expect(completed.isOpen == !isQuick)
    #expect(driver.requestedWorkers.count == (isQuick ? 2 : 1))
    driver.work()
    #expect(completed.isOpen)
  }

  /// It would take the next operation before the thread that is borrowed from Dispatch could.
  @Test(arguments: [(63, true, false), (64, true, true), (1, false, true)])
  func noWorkerSpinsSoonAfterAQuickCallback(starts: Int, isQuick: Bool, expected: Bool) {
    queue.update { $0.workers.noteCallback(isQuick: true) }
    queue.update { $0.workers.noteCallback(isQuick: isQuick) }
    #expect(spins(after: starts) == expected)
  }
}
