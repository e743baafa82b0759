import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct ReadinessTests {
  let queue = OperationQueue.make(limit: 1)

  @Test(arguments: ["isReady", "ready", nil])
  func overrideHoldsAnOperationUntilItNotifies(key: String?) throws {
    let operation = ReadinessOperation(answering: false)
    queue.add(operation)
    #expect(operation.ran.staysClosed())
    operation.answer.value = true
    if let key {
      operation.notifying(key)
    } else {
      operation.willChangeValue(for: \.isReady)
      operation.didChangeValue(for: \.isReady)
    }
    try operation.ran.wait()
  }

  @Test func heldOperationDoesNotBlockThoseBehindIt() throws {
    let operation = ReadinessOperation(answering: false)
    operation.queuePriority = .veryHigh
    queue.add(operation)
    operation.notifying("isReady")
    try queue.runWhatIsReady()
    #expect(!operation.ran.isOpen)
    operation.announce(ready: true)
    try operation.ran.wait()
  }

  @Test func overrideSayingYesStartsDespiteUnfinishedDependencies() throws {
    let (operation, dependency) = (ReadinessOperation(answering: true), Operation())
    operation.addDependency(dependency)
    queue.add(operation)
    try queue.drain()
    #expect(operation.ran.isOpen && !dependency.isFinished)
  }

  @Test func overrideSayingNoOutlastsTheLastDependency() throws {
    let (operation, dependency) = (ReadinessOperation(answering: false), Operation())
    operation.addDependency(dependency)
    queue.add(operation)
    let timesAsked = operation.timesAsked.value
    dependency.start()
    #expect(operation.timesAsked.value > timesAsked)
    try queue.runWhatIsReady()
    #expect(!operation.ran.isOpen)
    operation.announce(ready: true)
    try operation.ran.wait()
  }

  @Test func notifiedNoWithdrawsAnOperationThatWasReady() throws {
    let operation = ReadinessOperation(answering: true)
    queue.isSuspended = true
    queue.add(operation)
    operation.announce(ready: false)
    queue.isSuspended = false
    try queue.runWhatIsReady()
    #expect(!operation.ran.isOpen)
    operation.announce(ready: true)
    try operation.ran.wait()
  }

  @Test func repeatedNotificationsStartAnOperationOnce() throws {
    let operation = TracedOperation()
    try runSerially { queue in
      queue.add(operation)
      for _ in 0..<3 { operation.notifying("isReady") }
    }
    operation.notifying("isReady")
    #expect(operation.calls.stays(["start", "main"]))
  }

  @Test func overrideThatTurnsTrueSilentlyIsNoticedAsOtherWorkPasses() throws {
    let operation = ReadinessOperation(answering: false)
    queue.add(operation)
    operation.answer.value = true
    for _ in 0..<3 { try queue.runWhatIsReady() }
    try operation.ran.wait()
  }

  @Test(arguments: [-1, 1]) func overrideThatTurnsTrueSilentlyIsNoticedThoughWorkNeverRunsOut(
    limit: Int
  ) throws {
    let (operation, isOver) = (ReadinessOperation(answering: false), Locked(false))
    @Sendable func addLink(to queue: OperationQueue) {
      queue.addOperation { if !isOver.value { addLink(to: queue) } }
    }
    queue.maxConcurrentOperationCount = limit
    queue.add(operation)
    for _ in 0..<200 { addLink(to: queue) }
    defer { isOver.value = true }
    operation.answer.value = true
    try operation.ran.wait()
  }

  @Test func heldOverrideIsNotPolledByAnIdleQueue() throws {
    let operation = ReadinessOperation(answering: false)
    queue.add(operation)
    try queue.runWhatIsReady()
    try eventually { operation.timesAsked.stays(operation.timesAsked.value) }
    #expect(operation.timesAsked.value < 10)
    operation.announce(ready: true)
    try operation.ran.wait()
  }

  @Test func overrideHeldOnlyByItsDependenciesIsNotAskedAgain() throws {
    let (operation, dependency) = (ReadinessOperation(answering: nil), Operation())
    operation.addDependency(dependency)
    queue.add(operation)
    operation.timesAsked.value = 0
    for _ in 0..<10 { try queue.runWhatIsReady() }
    #expect(operation.timesAsked.value == 0)
    dependency.start()
    try operation.ran.wait()
  }
}
