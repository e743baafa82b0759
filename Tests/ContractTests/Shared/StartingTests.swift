import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct StartingTests {
  @Test func startRunsMainOnTheCallersThread() {
    let thread = Locked<Thread?>(nil)
    let operation = BlockOperation { thread.value = Thread.current }
    operation.start()
    #expect(thread.value === Thread.current)
    #expect(operation.isFinished && !operation.isExecuting)
  }

  @Test func operationIsExecutingDuringMain() {
    let flags = Locked<[Bool]>([])
    SelfAwareOperation { flags.value = [$0.isExecuting, $0.isFinished, $0.isReady] }.start()
    #expect(flags.value == [true, false, true])
  }

  @Test(arguments: [false, true])
  func startOnAFinishedOperationDoesNothing(ranInAQueue: Bool) throws {
    let operation = TracedOperation()
    let completions = operation.countCompletions()
    if ranInAQueue { try runSerially { $0.add(operation) } } else { operation.start() }
    operation.start()
    #expect(operation.calls.events == ["start", "main", "start"])
    try completions.expectExactlyOne()
  }

  @Test func callingMainDirectlyChangesNoState() {
    let log = EventLog()
    let operation = log.operation("ran")
    operation.main()
    #expect(log.events == ["ran"] && !operation.isFinished)
  }

  @Test func overrideMayCallSuperStartLaterFromAnotherThread() throws {
    final class Deferred: BlockOperation, @unchecked Sendable {
      let started = Gate()
      override func start() { started.open() }
      func proceed() { super.start() }
    }
    let underlying = DispatchQueue(label: "deferred")
    let (queue, log) = (OperationQueue.make(limit: 1, on: underlying), EventLog())
    let operation = Deferred { log.record("deferred") }
    queue.add(operation, log.operation("next"))
    try operation.started.wait()
    underlying.sync {}
    #expect(log.stays([]))
    operation.proceed()
    try queue.drain()
    #expect(log.events == ["deferred", "next"])
  }

  @Test func blocksRunOneAfterAnotherInTheOrderAdded() throws {
    let order = Locked<[Int]>([])
    let gauge = Gauge()
    let operation = BlockOperation { order.update { $0.append(0) } }
    for index in 1..<50 {
      operation.addExecutionBlock { gauge.measure { order.update { $0.append(index) } } }
    }
    OperationQueue().addOperation(operation)
    try operation.join()
    #expect(order.value == Array(0..<50) && gauge.peak == 1)
  }

  @Test func blocksAreKeptAfterRunning() throws {
    let log = EventLog()
    let operation = BlockOperation { log.record("a") }
    operation.addExecutionBlock { log.record("b") }
    try runSerially { $0.add(operation) }
    for block in operation.executionBlocks { block() }
    #expect(log.events == ["a", "b", "a", "b"])
  }

  @Test func closureAddedToAQueueIsABlockOperationThatCanGrow() throws {
    let log = EventLog()
    try runSerially { queue in
      queue.addOperation { log.record("closure") }
      let operation = try #require(queue.operations.first as? BlockOperation)
      operation.addExecutionBlock { log.record("added") }
      #expect(operation.executionBlocks.count == 2)
    }
    #expect(log.events == ["closure", "added"])
  }

  @Test func blockOperationWithNoBlocksFinishes() {
    let operation = BlockOperation()
    operation.start()
    #expect(operation.isFinished)
  }
}
