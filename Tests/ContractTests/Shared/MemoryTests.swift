import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct MemoryTests {
  @Test func queueLivesWhileItHasOperationsAndIsFreedAfterwards() throws {
    let (key, log) = (Operation(), EventLog())
    func abandon() -> Weak<OperationQueue> {
      let queue = OperationQueue()
      queue.add(log.operation("ran", after: [key]))
      return Weak(queue)
    }
    let queue = abandon()
    #expect(queue.object != nil)
    key.start()
    try log.wait(for: "ran")
    try queue.waitUntilFreed()
  }

  @Test func finishedOperationDoesNotKeepItsQueue() throws {
    let operation = HeldOperation()
    func abandon() -> Weak<OperationQueue> {
      let queue = OperationQueue.make(limit: 1)
      queue.add(operation)
      return Weak(queue)
    }
    let queue = abandon()
    try operation.started.wait()
    #expect(queue.object != nil)
    operation.finish()
    try queue.waitUntilFreed()
    #expect(operation.isFinished)
  }

  @Test(arguments: [-1, 1])
  func queueReleasesFinishedOperationsWhileOthersRemain(limit: Int) throws {
    let (queue, key, freed) = (OperationQueue.make(limit: limit), Operation(), Locked(0))
    queue.add(EventLog().operation("remains", after: [key]))
    for _ in 0..<20 {
      queue.addOperation { [captured = OnDeinit { freed.increment() }] in _ = captured }
    }
    try freed.wait { $0 == 20 }
    key.start()
    try queue.drain()
  }

  @Test func finishedOperationIsReleasedBeforeTheNextOneReturns() throws {
    let (queue, freed, blocked) = (OperationQueue.make(limit: 1), Gate(), BlockedOperation())
    queue.isSuspended = true
    queue.addOperation { [captured = OnDeinit { freed.open() }] in _ = captured }
    queue.add(blocked)
    queue.isSuspended = false
    try freed.wait()
    blocked.release.open()
  }

  @Test func dependentKeepsItsDependencyUntilItIsRemoved() throws {
    let dependent = Operation()
    func link() -> Weak<Operation> {
      let dependency = Operation()
      dependent.addDependency(dependency)
      dependency.start()
      return Weak(dependency)
    }
    let dependency = link()
    dependent.removeDependency(try #require(dependency.object))
    try dependency.waitUntilFreed()
    #expect(dependent.dependencies.isEmpty)
  }

  @Test(arguments: [false, true])
  func droppedGraphIsFreed(afterRunning: Bool) throws {
    func build() throws -> [Weak<Operation>] {
      let log = EventLog()
      let top = log.operation("top")
      let sides = [log.operation("left", after: [top]), log.operation("right", after: [top])]
      let diamond = [top] + sides + [log.operation("bottom", after: sides)]
      if afterRunning { try runSerially { $0.addOperations(diamond, waitUntilFinished: false) } }
      return diamond.map(Weak.init)
    }
    for operation in try build() { try operation.waitUntilFreed() }
  }
}
