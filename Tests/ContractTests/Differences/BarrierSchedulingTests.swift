import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct BarrierSchedulingTests {
  let log = EventLog()

  @Test func barrierOnAnEmptyQueueObeysSuspension() throws {
    let queue = OperationQueue.make(suspended: true)
    queue.addBarrierBlock { log.record("barrier") }
    #expect(log.stays([]))
    try queue.resumeAndDrain()
    #expect(log.events == ["barrier"])
  }

  @Test func barrierObeysTheLimit() throws {
    let queue = OperationQueue.make(limit: 0)
    queue.addBarrierBlock { log.record("barrier") }
    #expect(log.stays([]))
    queue.maxConcurrentOperationCount = 1
    try log.wait(for: "barrier")
  }

  @Test(arguments: [false, true])
  func barrierRunsOnTheUnderlyingQueueAsPartOfItsOwnQueue(queueIsEmpty: Bool) throws {
    let marked = MarkedQueue()
    let queue = OperationQueue.make(suspended: true, on: marked.queue)
    if !queueIsEmpty { queue.addOperation {} }
    queue.addBarrierBlock { log.record("\(marked.isCurrent) \(OperationQueue.current === queue)") }
    try queue.resumeAndDrain()
    #expect(log.events == ["true true"])
  }

  @Test func runningBarrierHoldsWaitersAndLaterWorkButIsNotCounted() throws {
    let (queue, release) = (OperationQueue(), Gate())
    queue.addBarrierBlock {
      log.record("barrier")
      release.pass()
    }
    try log.wait(for: "barrier")
    #expect(queue.operationCount == 0 && queue.operations.isEmpty)
    let waiter = Background { queue.waitUntilAllOperationsAreFinished() }
    #expect(waiter.staysBlocked())
    let cancelled = TracedOperation()
    cancelled.cancel()
    queue.add(log.operation("later"), cancelled)
    #expect(log.stays(["barrier"]) && cancelled.calls.events == ["cancel"])
    release.open()
    try waiter.join()
    #expect(log.events == ["barrier", "later"] && cancelled.isFinished)
  }

  @Test func workAddedByABarrierRunsAfterIt() throws {
    let queue = OperationQueue()
    queue.addBarrierBlock {
      queue.addBarrierBlock { log.record("inner barrier") }
      queue.add(log.operation("inner operation"))
      log.recordWhetherQuiet()
    }
    try queue.drain()
    #expect(log.events == ["quiet", "inner barrier", "inner operation"])
  }

  @Test func barrierHoldsAnOperationWhoseOverrideSaysReady() throws {
    let (queue, eager) = (OperationQueue(), ReadinessOperation(answering: true))
    let earlier = try HeldOperation.executing(in: queue)
    queue.addBarrierBlock { log.record("eager ran: \(eager.ran.isOpen)") }
    queue.add(eager)
    eager.announce(ready: true)
    #expect(eager.ran.staysClosed())
    earlier.finish()
    try queue.drain()
    #expect(log.events == ["eager ran: false"] && eager.ran.isOpen)
  }

  @Test func barrierAloneKeepsItsQueueAliveUntilItHasRun() throws {
    let release = Gate()
    func abandon() -> Weak<OperationQueue> {
      let queue = OperationQueue()
      queue.addBarrierBlock { release.pass() }
      return Weak(queue)
    }
    let queue = abandon()
    #expect(queue.object != nil)
    release.open()
    try queue.waitUntilFreed()
  }

  @Test func barriersSeeEveryEarlierOperationAndNoLaterOne() throws {
    let (queue, runs, seen) = (OperationQueue(), Locked(0), Locked<[Int]>([]))
    for _ in 0..<100 {
      for _ in 0..<5 { queue.addOperation { runs.increment() } }
      queue.addBarrierBlock { seen.update { $0.append(runs.value) } }
    }
    try queue.drain()
    #expect(seen.value == (1...100).map { $0 * 5 })
  }
}
