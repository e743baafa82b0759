import MiniOps
import TestSupport
import Testing

@testable import MiniOpsCore

/// A wait for a whole queue searches a long line in several events.
@Suite(.blocking) struct KnownWaitTests {
  @Test(arguments: [1_999, 2_000, 4_500], [false, true])
  func itFindsEveryDependencyInAnotherQueue(count: Int, runsThem: Bool) {
    let (awaited, other) = (HandDrivenQueue(), HandDrivenQueue())
    let dependencies = (0..<count).map { _ in Operation() }
    for dependency in dependencies {
      let dependent = Operation()
      dependent.addDependency(dependency)
      awaited.queue.addOperation(dependent)
    }
    other.queue.addOperations(dependencies, waitUntilFinished: false)

    var found: [Operation?] = []
    var left = Int.max
    let wait = KnownWait(for: .queue(awaited.queue))
    let isComplete = wait.forEachNeed(examining: &left) { queue, operation in
      if queue === other.queue { found.append(operation) }
      if runsThem && operation != nil { (queue === other.queue ? other : awaited).work(count: 1) }
      return true
    }
    #expect(isComplete && found == dependencies)
    other.work()
    awaited.work()
  }

  /// The barrier leaves between two runs of the search, which must not go on to later work.
  @Test func aSearchBeforeABarrierEndsThereAfterThatHasLeft() {
    let (awaited, other) = (HandDrivenQueue(), HandDrivenQueue())
    let (needed, unneeded, target) = (Operation(), Operation(), Operation())
    func addDependent(of dependency: Operation) {
      let dependent = Operation()
      dependent.addDependency(dependency)
      awaited.queue.addOperation(dependent)
    }
    for _ in 0..<3_000 { addDependent(of: needed) }
    awaited.queue.addBarrierBlock {}
    awaited.queue.addOperation(target)
    addDependent(of: unneeded)
    other.queue.addOperations([needed, unneeded], waitUntilFinished: false)

    var (found, left) = ([Operation?](), Int.max)
    KnownWait(for: .operation(target)).forEachNeed(examining: &left) { queue, operation in
      guard queue === other.queue else { return true }
      found.append(operation)
      other.work(count: 1)
      awaited.work()
      return true
    }
    #expect(found == [needed])
    other.work()
    awaited.work()
  }

  @Test(arguments: [false, true]) func aShortSearchExaminesOnlyTheNearestPart(ofQueue: Bool) {
    let (awaited, other) = (HandDrivenQueue(), HandDrivenQueue())
    let (dependencies, dependent) = ((0..<1_000).map { _ in Operation() }, Operation())
    for dependency in dependencies { dependent.addDependency(dependency) }
    awaited.queue.addOperation(dependent)
    other.queue.addOperations(dependencies, waitUntilFinished: false)

    var found: [Operation?] = []
    let wait = KnownWait(for: ofQueue ? .queue(awaited.queue) : .operation(dependent))
    var left = 20
    wait.forEachNeed(examining: &left) { queue, operation in
      if queue === other.queue { found.append(operation) }
      return true
    }
    #expect(found == Array(dependencies.prefix(20)) && left == 0)
    other.work()
    awaited.work()
  }
}
