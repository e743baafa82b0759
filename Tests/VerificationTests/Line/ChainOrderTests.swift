import MiniOps
import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// Where a dependent stands among the work that was ready before it.
struct ChainOrderTests {
  private let driver = HandDrivenQueue()
  private let log = EventLog()

  private func chain(_ name: String, length: Int) -> [Operation] {
    let steps = (0..<length).map { [log] _ in BlockOperation { log.record(name) } }
    for (step, next) in zip(steps, steps.dropFirst()) { next.addDependency(step) }
    return steps
  }

  /// How many steps of a chain of 100 run before a closure that was added after it.
  private func stepsBeforeLaterWork(prepare: ([Operation]) -> Void = { _ in }) -> Int? {
    let steps = chain("step", length: 100)
    driver.queue.addOperations(steps, waitUntilFinished: false)
    driver.queue.addOperation { [log] in log.record("later") }
    prepare(steps)
    driver.work()
    #expect(log.events.count == 101)
    return log.events.firstIndex(of: "later")
  }

  @Test func withNoLimitOnlyTheFirstStepsOvertakeLaterWork() {
    #expect(stepsBeforeLaterWork() == 8)
  }

  @Test func underALimitEveryStepKeepsItsPlace() {
    driver.queue.maxConcurrentOperationCount = 1
    #expect(stepsBeforeLaterWork() == 100)
  }

  @Test func aHigherPriorityStillGoesFirst() {
    #expect(stepsBeforeLaterWork { for step in $0 { step.queuePriority = .high } } == 100)
  }

  @Test func aChainThatWasMovedToTheFrontStaysThere() {
    #expect(stepsBeforeLaterWork { $0.last?.promoteWithDependencies() } == 100)
  }

  @Test func eachShortPipelineEndsBeforeTheNextBegins() {
    let names = (0..<50).map(String.init)
    driver.queue.addOperations(names.flatMap { chain($0, length: 8) }, waitUntilFinished: false)
    driver.work()
    #expect(log.events == names.flatMap { Array(repeating: $0, count: 8) })
  }

  @Test func whileNothingElseWaitsDependentsStartInTheOrderAdded() {
    let (steps, ends) = (
      chain("step", length: 20), ["a", "b", "c"].flatMap { chain($0, length: 1) }
    )
    for end in ends.reversed() { end.addDependency(steps[19]) }
    driver.queue.addOperations(steps + ends, waitUntilFinished: false)
    driver.work()
    #expect(log.events.suffix(3) == ["a", "b", "c"])
  }

  /// Chains produce items. A consumer either depends on its producer or is added by it.
  @Test(arguments: 1...40) func producersStayCloseToTheirConsumers(seed: Int) {
    var random = SeededRandom(seed: seed)
    let (chainCount, itemsEach) = (
      Int.random(in: 1...4, using: &random), Int.random(in: 1...3, using: &random)
    )
    let (queue, items) = (driver.queue, Locked((held: 0, peak: 0)))
    let consume: @Sendable () -> Void = { items.update { $0.held -= 1 } }
    var (producers, consumers) = ([Operation](), [Operation]())
    for _ in 0..<chainCount {
      let addsConsumers = Bool.random(using: &random)
      let steps = (0..<200).map { _ in
        BlockOperation {
          items.update { $0 = ($0.held + itemsEach, max($0.peak, $0.held + itemsEach)) }
          if addsConsumers { for _ in 0..<itemsEach { queue.addOperation(consume) } }
        }
      }
      for (step, next) in zip(steps, steps.dropFirst()) { next.addDependency(step) }
      for step in addsConsumers ? [] : steps {
        for _ in 0..<itemsEach {
          consumers.append(BlockOperation(block: consume))
          consumers.last?.addDependency(step)
        }
      }
      producers += steps
    }
    if Bool.random(using: &random) { producers.shuffle(using: &random) }
    queue.addOperations(producers + consumers, waitUntilFinished: false)
    driver.work()
    #expect(queue.operationCount == 0 && items.value.held == 0)
    #expect(items.value.peak <= 8 * chainCount * itemsEach)
  }
}
