import MiniOps
import TestSupport
import Testing

@testable import MiniOpsCore

/// A freed slot is only left free for the next in rank, which must not show.
struct FreedSlotTests {
  private let driver = HandDrivenQueue()
  private let log = EventLog()

  /// Runs the first of three operations on a serial queue, then `change`, and then all that can start.
  private func order(
    at priority: Operation.QueuePriority = .normal,
    after change: (OperationQueue, [Operation]) -> Void
  ) -> [String] {
    let operations = ["a", "b", "c"].map { [log] name in BlockOperation { log.record(name) } }
    for operation in operations { operation.queuePriority = priority }
    driver.queue.maxConcurrentOperationCount = 1
    driver.queue.addOperations(operations, waitUntilFinished: false)
    driver.work(count: 1) { change(driver.queue, operations) }
    driver.work()
    let order = log.events
    (driver.queue.isSuspended, driver.queue.maxConcurrentOperationCount) = (false, 1)
    driver.work()
    return order
  }

  @Test func aHigherPriorityDoesNotTakeIt() {
    #expect(order { $1[2].queuePriority = .veryHigh } == ["a", "b", "c"])
  }

  @Test func aNewClosureDoesNotTakeItFromALowPriority() {
    let order = order(at: .low) { [log] queue, _ in queue.addOperation { log.record("new") } }
    #expect(order == ["a", "b", "new", "c"])
  }

  @Test func suspendingDoesNotTakeItAway() {
    #expect(order { queue, _ in queue.isSuspended = true } == ["a", "b"])
  }

  @Test func aLowerLimitDoesNotTakeItAway() {
    #expect(order { queue, _ in queue.maxConcurrentOperationCount = 0 } == ["a", "b"])
  }
}
