import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct LifecycleTests {
  @Test(arguments: [false, true])
  func baseStartAsksTheOverridableIsCancelled(inAQueue: Bool) throws {
    final class Expired: BlockOperation, @unchecked Sendable {
      override var isCancelled: Bool { true }
    }
    let ran = Gate()
    let operation = Expired { ran.open() }
    if inAQueue { try runSerially { $0.add(operation) } } else { operation.start() }
    #expect(operation.isFinished && !ran.isOpen)
  }

  @Test func completionBlockIsNilOnceItBegins() throws {
    let (operation, log) = (Operation(), EventLog())
    operation.completionBlock = { log.record("nil: \(operation.completionBlock == nil)") }
    operation.start()
    try log.wait(for: "nil: true")
  }

  @Test func completionThatCapturesItsOperationDoesNotLeak() throws {
    func run() -> Weak<Operation> {
      let operation = Operation()
      operation.completionBlock = { _ = operation }
      OperationQueue().add(operation)
      return Weak(operation)
    }
    try run().waitUntilFreed()
  }

  enum Wait: CaseIterable { case forAll, forBatch, forOperation }

  @Test(arguments: Wait.allCases, [-1, 1])
  func operationsHaveLeftTheQueueWhenAWaitReturns(wait: Wait, limit: Int) throws {
    let (queue, underlying) = (OperationQueue.make(limit: limit), DispatchQueue(label: "other"))
    let stragglers = try withDeadline {
      (0..<200).count { round in
        let operation = Operation()
        queue.addOperations([operation], waitUntilFinished: wait == .forBatch)
        if wait == .forAll { queue.waitUntilAllOperationsAreFinished() }
        if wait == .forOperation { operation.waitUntilFinished() }
        guard queue.operationCount == 0, queue.operations.isEmpty else { return true }
        queue.underlyingQueue = round.isMultiple(of: 2) ? underlying : nil
        return false
      }
    }
    #expect(stragglers == 0)
  }

  @Test func waitEnteredAfterIsFinishedTurnsTrueAlsoFindsTheOperationGone() throws {
    let queue = OperationQueue()
    let stragglers = try withDeadline {
      (0..<200).count { _ in
        let operation = Operation()
        queue.add(operation)
        let patience = ContinuousClock.now + .microseconds(200)
        while !operation.isFinished, ContinuousClock.now < patience {}
        operation.waitUntilFinished()
        return queue.operationCount != 0
      }
    }
    #expect(stragglers == 0)
  }

  @Test func aWaitForAllOutlastsAGetterThatTurnsTrueBeforeItsNotification() throws {
    let parked = try ParkedOperation()
    let (queue, operation) = (parked.queue, parked.operation)
    operation.reportsFinished.value = true
    let waiter = Background {
      queue.waitUntilAllOperationsAreFinished()
      return queue.operationCount
    }
    #expect(waiter.staysBlocked())
    operation.finish()
    #expect(try waiter.join() == 0)
  }

  @Test func aBatchWaitThatBelievesAGetterLeavesTheOperationGone() throws {
    let underlying = DispatchQueue(label: "underlying")
    let queue = OperationQueue.make(on: underlying)
    let (silent, last) = (HeldOperation(), HeldOperation())
    let waiter = Background {
      queue.addOperations([silent, last], waitUntilFinished: true)
      return queue.operationCount
    }
    for operation in [silent, last] { try operation.started.wait() }
    underlying.sync {}
    // The wait begins with the last, so it comes to the other only after this.
    silent.reportsFinished.value = true
    last.finish()
    #expect(try waiter.join() == 0)
  }

  @Test func completionSetWhileTheFinishIsUnderWayDoesNotReplaceTheOneThatIsDue() throws {
    let (queue, operation) = (OperationQueue(), Operation())
    let (due, late) = (operation.countCompletions(), Locked(0))
    let dependent = ReadinessOperation(answering: nil)
    dependent.addDependency(operation)
    queue.addOperation(dependent)
    dependent.duringNextAsk.value = { operation.completionBlock = { late.increment() } }
    operation.start()
    try due.expectExactlyOne()
    #expect(late.value == 0)
  }
}
