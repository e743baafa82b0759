import MiniOps
import TestSupport
import Testing

@testable import MiniOpsCore

/// A slow `cancel()` may end the hold of `cancelAllOperations()` only if that is what stalls the queue.
struct SweepTests {
  private let driver = HandDrivenQueue()

  /// Asks from inside a first operation, during a hold on the second.
  private func isStalled(limit: Int, _ arrange: (Operation, Operation) -> Void = { _, _ in })
    -> Bool
  {
    let (queue, second, answer) = (driver.queue, Operation(), Locked<Bool?>(nil))
    let first = BlockOperation {
      queue.beginHoldingBackUncancelled()
      answer.value = queue.update { $0.isStalledByCancelAll }
      queue.endHoldingBackUncancelled()
    }
    arrange(first, second)
    queue.maxConcurrentOperationCount = limit
    queue.addOperations([first, second], waitUntilFinished: false)
    driver.work()
    #expect(answer.value != nil && second.isFinished)
    return answer.value == true
  }

  @Test(arguments: [-1, 2]) func workThatCouldStartStalls(limit: Int) {
    #expect(isStalled(limit: limit))
  }

  @Test func theNextStepOfASerialQueueDoesNot() { #expect(!isStalled(limit: 1)) }

  @Test(arguments: [-1, 2]) func theNextStepOfAChainDoesNot(limit: Int) {
    #expect(!isStalled(limit: limit) { $1.addDependency($0) })
  }

  @Test(arguments: [-1, 2]) func cancelledWorkThatNeedsOnlyAThreadDoesNot(limit: Int) {
    #expect(!isStalled(limit: limit) { $1.cancel() })
  }
}
