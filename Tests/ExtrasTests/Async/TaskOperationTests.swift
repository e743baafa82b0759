import Foundation
import MiniOpsExtras
import TestSupport
import Testing

private let qualities: [(QualityOfService, TaskPriority)] = [
  (.userInteractive, .high), (.userInitiated, .high), (.default, .medium), (.utility, .utility),
  (.background, .background),
]

@Suite(.blocking) struct TaskOperationTests {
  let queue = OperationQueue(slots: 1)
  let log = EventLog()
  let gate = TaskGate()

  @Test func hasNoResultUntilItsClosureReturns() throws {
    let operation = TaskOperation {
      await gate.pass()
      return 42
    }
    #expect(operation.result == nil && operation.isAsynchronous && operation.isConcurrent)
    let waiters = (0..<3).map { _ in Spawned { try await operation.value } }
    queue.addOperation(operation)
    try gate.waitUntilHolding(1)
    #expect(waiters[0].staysSuspended() && operation.result == nil && operation.isExecuting)
    gate.open()
    #expect(try waiters.map { try $0.join() } == [42, 42, 42])
    #expect(try operation.result?.get() == 42 && operation.isFinished)
    #expect(try operation.joinedValue() == 42)
  }

  @Test func keepsItsError() throws {
    let operation = TaskOperation<Int> { throw PlannedFailure() }
    queue.addOperation(operation)
    #expect(throws: PlannedFailure()) { try operation.joinedValue() }
    #expect(throws: PlannedFailure()) { try operation.result?.get() }
  }

  @Test func nilIsAValue() throws {
    let operation = TaskOperation<Int?> { nil }
    queue.addOperation(operation)
    #expect(try operation.joinedValue() == nil && operation.result != nil)
  }

  @Test func runsWithoutAQueue() throws {
    let operation = TaskOperation { "by hand" }
    operation.start()
    #expect(try operation.joinedValue() == "by hand")
  }

  @Test func holdsItsSlotWhileSuspended() throws {
    queue.maxConcurrentOperationCount = 3
    for _ in 0..<10 { queue.addOperation(TaskOperation { await gate.pass() }) }
    try gate.waitUntilHolding(3)
    #expect(gate.staysHolding(3))
    gate.open()
    try queue.waitUntilEmptied()
  }

  @Test func holdsNoThreadWhileSuspended() throws {
    let queue = OperationQueue()
    for _ in 0..<1_000 { queue.addOperation(TaskOperation { await gate.pass() }) }
    try gate.waitUntilHolding(1_000)
    #expect(queue.operationCount == 1_000)
    gate.open()
    try queue.waitUntilEmptied()
  }

  @Test func keepsTheOrderOfASerialQueueAmongOtherKinds() throws {
    for index in 0..<300 {
      switch index % 5 {
      case 0: queue.addOperation { log.record("\(index) \(OperationQueue.current === queue)") }
      case 1: queue.addBarrierBlock { log.record("\(index) true") }
      default: queue.addOperation(TaskOperation { log.record("\(index) true") })
      }
    }
    try queue.waitUntilEmptied()
    #expect(log.events == (0..<300).map { "\($0) true" })
  }

  @Test func cancelReachesItsTask() throws {
    let operation = TaskOperation {
      await withTaskCancellationHandler(operation: gate.pass) { log.record("handler") }
      try Task.checkCancellation()
    }
    queue.addOperation(operation)
    try gate.waitUntilHolding(1)
    operation.cancel()
    #expect(log.events == ["handler"] && operation.result == nil && !operation.isFinished)
    gate.open()
    #expect(throws: CancellationError.self) { try operation.joinedValue() }
  }

  @Test func aClosureThatIgnoresCancellationKeepsItsValue() throws {
    let operation = TaskOperation {
      await gate.pass()
      return Task.isCancelled
    }
    queue.addOperation(operation)
    try gate.waitUntilHolding(1)
    queue.cancelAllOperations()
    gate.open()
    #expect(try operation.joinedValue())
  }

  @Test func cancelledBeforeStartingThrowsThoughItsQueueIsSuspended() throws {
    queue.isSuspended = true
    let operation = TaskOperation { log.record("body") }
    queue.addOperation(operation)
    let waiter = Spawned { try await operation.value }
    #expect(waiter.staysSuspended())
    operation.cancel()
    #expect(throws: CancellationError.self) { try waiter.join() }
    #expect(throws: CancellationError.self) { try operation.joinedValue() }
    queue.isSuspended = false
    try queue.waitUntilEmptied()
    #expect(throws: CancellationError.self) { try operation.result?.get() }
    #expect(log.events.isEmpty)
  }

  @Test func cancellingAfterItHasFinishedChangesNothing() throws {
    let operation = TaskOperation { 1 }
    queue.addOperation(operation)
    try queue.waitUntilEmptied()
    operation.cancel()
    #expect(try operation.joinedValue() == 1 && !operation.isCancelled)
  }

  @Test func aCancelledWaiterLeavesTheOperationAlone() throws {
    let operation = TaskOperation {
      await gate.pass()
      return Task.isCancelled
    }
    queue.addOperation(operation)
    let waiter = Spawned { try await operation.value }
    try gate.waitUntilHolding(1)
    waiter.cancel()
    #expect(throws: CancellationError.self) { try waiter.join() }
    gate.open()
    #expect(try operation.joinedValue() == false)
  }

  @Test func cancelRacingWithStartEitherSkipsTheClosureOrCancelsItsTask() throws {
    let subjects = (0..<300).map { _ in
      let ran = Gate()
      let operation = TaskOperation {
        ran.open()
        await gate.pass()
        return Task.isCancelled
      }
      return (operation: operation, ran: ran)
    }
    try raceInLockstep(
      over: subjects, { $0.operation.start() }, against: { $0.operation.cancel() })
    gate.open()
    try withDeadline { for subject in subjects { subject.operation.waitUntilFinished() } }
    for (operation, ran) in subjects {
      switch try #require(operation.result) {
      case .success(let sawCancellation): #expect(sawCancellation)
      case .failure(let error): #expect(error is CancellationError && !ran.isOpen)
      }
    }
  }

  /// In a process of its own, since other tests can keep a background thread off the cores.
  @Test func qualityOfServiceSetsThePriority() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread { () throws in
        for (quality, priority) in qualities {
          let queue = OperationQueue()
          let own = TaskOperation { Task.currentPriority }
          let inherited = TaskOperation { Task.currentPriority }
          own.qualityOfService = quality
          queue.qualityOfService = quality == .default ? .default : .userInitiated
          queue.addOperation(own)
          #expect(try own.joinedValue() == priority)
          queue.qualityOfService = quality
          queue.addOperation(inherited)
          #expect(try inherited.joinedValue() == priority)
        }
      }
    }
  }

  @Test func countsTowardProgressAndRunsItsCompletionBlock() throws {
    queue.progress.totalUnitCount = 20
    let completions = Locked(0)
    for _ in 0..<20 {
      let operation = TaskOperation {}
      operation.completionBlock = { completions.increment() }
      queue.addOperation(operation)
    }
    try queue.waitUntilEmptied()
    #expect(queue.progress.completedUnitCount == 20)
    try completions.wait { $0 == 20 }
  }

  @Test(arguments: [false, true])
  func releasesItsClosureBeforeItFinishes(cancelled: Bool) throws {
    let operation = TaskOperation { [witness = OnDeinit { log.record("released") }] in
      withExtendedLifetime(witness) {}
    }
    if cancelled { operation.cancel() }
    queue.addOperation(operation)
    try queue.waitUntilEmptied()
    withExtendedLifetime(operation) { #expect(log.events == ["released"]) }
  }

  @Test func isFreedWithItsValueAndQueueThoughATaskThatItSpawnedLivesOn() throws {
    func run() throws -> (Weak<TaskOperation<OnDeinit>>, Weak<OperationQueue>) {
      let queue = OperationQueue()
      let operation = TaskOperation { [gate, log] in
        Task { await gate.pass() }
        return OnDeinit { log.record("value freed") }
      }
      queue.addOperation(operation)
      _ = try operation.joinedValue()
      return (Weak(operation), Weak(queue))
    }
    let (operation, queue) = try run()
    try operation.waitUntilFreed()
    try queue.waitUntilFreed()
    try log.wait(for: "value freed")
    gate.open()
  }
}
