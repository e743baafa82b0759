import Dispatch
import MiniOpsPolicies
import MiniOpsTesting
import ProgramModel
import TestSupport
import Testing

@Suite(.blocking) struct CriticalPathTests {
  /// The names of a batch, in the order that it was added.
  private func order(of steps: [Operation], cost: (Operation) -> Double = { _ in 1 }) -> [String] {
    let queue = makeQueue(limit: 1, isSuspended: true)
    queue.addCriticalPathFirst(steps, cost: cost)
    let added = queue.operations
    queue.cancelAllOperations()
    queue.isSuspended = false
    queue.waitUntilAllOperationsAreFinished()
    for step in steps { step.dependencies.forEach(step.removeDependency) }
    return added.compactMap(\.name)
  }

  private func makeSteps(_ names: some Sequence<some CustomStringConvertible>) -> [Operation] {
    names.map { name in
      let step = Operation()
      step.name = name.description
      return step
    }
  }

  @Test func withNoLimitALongChainStillKeepsItsPlace() throws {
    let (queue, log) = (OperationQueue(), EventLog())
    let underlying = DispatchQueue(label: "serial")
    queue.underlyingQueue = underlying
    let steps = (0..<30).map { index in BlockOperation { log.record(index < 5 ? "loose" : "link") }
    }
    for index in 6..<30 { steps[index].addDependency(steps[index - 1]) }
    queue.addCriticalPathFirst(steps)
    queue.waitUntilAllOperationsAreFinished()
    #expect(log.events.firstIndex(of: "loose") == 24)
  }

  @Test(arguments: [(false, 12), (true, 8)])
  func aChainBehindLooseStepsStartsFirst(isSorted: Bool, seconds: Double) throws {
    try simulate(seeds: 0..<20) { simulation in
      let steps = (0..<16).map { _ in TaskOperation { try await simulation.sleep(1) } }
      for index in 9..<16 { steps[index].addDependency(steps[index - 1]) }
      let queue = makeQueue(limit: 2)
      if isSorted {
        queue.addCriticalPathFirst(steps)
      } else {
        queue.addOperations(steps, waitUntilFinished: false)
      }
      await queue.untilIdle()
      #expect(simulation.seconds == seconds)
    }
  }

  @Test func priorityComesBeforeThePath() throws {
    try simulate { _ in
      let (log, queue) = (EventLog(), makeQueue(limit: 1))
      let (loose, urgent, head) = (log.operation("l"), log.operation("u"), log.operation("h"))
      urgent.queuePriority = .high
      queue.addCriticalPathFirst([loose, urgent, head, log.operation("t", after: head)])
      await queue.untilIdle()
      #expect(log.text == "uhlt")
    }
  }

  @Test func aCycleCountsAsOneStep() {
    let steps = makeSteps("abcde")
    for (step, dependency) in [(1, 1), (2, 3), (3, 2), (2, 4)] {
      steps[step].addDependency(steps[dependency])
    }
    #expect(order(of: steps).joined() == "ecdab")
  }

  @Test func dependenciesOutsideTheBatchCountForNothing() {
    let steps = makeSteps("ab")
    steps[1].addDependency(Operation())
    #expect(order(of: steps).joined() == "ab" && order(of: []).isEmpty)
  }

  @Test func aLongChainNeedsNoDeepStack() {
    let steps = makeSteps(0..<(hasSanitizer ? 3_000 : 30_000))
    for (step, next) in zip(steps, steps.dropFirst()) { step.addDependency(next) }
    #expect(order(of: steps) == steps.reversed().map(\.name))
  }

  @Test func generatedGraphsAreSortedByTheDefinition() {
    for seed in 0..<200 {
      var random = SeededRandom(seed: seed)
      let count = 1 + random.below(12)
      let costs = (0..<count).map { _ in Double(random.below(6)) }
      let dependents = (0..<count).map { step in
        (step + 1..<count).filter { _ in random.oneIn(4) }
      }
      func path(from step: Int) -> Double { costs[step] + (dependents[step].map(path).max() ?? 0) }

      let steps = makeSteps(0..<count)
      for step in 0..<count {
        for dependent in dependents[step] { steps[dependent].addDependency(steps[step]) }
      }
      let listed = (0..<count).shuffled(using: &random)
      var asked: [Int] = []
      let found = order(of: listed.map { steps[$0] }) { operation in
        asked += steps.indices.filter { steps[$0] === operation }
        return costs[asked[asked.count - 1]]
      }
      let expected = listed.sorted { path(from: $0) > path(from: $1) }
      #expect(found == expected.map(String.init) && asked == listed, "seed \(seed)")
    }
  }
}
