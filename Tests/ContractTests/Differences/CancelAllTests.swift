import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct CancelAllTests {
  /// Runs a closure after `super.cancel()`.
  final class Reacting: Operation, @unchecked Sendable {
    private let reaction: @Sendable (Operation) -> Void

    init(_ reaction: @escaping @Sendable (Operation) -> Void) { self.reaction = reaction }

    override func cancel() {
      super.cancel()
      reaction(self)
    }
  }

  let log = EventLog()

  @Test(arguments: [-1, 1])
  func noLaterStepRunsBecauseAnEarlierOneWasCancelledFirst(limit: Int) throws {
    let queue = OperationQueue.make(limit: limit)
    let first = Reacting {
      $0.waitUntilFinished()
      log.recordWhetherQuiet()
    }
    first.addDependency(Operation())
    queue.add(first, log.operation("second", after: [first]))
    try withDeadline { queue.cancelAllOperations() }
    try queue.drain()
    #expect(log.events == ["quiet"])
  }

  @Test func slotFreedDuringTheCancelAllGoesToNothingUncancelled() throws {
    final class FinishesWhenCancelled: HeldOperation, @unchecked Sendable {
      override func cancel() { finish() }
    }
    let (queue, occupant) = (OperationQueue.make(limit: 1), FinishesWhenCancelled())
    let pause = Reacting { _ in log.recordWhetherQuiet() }
    queue.add(occupant, pause, log.operation("last"))
    try occupant.started.wait()
    try withDeadline { queue.cancelAllOperations() }
    try queue.drain()
    #expect(log.events == ["quiet"])
  }

  @Test func operationWithASlotDoesNotStartUncancelledDuringTheCancelAll() throws {
    let (stalled, key) = (StalledQueue(), Operation())
    let first = Reacting {
      stalled.release.open()
      $0.waitUntilFinished()
    }
    first.addDependency(key)
    stalled.queue.add(first, log.operation("had the slot"))
    try withDeadline { stalled.queue.cancelAllOperations() }
    try stalled.queue.drain()
    #expect(log.events.isEmpty)
  }

  @Test(arguments: [-1, 1])
  func everyCancelOverrideMayWaitForItsOwnOperation(limit: Int) throws {
    let (queue, key) = (OperationQueue.make(limit: limit), Operation())
    for index in 0..<5 {
      let operation = Reacting {
        $0.waitUntilFinished()
        log.record("\(index)")
      }
      operation.addDependency(key)
      queue.add(operation)
      queue.addBarrierBlock { log.record("barrier") }
    }
    try withDeadline { queue.cancelAllOperations() }
    #expect(log.events == ["0", "1", "2", "3", "4"] && queue.operationCount == 0)
  }

  @Test func aLowPriorityCancelOverrideMayWaitAheadOfClosures() throws {
    let (queue, holder) = (OperationQueue.make(limit: 1), HeldOperation())
    queue.add(holder)
    try holder.started.wait()
    let operation = Reacting {
      holder.finish()
      $0.waitUntilFinished()
    }
    operation.queuePriority = .low
    queue.add(operation)
    for _ in 0..<3 { queue.addOperation { log.record("ran") } }
    try withDeadline { queue.cancelAllOperations() }
    try queue.drain()
    #expect(log.events.isEmpty)
  }

  @Test func cancelOverrideMayWaitForItsRunningMain() throws {
    final class Stoppable: Operation, @unchecked Sendable {
      let (started, stop) = (Gate(), Gate())
      override func main() {
        started.open()
        stop.pass()
      }
      override func cancel() {
        super.cancel()
        stop.open()
        waitUntilFinished()
      }
    }
    let (queue, running) = (OperationQueue.make(limit: 1), Stoppable())
    queue.add(running, Stoppable(), log.operation("last"))
    try running.started.wait()
    try withDeadline { queue.cancelAllOperations() }
    #expect(running.isFinished)
    try queue.drain()
    #expect(log.events.isEmpty)
  }

  @Test(arguments: [false, true])
  func workAddedDuringTheCancelAllRunsAfterIt(afterANestedCancelAll: Bool) throws {
    let (queue, calls) = (OperationQueue(), Locked(0))
    let operation = Reacting { _ in
      guard calls.increment() == 1 else { return }
      if afterANestedCancelAll { queue.cancelAllOperations() }
      queue.add(log.operation("cleanup"))
      log.recordWhetherQuiet()
    }
    operation.addDependency(Operation())
    queue.add(operation)
    try withDeadline { queue.cancelAllOperations() }
    try queue.drain()
    #expect(log.events == ["quiet", "cleanup"])
  }

  /// Each of these is legal on Foundation, which holds nothing back.
  enum Awaited: CaseIterable { case cleanup, closure, stubbornOperation, laterOperation }

  @Test(arguments: Awaited.allCases, [-1, 1])
  func aCancelOverrideMayWaitForWorkThatIsNotCancelled(awaited: Awaited, limit: Int) throws {
    let (queue, key, ran) = (OperationQueue.make(limit: limit), Operation(), Gate())
    let waiter = Reacting { _ in
      switch awaited {
      case .cleanup: queue.addOperation(BlockOperation { ran.open() })
      case .closure: queue.addOperation { ran.open() }
      case .stubbornOperation, .laterOperation: key.start()
      }
      ran.pass()
    }
    let other =
      awaited == .stubbornOperation ? Stubborn { ran.open() } : BlockOperation { ran.open() }
    waiter.addDependency(Operation())
    other.addDependency(key)
    queue.addOperations(
      awaited == .laterOperation ? [waiter, other] : [other, waiter], waitUntilFinished: false)
    try withDeadline { queue.cancelAllOperations() }
    #expect(ran.isOpen)
    try queue.drain()
  }

  @Test func cancelAllLeavesSuspensionAsTheUserSetIt() throws {
    let (queue, seen) = (OperationQueue(), Locked<Bool?>(nil))
    let operation = Reacting { _ in
      seen.value = queue.isSuspended
      queue.isSuspended = true
    }
    operation.addDependency(Operation())
    queue.add(operation)
    try withDeadline { queue.cancelAllOperations() }
    #expect(seen.value == false && queue.isSuspended)
    try queue.resumeAndDrain()
  }

  @Test func barriersThatHaveNotStartedAreDropped() throws {
    let (queue, release) = (OperationQueue(), Gate())
    queue.addBarrierBlock {
      log.record("running")
      release.pass()
    }
    queue.addBarrierBlock { log.record("dropped") }
    try log.wait(for: "running")
    queue.cancelAllOperations()
    queue.add(log.operation("later"))
    #expect(log.stays(["running"]))
    release.open()
    try queue.drain()
    #expect(log.events == ["running", "later"])
  }

  @Test func whatADroppedBarrierCapturedMayWaitForTheCaller() throws {
    let (queue, returned, freed) = (OperationQueue.make(suspended: true), Gate(), Gate())
    do {
      let owner = OnDeinit {
        returned.pass()
        freed.open()
      }
      queue.addBarrierBlock { withExtendedLifetime(owner) {} }
    }
    try withDeadline { queue.cancelAllOperations() }
    #expect(!freed.isOpen)
    returned.open()
    try freed.wait()
  }

  @Test func droppingTheOnlyBarrierWakesWaiters() throws {
    let queue = OperationQueue.make(suspended: true)
    queue.addBarrierBlock { log.record("dropped") }
    let waiter = Background { queue.waitUntilAllOperationsAreFinished() }
    #expect(waiter.staysBlocked())
    queue.cancelAllOperations()
    try waiter.join()
    try queue.resumeAndDrain()
    #expect(log.events.isEmpty)
  }

  @Test(arguments: [true, false])
  func slotSurvivesACancelAllOfAQueueThatGivesOutNoMore(isSuspended: Bool) throws {
    let (underlying, unblock) = (DispatchQueue(label: "held"), Gate())
    underlying.async { unblock.pass() }
    let queue = OperationQueue.make(limit: 1, on: underlying)
    let (scheduled, waiting) = (TracedOperation(), TracedOperation())
    scheduled.queuePriority = .high
    queue.add(waiting, scheduled)
    if isSuspended { queue.isSuspended = true } else { queue.maxConcurrentOperationCount = 0 }

    queue.cancelAllOperations()
    unblock.open()
    try scheduled.join()
    #expect(scheduled.calls.events == ["cancel", "start"] && waiting.calls.stays(["cancel"]))
    queue.maxConcurrentOperationCount = 1
    try queue.resumeAndDrain()
  }

  @Test func cancelAllKeepsTheOrderOfScheduledOperationsThatRefuse() throws {
    let (underlying, unblock, order) = (DispatchQueue(label: "held"), Gate(), EventLog())
    underlying.async { unblock.pass() }
    let queue = OperationQueue.make(limit: 2, on: underlying)
    let (low, high) = (Stubborn { order.record("low") }, Stubborn { order.record("high") })
    high.queuePriority = .high
    queue.add(low, high)
    queue.cancelAllOperations()
    unblock.open()
    try queue.drain()
    #expect(order.events == ["high", "low"])
  }

  @Test func cancelAllReleasesWhatItHeldWhileAnotherOperationIsHalfwayOut() throws {
    let (queue, ran) = (OperationQueue.make(suspended: true), Gate())
    let (leaver, dependent) = (Operation(), ReadinessOperation(answering: nil))
    dependent.addDependency(leaver)
    OperationQueue().addOperation(dependent)
    dependent.duringNextAsk.value = {
      // The wait takes it off the list, while this very call keeps its finish from ending.
      leaver.waitUntilFinished()
      queue.isSuspended = true
      queue.addOperation(Stubborn { ran.open() })
      queue.cancelAllOperations()
      queue.isSuspended = false
    }
    queue.addOperation(leaver)
    queue.isSuspended = false
    try ran.wait()
  }
}

/// Refuses to be cancelled. Sendable because it adds no state.
private final class Stubborn: BlockOperation, @unchecked Sendable {
  override func cancel() {}
}
