import Foundation
import TestSupport
import Testing

/// Operations that report finished before they start, or take it back afterwards.
@Suite(.blocking) struct EarlyFinishTests {
  enum Obstacle: CaseIterable {
    case suspension, fullQueue, dependency, barrier, busyUnderlyingQueue
  }

  let log = EventLog()

  @Test(arguments: Obstacle.allCases)
  func finishingBeforeStartingLeavesTheQueueUnstarted(behind obstacle: Obstacle) throws {
    let underlying = DispatchQueue(label: "underlying")
    let queue = OperationQueue.make(limit: obstacle == .barrier ? 2 : 1, on: underlying)
    let (operation, occupant, dependency) = (HeldOperation(), HeldOperation(), Operation())
    let completions = operation.countCompletions()
    let busy = Gate()
    switch obstacle {
    case .suspension: queue.isSuspended = true
    case .fullQueue: queue.add(occupant)
    case .dependency: operation.addDependency(dependency)
    case .barrier:
      queue.add(occupant)
      queue.addBarrierBlock {}
    case .busyUnderlyingQueue: underlying.async { busy.pass() }
    }
    queue.add(operation)
    OperationQueue().add(log.operation("dependent", after: [operation]))
    operation.finish()
    #expect(!queue.operations.contains(operation))
    try log.wait(for: "dependent")

    queue.isSuspended = false
    dependency.start()
    occupant.finish()
    busy.open()
    try queue.runWhatIsReady()
    try queue.drain()
    #expect(!operation.started.isOpen && queue.operationCount == 0)
    try completions.expectExactlyOne()
  }

  @Test func finishingEarlyFreesNoSlotThatItDidNotHold() throws {
    let (parked, early) = (try ParkedOperation(), HeldOperation())
    parked.queue.add(early, log.operation("next"))
    early.finish()
    #expect(log.stays([]))
    parked.operation.finish()
    try log.wait(for: "next")
  }

  @Test func finishingEarlyWakesWaitersAndABarrier() throws {
    let (queue, operation) = (OperationQueue(), HeldOperation())
    operation.addDependency(Operation())
    queue.add(operation)
    queue.addBarrierBlock { log.record("barrier") }
    let waiter = Background { queue.waitUntilAllOperationsAreFinished() }
    #expect(waiter.staysBlocked())
    operation.finish()
    try waiter.join()
    #expect(log.events == ["barrier"])
  }

  @Test func stateEnumCancelledBeforeStartingNeverRuns() throws {
    let operations = (0..<10).map { _ in StateEnumOperation { _ in log.record("work") } }
    let completions = operations[4].countCompletions()
    try runSerially { queue in
      queue.addOperations(operations, waitUntilFinished: false)
      queue.cancelAllOperations()
      #expect(queue.operationCount == 0)
    }
    try completions.expectExactlyOne()
    #expect(log.events.isEmpty)
  }

  @Test func finishingRacingWithStartingCompletesOnce() throws {
    let (queue, completions) = (OperationQueue.make(limit: 1), Locked(0))
    for _ in 0..<500 {
      let operation = HeldOperation()
      operation.completionBlock = { completions.increment() }
      queue.add(operation)
      operation.finish()
    }
    try queue.runWhatIsReady()
    try completions.wait { $0 >= 500 }
    #expect(completions.stays(500) && queue.operationCount == 0)
  }

  @Test func finishingIsFinalWhateverIsReportedAfterwards() throws {
    let operation = StateEnumOperation { $0.state = .finished }
    try runSerially { $0.add(operation) }
    try operation.startReturned.wait()
    #expect(!operation.isFinished)
    try operation.join()
    #expect(log.operation("late dependent", after: [operation]).isReady)
  }
}
