import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct DependencyTests {
  let log = EventLog()

  @Test func operationIsReadyOnlyWhenEveryDependencyHasFinished() {
    let dependencies = [Operation(), Operation(), Operation()]
    let operation = log.operation("dependent", after: dependencies)
    for index in [1, 2, 0] {
      #expect(!operation.isReady)
      dependencies[index].start()
    }
    #expect(operation.isReady && !operation.isFinished)
  }

  @Test func dependenciesMayBeInAnyQueueOrInNone() throws {
    let (queue, parked, loose) = (OperationQueue.make(limit: 1), try ParkedOperation(), Operation())
    let neighbour = Operation()
    queue.add(log.operation("dependent", after: [neighbour, parked.operation, loose]), neighbour)
    parked.operation.finish()
    try queue.runWhatIsReady()
    #expect(log.events.isEmpty)
    loose.start()
    try log.wait(for: "dependent")
  }

  @Test func cancellationDoesNotSpreadToDependents() throws {
    let dependency = log.operation("dependency")
    let dependent = log.operation("dependent", after: [dependency])
    dependency.cancel()
    try runSerially { $0.add(dependent, dependency) }
    #expect(log.events == ["dependent"] && !dependent.isCancelled)
  }

  @Test(arguments: [1, 40])
  func addingADependencyTwiceCountsOnce(count: Int) {
    let dependencies = (0..<count).map { _ in Operation() }
    let operation = log.operation("dependent", after: dependencies + dependencies.reversed())
    #expect(operation.dependencies == dependencies)
    for dependency in dependencies { dependency.start() }
    #expect(operation.isReady)
  }

  @Test func finishedDependencyIsListedButHoldsNothingBack() throws {
    let dependency = Operation()
    dependency.start()
    let operation = log.operation("dependent", after: [dependency])
    #expect(operation.isReady && operation.dependencies == [dependency])
    try runSerially { $0.add(operation) }
    #expect(log.events == ["dependent"])
  }

  @Test func dependenciesKeepTheOrderAddedAfterFinishing() throws {
    let dependencies = (0..<40).map { _ in Operation() }.shuffled()
    let operation = log.operation("dependent", after: dependencies)
    try runSerially { $0.addOperations([operation] + dependencies, waitUntilFinished: false) }
    #expect(operation.isFinished && operation.dependencies == dependencies)
  }

  @Test(arguments: [4, 40])
  func removingDependenciesKeepsTheOthersInOrder(count: Int) {
    let dependencies = (0..<count).map { _ in Operation() }
    let operation = log.operation("dependent", after: dependencies)
    for removed in [dependencies[2], dependencies[0], dependencies[0], Operation()] {
      operation.removeDependency(removed)
    }
    operation.addDependency(dependencies[0])
    #expect(operation.dependencies == [dependencies[1]] + dependencies[3...] + [dependencies[0]])
    #expect(!operation.isReady)
  }

  @Test func removingAFinishedDependencyLeavesTheOthersUnmet() {
    let (finished, unfinished) = (Operation(), Operation())
    let operation = log.operation("dependent", after: [finished, unfinished])
    finished.start()
    operation.removeDependency(finished)
    #expect(!operation.isReady)
    unfinished.start()
    #expect(operation.isReady)
  }

  @Test func dependenciesAreToldApartByIdentityNotEquality() {
    final class Twin: Operation, @unchecked Sendable {
      override func isEqual(_ object: Any?) -> Bool { object is Twin }
      override var hash: Int { 0 }
    }
    let twins = (0..<40).map { _ in Twin() }
    #expect(log.operation("dependent", after: twins).dependencies.count == 40)
  }

  @Test func dependencyAddedWhileWaitingInAQueueHoldsTheOperationBack() throws {
    let (operation, dependency) = (log.operation("dependent"), log.operation("dependency"))
    try runSerially { queue in
      queue.add(operation, dependency)
      operation.addDependency(dependency)
    }
    #expect(log.events == ["dependency", "dependent"])
  }

  @Test func dependencyAddedWhileExecutingDoesNotStopTheOperation() throws {
    let (parked, dependency) = (try ParkedOperation(), Operation())
    parked.operation.addDependency(dependency)
    parked.operation.finish()
    try parked.queue.drain()
    #expect(parked.operation.dependencies == [dependency])
  }

  @Test(arguments: [-1, 1, 3])
  func fanOutAndFanInCrossQueues(limit: Int) throws {
    let queues = (0..<3).map { _ in OperationQueue.make(limit: limit) }
    let source = log.operation("source")
    let middle = (0..<60).map { _ in log.operation("middle", after: [source]) }
    let sink = log.operation("sink", after: middle)
    queues[0].add(sink)
    for (index, operation) in middle.enumerated() { queues[index % 3].add(operation) }
    queues[1].add(source)
    try sink.join()
    #expect(log.events == ["source"] + Array(repeating: "middle", count: 60) + ["sink"])
  }

  @Test func chainAddedBackwardsRunsForwards() throws {
    var chain: [Operation] = []
    for index in 0..<100 { chain.append(log.operation("\(index)", after: chain.suffix(1))) }
    let queue = OperationQueue()
    queue.addOperations(chain.reversed(), waitUntilFinished: false)
    try queue.drain()
    #expect(log.events == (0..<100).map(String.init))
  }
}
