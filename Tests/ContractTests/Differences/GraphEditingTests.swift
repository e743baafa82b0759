import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct GraphEditingTests {
  let queue = OperationQueue.make(limit: 1)
  let log = EventLog()

  @Test func removingTheLastUnfinishedDependencyMakesItReady() throws {
    let dependencies = [Operation(), Operation(), Operation()]
    let operation = log.operation("ran", after: dependencies + dependencies)
    queue.add(operation)
    dependencies[1].start()
    operation.removeDependency(dependencies[0])
    #expect(!operation.isReady)
    operation.removeDependency(dependencies[2])
    #expect(operation.isReady)
    try log.wait(for: "ran")
  }

  @Test func removedDependencyFinishingLaterReleasesNothing() {
    let (removed, kept) = (Operation(), Operation())
    let operation = log.operation("ran", after: [removed, kept])
    operation.removeDependency(removed)
    removed.start()
    #expect(!operation.isReady)
    kept.start()
    #expect(operation.isReady)
  }

  @Test func dependencyAddedToAnOperationWithASlotTakesTheSlotAway() throws {
    let (stalled, operation, dependency) = (StalledQueue(), log.operation("held"), Operation())
    stalled.queue.add(operation)
    stalled.queue.add(log.operation("behind"))
    operation.addDependency(dependency)
    stalled.release.open()
    try stalled.queue.runWhatIsReady()
    #expect(log.events == ["behind"])
    dependency.start()
    try log.wait(for: "held")
  }

  @Test(arguments: [1, 2, 5], [false, true])
  func cycleWaitsUntilItIsBroken(length: Int, byCancelling: Bool) throws {
    let ring = (0..<length).map { log.operation("\($0)") }
    let last = ring[length - 1]
    try withDeadline {
      for index in 1...length { ring[index % length].addDependency(ring[index - 1]) }
    }
    queue.addOperations(ring.reversed(), waitUntilFinished: false)
    try queue.runWhatIsReady()
    #expect(log.events.isEmpty && ring[0].dependencies == [last])
    byCancelling ? ring[0].cancel() : ring[0].removeDependency(last)
    try queue.drain()
    #expect(log.events == (0..<length).dropFirst(byCancelling ? 1 : 0).map(String.init))
    // The members of a ring keep each other alive.
    ring[0].removeDependency(last)
  }

  @Test func dependencyDoesNotKeepItsDependentsAlive() throws {
    let dependency = Operation()
    let survivors = (0..<9).compactMap { index in
      let dependent = log.operation("dependent", after: [dependency])
      return index % 3 == 1 ? dependent : nil
    }
    let dropped = Weak(log.operation("dropped", after: [dependency]))
    #expect(dropped.object == nil)
    dependency.start()
    #expect(survivors.map(\.isReady) == [true, true, true])
  }

  @Test func cancelledDependentMayBeFreedBeforeItsDependencyFinishes() throws {
    let parked = try ParkedOperation()
    func runCancelled() -> Weak<Operation> {
      let dependent = log.operation("dependent", after: [parked.operation])
      queue.add(dependent)
      dependent.cancel()
      return Weak(dependent)
    }
    try runCancelled().waitUntilFreed()
    parked.operation.finish()
    try parked.queue.drain()
  }

  @Test func dependentsMayBeFreedWhileTheirDependencyFinishes() throws {
    for _ in 0..<100 {
      let dependency = Operation()
      var dependents: [Operation] = (0..<20).map { _ in ReadinessOperation(answering: nil) }
      for dependent in dependents { dependent.addDependency(dependency) }
      let watched = dependents.map(Weak.init)
      queue.add(dependency)
      dependents.removeAll()
      for dependent in watched { try dependent.waitUntilFreed() }
    }
  }

  @Test(.singleThreaded)
  func freeingAMillionLongChainFitsASmallStack() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread { try freeChain(of: 1_000_000, finished: false, Operation.init) }
    }
  }

  @Test func freeingAFinishedChainOfSubclassesFitsASmallStack() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread { try freeChain(of: 100_000, finished: true) { BlockOperation {} } }
    }
  }
}

private func freeChain(
  of length: Int, finished: Bool, _ makeLink: @escaping @Sendable () -> Operation
) throws {
  let job = Background(stackSize: 512 * 1024) {
    var last = makeLink()
    let first = Weak(last)
    for _ in 1..<length {
      let next = makeLink()
      next.addDependency(last)
      if finished { last.start() }
      last = next
    }
    let wasAlive = first.object != nil
    last = makeLink()
    return wasAlive && first.object == nil
  }
  #expect(try job.joinWhileComputing())
}
