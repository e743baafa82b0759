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

  @Test(arguments: [-1, 1]) func aDroppedBarrierDoesNotStartOnceAnotherCallEndsTheHold(limit: Int) {
    let (queue, runs) = (driver.queue, Locked(0))
    queue.maxConcurrentOperationCount = limit
    queue.addBarrierBlock { runs.increment() }
    let dropped = queue.update { scheduler in
      scheduler.beginCancelAll().filter { scheduler.dropBarrier($0) }.map(\.strong)
    }
    queue.update { $0.releaseUncancelled() }
    driver.work()
    #expect(dropped.count == 1 && runs.value == 0)

    for barrier in dropped { barrier.carryOutFinish() }
    queue.update { $0.endCancelAll() }
    queue.addOperation { runs.increment() }
    driver.work()
    #expect(runs.value == 1)
  }
}
