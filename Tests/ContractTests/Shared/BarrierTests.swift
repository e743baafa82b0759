import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct BarrierTests {
  let log = EventLog()

  @Test(arguments: [-1, 3])
  func barrierWaitsForEverythingEarlierAndHoldsEverythingLater(limit: Int) throws {
    let queue = OperationQueue.make(limit: limit)
    let earlier = try (0..<2).map { _ in try HeldOperation.executing(in: queue) }
    let release = Gate()
    queue.addBarrierBlock {
      log.record("barrier")
      release.pass()
    }
    queue.add(log.operation("later", priority: .veryHigh))
    for operation in earlier.reversed() {
      #expect(log.stays([]))
      operation.finish()
    }
    try log.wait(for: "barrier")
    #expect(log.stays(["barrier"]))
    release.open()
    try queue.drain()
    #expect(log.events == ["barrier", "later"])
  }

  @Test func barriersDivideTheQueueWhateverThePriorities() throws {
    try runSerially { queue in
      queue.add(log.operation("a", priority: .veryLow))
      queue.addBarrierBlock { log.record("first") }
      queue.add(log.operation("c", priority: .low), log.operation("b", priority: .high))
      queue.addBarrierBlock { log.record("second") }
      queue.addBarrierBlock { log.record("third") }
      queue.add(log.operation("d", priority: .veryHigh))
    }
    #expect(log.events == ["a", "first", "b", "c", "second", "third", "d"])
  }

  @Test func barrierWaitsForAnEarlierOperationThatIsNotReady() throws {
    let (queue, key) = (OperationQueue(), Operation())
    queue.add(log.operation("earlier", after: [key]))
    queue.addBarrierBlock { log.record("barrier") }
    #expect(log.stays([]))
    key.start()
    try log.wait(for: "barrier")
    #expect(log.events == ["earlier", "barrier"])
  }

  @Test func barrierIsNotListedAnywhere() throws {
    let (earlier, later) = (Operation(), Operation())
    try runSerially { queue in
      queue.add(earlier)
      queue.addBarrierBlock {}
      queue.add(later)
      #expect(queue.operations == [earlier, later])
      #expect(queue.operationCount == 2)
      #expect(later.dependencies.isEmpty)
    }
  }

  @Test func cancelledOperationPassesABarrierThatHasNotStarted() throws {
    let queue = OperationQueue()
    let (earlier, cancelled) = (try HeldOperation.executing(in: queue), TracedOperation())
    queue.addBarrierBlock { log.record("barrier") }
    queue.add(cancelled, log.operation("later"))
    cancelled.cancel()
    try cancelled.join()
    #expect(log.stays([]))
    earlier.finish()
    try queue.drain()
    #expect(log.events == ["barrier", "later"])
    #expect(cancelled.calls.events == ["cancel", "start"])
  }

  @Test func barrierDoesNotWaitForStrangersOnASharedUnderlyingQueue() throws {
    let shared = DispatchQueue(label: "shared", attributes: .concurrent)
    let stranger = BlockedOperation()
    OperationQueue.make(on: shared).add(stranger)
    try stranger.started.wait()
    OperationQueue.make(on: shared).addBarrierBlock { log.record("barrier") }
    try log.wait(for: "barrier")
    #expect(stranger.isExecuting)
    stranger.release.open()
  }
}
