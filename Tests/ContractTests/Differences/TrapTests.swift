import Foundation
import TestSupport
import Testing

private let operationName = "resize photo"
private let queueName = "thumbnails"

private func named<Subject: Operation>(_ operation: Subject) -> Subject {
  operation.name = operationName
  return operation
}

private func suspendedQueue() -> OperationQueue {
  let queue = OperationQueue.make(suspended: true)
  queue.name = queueName
  return queue
}

/// A named operation that is blocked in `main()`.
private func executingOperation(inAQueue: Bool) throws -> Operation {
  let operation = named(BlockedOperation())
  if inAQueue { OperationQueue().add(operation) } else { Background { operation.start() } }
  try operation.started.wait()
  return operation
}

@Suite(.spawning, .serialized) struct TrapTests {
  enum Again: CaseIterable, Codable { case sameQueue, otherQueue, sameBatch }

  @Test(arguments: Again.allCases)
  func addingAQueuedOperationTraps(again: Again) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [again = again as Again] in
      let (queue, operation) = (suspendedQueue(), named(Operation()))
      if again == .sameBatch { return queue.add(operation, operation) }
      queue.addOperation(operation)
      (again == .sameQueue ? queue : OperationQueue()).addOperation(operation)
    }
    expectTrap(result, mentioning: operationName, "is already in a queue")
  }

  @Test(arguments: [false, true])
  func addingAnExecutingOperationTraps(inAQueue: Bool) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [inAQueue = inAQueue as Bool] in
      try await onOwnThread { suspendedQueue().add(try executingOperation(inAQueue: inAQueue)) }
    }
    expectTrap(result, mentioning: operationName, "is already executing")
  }

  enum Finish: CaseIterable, Codable { case byHand, inAQueue, byNotification }

  @Test(arguments: Finish.allCases)
  func addingAFinishedOperationTraps(finish: Finish) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [finish = finish as Finish] in
      try await onOwnThread {
        let operation = named(finish == .byNotification ? HeldOperation() : Operation())
        if finish == .inAQueue { try runSerially { $0.add(operation) } } else { operation.start() }
        (operation as? HeldOperation)?.finish()
        suspendedQueue().addOperation(operation)
      }
    }
    expectTrap(result, mentioning: operationName, "has already finished")
  }

  @Test(arguments: [false, true])
  func startingAnUnreadyOperationTraps(heldByOverride: Bool) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [heldByOverride = heldByOverride as Bool] in
      let operation = named(heldByOverride ? ReadinessOperation(answering: false) : Operation())
      if !heldByOverride { operation.addDependency(Operation()) }
      operation.start()
    }
    expectTrap(result, mentioning: operationName, "is not ready")
  }

  @Test(arguments: [false, true])
  func startingAnExecutingOperationTraps(inAQueue: Bool) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [inAQueue = inAQueue as Bool] in
      try await onOwnThread { try executingOperation(inAQueue: inAQueue).start() }
    }
    expectTrap(result, mentioning: operationName, "is already executing")
  }

  @Test(arguments: [false, true])
  func startingAQueuedOperationTraps(hasASlot: Bool) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [hasASlot = hasASlot as Bool] in
      let operation = named(Operation())
      (hasASlot ? StalledQueue().queue : suspendedQueue()).add(operation)
      operation.start()
    }
    expectTrap(result, mentioning: operationName, "is waiting in a queue")
  }

  @Test(arguments: [-2, Int.min])
  func negativeLimitTraps(limit: Int) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [limit = limit as Int] in
      suspendedQueue().maxConcurrentOperationCount = limit
    }
    expectTrap(result, mentioning: queueName, "maxConcurrentOperationCount")
  }

  @Test(arguments: [false, true])
  func addingABlockAfterStartingTraps(whileExecuting: Bool) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [whileExecuting = whileExecuting as Bool] in
      let operation = named(BlockOperation())
      if whileExecuting { operation.addExecutionBlock { operation.addExecutionBlock {} } }
      operation.start()
      if !whileExecuting { operation.addExecutionBlock {} }
    }
    expectTrap(result, mentioning: operationName, "addExecutionBlock")
  }

  enum Occupant: CaseIterable, Codable { case waiting, executing }

  @Test(arguments: Occupant.allCases)
  func settingTheUnderlyingQueueOfABusyQueueTraps(occupant: Occupant) async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      [occupant = occupant as Occupant] in
      try await onOwnThread {
        let queue = suspendedQueue()
        switch occupant {
        case .waiting: queue.addOperation {}
        case .executing:
          queue.isSuspended = false
          _ = try HeldOperation.executing(in: queue)
        }
        queue.underlyingQueue = .global()
      }
    }
    expectTrap(result, mentioning: queueName, "underlyingQueue")
  }

  @Test func trapNamesTheClassOfAnOperationWithNoName() async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      ReadinessOperation(answering: false).start()
    }
    expectTrap(result, mentioning: "ReadinessOperation", "is not ready")
  }

  /// The message is built from an overridable getter, which must not run under a lock either.
  @Test func trapIsReachedWhenTheNameCallsBackIn() async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      try await onOwnThread {
        let operation = SelfDescribingOperation()
        try withDeadline { operation.queue.add(operation, operation) }
      }
    }
    expectTrap(result, mentioning: "is already in a queue")
  }
}

private final class SelfDescribingOperation: Operation, @unchecked Sendable {
  let queue = suspendedQueue()

  override var name: String? {
    get { "one of \(queue.operations.count), after \(dependencies.count)" }
    set {}
  }
}
