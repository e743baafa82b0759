import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct LimitTests {
  /// A queue of held operations, which shows how many of them have been started.
  struct Backlog {
    let queue: OperationQueue
    let operations: [HeldOperation]

    init(count: Int, limit: Int) {
      queue = .make(limit: limit)
      operations = (0..<count).map { _ in HeldOperation() }
      queue.addOperations(operations, waitUntilFinished: false)
    }

    func expectStarted(_ count: Int, sourceLocation: SourceLocation = #_sourceLocation) throws {
      for operation in operations[..<count] {
        try operation.started.wait(sourceLocation: sourceLocation)
      }
      guard count < operations.count else { return }
      #expect(operations[count].started.staysClosed(), sourceLocation: sourceLocation)
    }

    func finishAll(sourceLocation: SourceLocation = #_sourceLocation) throws {
      for operation in operations {
        try operation.started.wait(sourceLocation: sourceLocation)
        operation.finish()
      }
      try queue.drain(sourceLocation: sourceLocation)
    }
  }

  @Test func limitZeroStartsNothingUntilItIsRaised() throws {
    let backlog = Backlog(count: 2, limit: 0)
    try backlog.expectStarted(0)
    backlog.queue.maxConcurrentOperationCount = 1
    try backlog.expectStarted(1)
    try backlog.finishAll()
  }

  /// Three hundred is more threads than Dispatch has, so those operations cannot be holding any.
  @Test(arguments: [1, 2, 7, 300])
  func limitCountsOperationsFromStartToFinish(limit: Int) throws {
    let backlog = Backlog(count: limit + 2, limit: limit)
    try backlog.expectStarted(limit)
    backlog.operations[limit - 1].finish()
    try backlog.expectStarted(limit + 1)
    try backlog.finishAll()
  }

  @Test(arguments: [1, 2, 3])
  func closuresAddedFromManyThreadsRespectTheLimit(limit: Int) throws {
    let (queue, gauge, runs) = (OperationQueue.make(limit: limit), Gauge(), Locked(0))
    let producers = (0..<4).map { _ in
      Background {
        for _ in 0..<50 {
          queue.addOperation {
            gauge.measure {
              sched_yield()
              runs.increment()
            }
          }
        }
      }
    }
    for producer in producers { try producer.join() }
    try queue.drain()
    #expect(runs.value == 200 && gauge.peak <= limit)
  }

  @Test func raisingTheLimitStartsMoreAtOnce() throws {
    let backlog = Backlog(count: 6, limit: 1)
    try backlog.expectStarted(1)
    backlog.queue.maxConcurrentOperationCount = 4
    try backlog.expectStarted(4)
    backlog.queue.maxConcurrentOperationCount = -1
    try backlog.expectStarted(6)
    try backlog.finishAll()
  }

  @Test(arguments: [3, -1])
  func loweringTheLimitInterruptsNothing(from limit: Int) throws {
    let backlog = Backlog(count: 3, limit: limit)
    try backlog.expectStarted(3)
    backlog.queue.maxConcurrentOperationCount = 1
    let next = TracedOperation()
    backlog.queue.add(next)
    #expect(backlog.operations.allSatisfy { $0.isExecuting && !$0.isCancelled })
    for operation in backlog.operations {
      #expect(next.calls.stays([]))
      operation.finish()
    }
    try next.join()
  }

  @Test func defaultLimitDoesNotCapOperationsInFlight() throws {
    let backlog = Backlog(count: 10_000, limit: -1)
    try backlog.expectStarted(10_000)
    #expect(backlog.queue.operationCount == 10_000)
    try backlog.finishAll()
  }

  @Test func suspendingLetsRunningWorkFinishAndStartsNoMore() throws {
    let backlog = Backlog(count: 2, limit: 1)
    try backlog.expectStarted(1)
    backlog.queue.isSuspended = true
    backlog.operations[0].finish()
    try backlog.expectStarted(1)
    backlog.queue.isSuspended = false
    try backlog.finishAll()
  }

  @Test func suspensionsDoNotNest() throws {
    let (queue, log) = (OperationQueue.make(suspended: true), EventLog())
    queue.isSuspended = true
    queue.addOperation { log.record("ran") }
    #expect(log.stays([]))
    try queue.resumeAndDrain()
    #expect(log.events == ["ran"])
  }

  @Test(arguments: [1, 3])
  func suspendingDoesNotTakeASlotAway(limit: Int) throws {
    let queue = OperationQueue.make(limit: limit)
    for _ in 0..<20 {
      let operations = (0..<limit).map { _ in HeldOperation() }
      queue.addOperations(operations, waitUntilFinished: false)
      queue.isSuspended = true
      for operation in operations { try operation.started.wait() }
      for operation in operations { operation.finish() }
      try queue.resumeAndDrain()
      try eventually { queue.operationCount == 0 }
    }
  }

  @Test func operationMaySuspendItsOwnQueue() throws {
    let (queue, log) = (OperationQueue.make(limit: 1), EventLog())
    let first = BlockOperation { queue.isSuspended = true }
    queue.add(first, log.operation("second"))
    try first.join()
    #expect(log.stays([]))
    try queue.resumeAndDrain()
    #expect(log.events == ["second"])
  }
}
