import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct WaitingTests {
  @Test func aBatchWaitDoesNotDropAnOperationThatSaysFinishedUntilItStarts() throws {
    /// Sendable because it adds only a constant.
    final class IdleMeansFinished: Operation, @unchecked Sendable {
      let started = Gate()
      override var isFinished: Bool { true }
      override func start() { started.open() }
    }
    let (underlying, operation) = (DispatchQueue(label: "underlying"), IdleMeansFinished())
    let queue = OperationQueue.make(on: underlying)
    underlying.suspend()
    let waiter = Background { queue.addOperations([operation], waitUntilFinished: true) }
    #expect(operation.started.staysClosed())
    underlying.resume()
    try operation.started.wait()
    try waiter.join()
  }

  @Test func aBatchWaitEndsWithAnOverrideThatWaitsInPlaceOfNotifying() throws {
    /// Sendable because it adds only constants.
    final class Joined: Operation, @unchecked Sendable {
      let (started, ended) = (Gate(), Gate())
      override var isFinished: Bool { ended.isOpen }
      override func start() { started.open() }
      override func waitUntilFinished() { ended.pass() }
    }
    let (queue, operation) = (OperationQueue(), Joined())
    let waiter = Background { queue.addOperations([operation], waitUntilFinished: true) }
    try operation.started.wait()
    #expect(waiter.staysBlocked())
    operation.ended.open()
    try waiter.join()
  }

  @Test func aBatchWaitEndsThoughSilentWorkEndsJustAfterItsWorkerHasAsked() throws {
    /// Sendable because it adds only constants.
    final class Joined: Operation, @unchecked Sendable {
      let (ended, waitIsOver, isWorkerAboutToAsk) = (Gate(), Gate(), Locked(false))
      override var isFinished: Bool {
        guard isWorkerAboutToAsk.value else { return ended.isOpen }
        isWorkerAboutToAsk.value = false
        ended.open()
        waitIsOver.pass()
        return false
      }
      override func start() { isWorkerAboutToAsk.value = true }
      override func waitUntilFinished() { ended.pass() }
    }
    let (queue, operation) = (OperationQueue(), Joined())
    defer { operation.waitIsOver.open() }
    try Background { queue.addOperations([operation], waitUntilFinished: true) }.join()
  }

  @Test func everyWaiterWakesWhenTheOperationFinishes() throws {
    let parked = try ParkedOperation()
    let (queue, operation) = (parked.queue, parked.operation)
    let waiters = (0..<6).map { index in
      Background {
        index < 3 ? operation.waitUntilFinished() : queue.waitUntilAllOperationsAreFinished()
        return operation.isFinished
      }
    }
    #expect(waiters[0].staysBlocked() && waiters[5].staysBlocked())
    operation.finish()
    for waiter in waiters { #expect(try waiter.join()) }
  }

  @Test func waitMayBeginBeforeTheOperationIsInAnyQueue() throws {
    let operation = Operation()
    let waiter = Background { operation.waitUntilFinished() }
    #expect(waiter.staysBlocked())
    operation.start()
    try waiter.join()
  }

  @Test func waitReturnsIfTheGetterIsAlreadyTrue() throws {
    let parked = try ParkedOperation()
    parked.operation.reportsFinished.value = true
    try parked.operation.join()
    #expect(parked.queue.operationCount == 1)
    parked.operation.finish()
  }

  @Test func waitsOnNothingReturnEvenWhileSuspended() throws {
    let queue = OperationQueue.make(suspended: true)
    try queue.drain()
    try withDeadline { queue.addOperations([], waitUntilFinished: true) }
    #expect(queue.operationCount == 0)
  }

  @Test func waitForAllIncludesWorkAddedMeanwhile() throws {
    let (queue, first, second) = (OperationQueue(), HeldOperation(), HeldOperation())
    queue.add(first)
    try first.started.wait()
    let waiter = Background { queue.waitUntilAllOperationsAreFinished() }
    #expect(waiter.staysBlocked())
    queue.add(second)
    try second.started.wait()
    first.finish()
    #expect(waiter.staysBlocked())
    second.finish()
    try waiter.join()
  }

  @Test func waitForAllOutlastsASuspension() throws {
    let queue = OperationQueue.make(suspended: true)
    queue.add(Operation())
    let waiter = Background { queue.waitUntilAllOperationsAreFinished() }
    #expect(waiter.staysBlocked())
    queue.isSuspended = false
    try waiter.join()
  }

  @Test func batchWaitCoversItsOwnOperationsAndNoOthers() throws {
    let queue = OperationQueue()
    let stranger = try HeldOperation.executing(in: queue)
    let (slow, quick) = (HeldOperation(), Operation())
    let waiter = Background { queue.addOperations([slow, quick], waitUntilFinished: true) }
    try slow.started.wait()
    try quick.join()
    #expect(waiter.staysBlocked())
    slow.finish()
    try waiter.join()
    stranger.finish()
  }

  @Test func operationMayWaitForWorkThatItAdds() throws {
    let (queue, log) = (OperationQueue.make(limit: 2), EventLog())
    queue.addOperation {
      queue.addOperations([log.operation("inner")], waitUntilFinished: true)
      log.record("outer")
    }
    try queue.drain()
    #expect(log.events == ["inner", "outer"])
  }

  @Test func readinessOverrideMayWaitForADependencyThatWasStartedByHand() throws {
    let (queue, dependency) = (OperationQueue(), Operation())
    let dependent = ReadinessOperation(answering: nil)
    dependent.addDependency(dependency)
    queue.addOperation(dependent)
    dependent.duringNextAsk.value = { if dependency.isFinished { dependency.waitUntilFinished() } }
    try withDeadline { dependency.start() }
    try dependent.ran.wait()
  }

  @Test func waitDoesNotFinishAnOperationThatHasYetToNotify() throws {
    final class Lingering: Operation, @unchecked Sendable {
      let isDone = Locked(false)
      override var isFinished: Bool { isDone.value }
    }
    let underlying = DispatchQueue(label: "lingering")
    let (queue, operation) = (OperationQueue.make(limit: 1, on: underlying), Lingering())
    let dependent = Operation()
    dependent.addDependency(operation)
    queue.addOperation(operation)
    underlying.sync {}

    operation.isDone.value = true
    try operation.join()
    #expect(!dependent.isReady)
    operation.notifying("isFinished")
    #expect(dependent.isReady)
  }
}
