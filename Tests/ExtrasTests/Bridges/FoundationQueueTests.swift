import Foundation
import MiniOpsExtras
import TestSupport
import Testing

/// Sendable because it adds only constants.
private final class ReadyOnCue: Foundation.Operation, @unchecked Sendable {
  private let cue = Gate()
  let ran = Gate()

  override var isReady: Bool { cue.isOpen }

  override func main() { ran.open() }

  func giveCue() {
    willChangeValue(forKey: "isReady")
    cue.open()
    didChangeValue(forKey: "isReady")
  }
}

@Suite(.blocking) struct FoundationQueueTests {
  let queue = OperationQueue(slots: 1)
  let bridge: Foundation.OperationQueue
  let log = EventLog()

  init() { bridge = queue.makeFoundationQueue() }

  private func logging(_ event: String) -> Foundation.Operation {
    Foundation.BlockOperation { log.record(event) }
  }

  private func waitForBridge() throws {
    try withDeadline { bridge.waitUntilAllOperationsAreFinished() }
  }

  @Test(arguments: [false, true]) func anOperationCompletesOnce(notifies: Bool) throws {
    final class Quiet: Foundation.Operation, @unchecked Sendable {
      private let done = Gate()
      override var isFinished: Bool { done.isOpen }
      override func start() { done.open() }
    }
    let operation = notifies ? Foundation.Operation() : Quiet()
    operation.completionBlock = { log.record("completed") }
    bridge.addOperation(operation)
    try log.wait(for: "completed")
    #expect(log.stays(["completed"]))
  }

  @Test func everyKindOfWorkRunsOnTheQueueInOrder() throws {
    let holder = try queue.occupyOneSlot()
    bridge.addOperation { log.record("block \(OperationQueue.current === queue)") }
    queue.addOperation { log.record("native") }
    bridge.addOperation(logging("operation"))
    bridge.addBarrierBlock { log.record("barrier") }
    bridge.addOperations([logging("a"), logging("b")], waitUntilFinished: false)
    #expect(log.stays([]))
    holder.finish()
    try waitForBridge()
    #expect(log.events == ["block true", "native", "operation", "barrier", "a", "b"])
  }

  @Test func workKeepsToTheQueuesLimit() throws {
    queue.maxConcurrentOperationCount = 3
    let (release, inside) = (Gate(), Locked(0))
    for _ in 0..<8 {
      bridge.addOperation {
        inside.increment()
        release.pass()
      }
    }
    try inside.wait { $0 >= 3 }
    #expect(inside.stays(3))
    release.open()
    try waitForBridge()
    #expect(inside.value == 8)
  }

  @Test(arguments: [false, true])
  func anAsynchronousOperationHoldsItsSlotUntilItFinishes(cancelled: Bool) throws {
    let held = HeldFoundationOperation()
    queue.isSuspended = true
    bridge.addOperation(held)
    if cancelled { queue.cancelAllOperations() }
    queue.addOperation { log.record("next") }
    queue.isSuspended = false
    try held.started.wait()
    #expect(log.stays([]) && held.isCancelled == cancelled)
    held.finish()
    try log.wait(for: "next")
  }

  @Test func operationsKeepTheirPrioritiesAndDependencies() throws {
    let (early, late, urgent) = (logging("early"), logging("late"), logging("urgent"))
    late.addDependency(early)
    urgent.queuePriority = .high
    try withDeadline { bridge.addOperations([late, early, urgent], waitUntilFinished: true) }
    #expect(log.events == ["urgent", "early", "late"] && late.isFinished)
  }

  @Test func anOperationThatIsCancelledDirectlySkipsItsMain() throws {
    let operation = logging("operation")
    queue.isSuspended = true
    bridge.addOperation(operation)
    operation.cancel()
    queue.isSuspended = false
    try waitForBridge()
    #expect(log.events.isEmpty && operation.isFinished)
  }

  @Test func anIsReadyOverrideIsWaitedFor() throws {
    let operation = ReadyOnCue()
    bridge.addOperation(operation)
    #expect(operation.ran.staysClosed())
    operation.giveCue()
    try waitForBridge()
    #expect(operation.ran.isOpen)
  }

  @Test func waitsForItsOwnWorkAlone() throws {
    queue.maxConcurrentOperationCount = 2
    let stranger = try queue.occupyOneSlot()
    bridge.addOperation { log.record("block") }
    try waitForBridge()
    #expect(log.events == ["block"] && !stranger.isFinished)
    stranger.finish()
  }

  @Test func cancelsItsOwnWorkAlone() throws {
    let operation = logging("operation")
    queue.isSuspended = true
    bridge.addOperation { log.record("block") }
    bridge.addOperation(operation)
    queue.addOperation { log.record("native") }
    bridge.cancelAllOperations()
    queue.isSuspended = false
    try queue.waitUntilEmptied()
    #expect(log.events == ["native"] && operation.isCancelled && operation.isFinished)
  }

  @Test func workThatTheQueueCancelsOrDropsIsNotWaitedFor() throws {
    queue.isSuspended = true
    bridge.addOperation { log.record("block") }
    bridge.addBarrierBlock { log.record("barrier") }
    queue.cancelAllOperations()
    queue.isSuspended = false
    try waitForBridge()
    #expect(log.events.isEmpty)
  }

  @Test func sharesTheQueuesSettings() {
    let underlying = DispatchQueue(label: "underlying")
    bridge.maxConcurrentOperationCount = 5
    bridge.isSuspended = true
    bridge.name = "shared"
    bridge.qualityOfService = .utility
    bridge.underlyingQueue = underlying
    #expect(queue.maxConcurrentOperationCount == 5 && bridge.maxConcurrentOperationCount == 5)
    #expect(queue.isSuspended && bridge.isSuspended)
    #expect(queue.name == "shared" && bridge.name == "shared")
    #expect(queue.qualityOfService == .utility && bridge.qualityOfService == .utility)
    #expect(queue.underlyingQueue === underlying && bridge.underlyingQueue === underlying)
    #expect(bridge.progress === queue.progress)
  }

  @Test func livesUntilItsWorkIsDoneAndIsThenFreed() throws {
    func use() -> (Weak<Foundation.OperationQueue>, Weak<Foundation.Operation>) {
      let (bridge, operation) = (queue.makeFoundationQueue(), logging("operation"))
      bridge.addOperation(operation)
      bridge.addOperation { log.record("block") }
      return (Weak(bridge), Weak(operation))
    }
    queue.isSuspended = true
    let (bridge, operation) = use()
    queue.isSuspended = false
    try bridge.waitUntilFreed()
    try operation.waitUntilFreed()
    #expect(log.events == ["operation", "block"])
  }
}
