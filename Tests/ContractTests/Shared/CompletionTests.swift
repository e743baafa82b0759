import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct CompletionTests {
  @Test func completionRunsOnceAfterFinishing() throws {
    let (operation, log) = (TracedOperation(), EventLog())
    operation.completionBlock = { [unowned operation] in
      log.record("finished: \(operation.isFinished), calls: \(operation.calls.events.count)")
    }
    OperationQueue().add(operation)
    try log.wait(for: "finished: true, calls: 2")
    #expect(log.stays(["finished: true, calls: 2"]))
  }

  @Test func completionDoesNotRunInsideStart() throws {
    let (operation, startReturned, log) = (Operation(), Gate(), EventLog())
    operation.completionBlock = {
      startReturned.pass()
      log.record("completion")
    }
    operation.start()
    log.record("returned")
    startReturned.open()
    try log.wait(for: "completion")
    #expect(log.events == ["returned", "completion"])
  }

  @Test func completionMayWaitForTheRestOfASerialQueue() throws {
    let (queue, first, log) = (OperationQueue.make(limit: 1), Operation(), EventLog())
    first.completionBlock = {
      queue.waitUntilAllOperationsAreFinished()
      log.record("completion")
    }
    queue.add(first, log.operation("dependent", after: [first]))
    try log.wait(for: "completion")
    #expect(log.events == ["dependent", "completion"])
  }

  @Test func completionIgnoresSuspensionAndBelongsToNoQueue() throws {
    let (parked, log) = (try ParkedOperation(), EventLog())
    parked.operation.completionBlock = {
      log.record("in a queue: \(OperationQueue.current != nil)")
    }
    parked.queue.isSuspended = true
    parked.operation.finish()
    try log.wait(for: "in a queue: false")
  }

  @Test func storedCompletionRunsAndOverriddenAccessorsAreNeverCalled() throws {
    final class Wrapping: Operation, @unchecked Sendable {
      let log = EventLog()
      override var completionBlock: (@Sendable () -> Void)? {
        get {
          log.record("get")
          return { [log] in log.record("impostor") }
        }
        set {
          log.record("set")
          super.completionBlock = newValue
        }
      }
    }
    let operation = Wrapping()
    operation.completionBlock = { [log = operation.log] in log.record("stored") }
    try runSerially { $0.add(operation) }
    try operation.log.wait(for: "stored")
    #expect(operation.log.stays(["set", "stored"]))
  }

  @Test func operationLivesUntilItsCompletionReturns() throws {
    let (began, release) = (Gate(), Gate())
    func run() -> Weak<Operation> {
      let operation = Operation()
      operation.completionBlock = {
        began.open()
        release.pass()
      }
      operation.start()
      return Weak(operation)
    }
    let operation = run()
    try began.wait()
    #expect(operation.object != nil)
    release.open()
    try operation.waitUntilFreed()
  }

  @Test(arguments: [-1, 1], [QualityOfService.default, .utility])
  func completionMayWaitForAnEarlierOperationToBeFreed(limit: Int, quality: QualityOfService) throws
  {
    /// Sendable because it adds only a constant.
    final class Borrower: Operation, @unchecked Sendable {
      let lease: DispatchSemaphore
      init(_ lease: DispatchSemaphore) { self.lease = lease }
      deinit { lease.signal() }
    }
    let (queue, lease, done) = (
      OperationQueue.make(limit: limit), DispatchSemaphore(value: 1), Locked(0)
    )
    queue.qualityOfService = quality
    func add() {
      let operation = Borrower(lease)
      operation.completionBlock = {
        lease.wait()
        done.increment()
      }
      queue.addOperation(operation)
    }
    queue.isSuspended = true
    for _ in 0..<40 { add() }
    queue.isSuspended = false
    try done.wait { $0 == 40 }
  }

  @Test func lastCompletionSetBeforeFinishingIsTheOneThatRuns() throws {
    let log = EventLog()
    let operation = SelfAwareOperation { $0.completionBlock = { log.record("second") } }
    operation.completionBlock = { log.record("first") }
    operation.start()
    try log.wait(for: "second")
    #expect(log.stays(["second"]))
  }

  @Test func completionSetAfterFinishingNeverRuns() {
    let operation = Operation()
    operation.start()
    let completions = operation.countCompletions()
    operation.notifying("isFinished")
    operation.start()
    #expect(completions.stays(0))
  }
}
