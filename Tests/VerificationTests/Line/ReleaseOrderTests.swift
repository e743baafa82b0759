import MiniOps
import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// Where an operation that becomes ready late stands among the work that was ready before it.
struct ReleaseOrderTests {
  private let driver = HandDrivenQueue()
  private let log = EventLog()
  private let items = Items()

  /// Counts what has been produced and not yet consumed.
  private final class Items: Sendable {
    private let counts = Locked((held: 0, peak: 0))

    var held: Int { counts.value.held }
    var peak: Int { counts.value.peak }

    func change(by count: Int) {
      counts.update { $0 = ($0.held + count, max($0.peak, $0.held + count)) }
    }
  }

  private func chain(_ name: String, length: Int) -> [Operation] {
    let steps = (0..<length).map { [log] _ in BlockOperation { log.record(name) } }
    for (step, next) in zip(steps, steps.dropFirst()) { next.addDependency(step) }
    return steps
  }

  /// How many steps of a chain of 100 run before work that was added after it.
  private func stepsBeforeLaterWork(
    isClosure: Bool = true, prepare: ([Operation]) -> Void = { _ in }
  ) -> Int? {
    let steps = chain("step", length: 100)
    driver.queue.addOperations(
      steps + chain("later", length: isClosure ? 0 : 1), waitUntilFinished: false)
    if isClosure { driver.queue.addOperation { [log] in log.record("later") } }
    prepare(steps)
    driver.work()
    #expect(log.events.count == 101)
    return log.events.firstIndex(of: "later")
  }

  @Test(arguments: [false, true]) func withNoLimitAChainSoonLetsLaterWorkPass(isClosure: Bool)
    throws
  {
    #expect(try (9...17).contains(#require(stepsBeforeLaterWork(isClosure: isClosure))))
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

  @Test(arguments: 2...8, [false, true])
  func eachShortPipelineEndsBeforeTheNextBegins(length: Int, followsSetUp: Bool) {
    let (names, setUp) = ((0..<50).map(String.init), Operation())
    let pipelines = names.map { chain($0, length: length) }
    for pipeline in pipelines where followsSetUp { pipeline[0].addDependency(setUp) }
    driver.queue.addOperations([setUp] + pipelines.joined(), waitUntilFinished: false)
    driver.work()
    #expect(log.events == names.flatMap { Array(repeating: $0, count: length) })
  }

  /// Begins 50 pairs, of which more than the first few then run while the rest wait.
  private func beginPairs() -> [[Operation]] {
    let pairs = (0..<50).map { chain("\($0)", length: 2) }
    driver.queue.addOperations(Array(pairs.joined()), waitUntilFinished: false)
    driver.work(count: 40)
    return pairs
  }

  @Test(arguments: [false, true]) func aCancelledOrUrgentDependentTakesNoneAlong(isCancelled: Bool)
  {
    let (_, late) = (beginPairs(), chain("late", length: 2))
    for step in late where !isCancelled { step.queuePriority = .high }
    driver.queue.addOperations(late, waitUntilFinished: false)
    if isCancelled { late[1].cancel() }
    driver.work()
    #expect(log.events.filter { $0 != "late" } == (0..<100).map { "\($0 / 2)" })
  }

  @Test func oneThatIsHeldBackAndReleasedAgainKeepsItsPlace() {
    let (pairs, obstacle) = (beginPairs(), Operation())
    for _ in 0..<100 {
      pairs[20][0].addDependency(obstacle)
      pairs[20][0].removeDependency(obstacle)
    }
    driver.work()
    #expect(log.events == (0..<100).map { "\($0 / 2)" })
  }

  @Test func oneThatABarrierStillHoldsKeepsItsPlace() {
    let (_, held, obstacle) = (beginPairs(), chain("held", length: 1)[0], Operation())
    held.addDependency(obstacle)
    driver.queue.addBarrierBlock {}
    driver.queue.addOperation(held)
    for _ in 0..<100 { driver.queue.addOperation { [log] in log.record("later") } }
    obstacle.start()
    driver.work()
    #expect(log.events.firstIndex(of: "held") == 100)
  }

  @Test func theNextBacklogBeginsInTheOrderAdded() {
    _ = beginPairs()
    driver.work()
    let steps = ["a", "b", "c"].flatMap { chain($0, length: 1) }
    let obstacles = [Operation(), Operation()]
    for (step, obstacle) in zip(steps, obstacles) { step.addDependency(obstacle) }
    driver.queue.addOperations(steps, waitUntilFinished: false)
    for obstacle in obstacles.reversed() { obstacle.start() }
    driver.work()
    #expect(log.events.suffix(3) == ["a", "b", "c"])
  }

  @Test func whatIsReleasedInASuspendedQueueKeepsItsPlace() {
    let names = (0..<50).map(String.init)
    let (steps, obstacles) = (
      names.flatMap { chain($0, length: 1) }, names.map { _ in Operation() }
    )
    for (step, obstacle) in zip(steps, obstacles) { step.addDependency(obstacle) }
    driver.queue.isSuspended = true
    driver.queue.addOperations(steps, waitUntilFinished: false)
    for obstacle in obstacles.reversed() { obstacle.start() }
    driver.queue.isSuspended = false
    driver.work()
    #expect(log.events == names)
  }

  @Test func aChainThatConsumesKeepsUpWithItsProducers() {
    let writers = (0..<200).map { [items] _ in BlockOperation { items.change(by: -1) } }
    for (index, writer) in writers.enumerated() {
      let producer = BlockOperation { [items] in items.change(by: 1) }
      writer.addDependency(producer)
      if index > 0 { writer.addDependency(writers[index - 1]) }
      driver.queue.addOperations([producer, writer], waitUntilFinished: false)
    }
    driver.work()
    #expect(items.held == 0 && items.peak == 1)
  }

  @Test func whileNothingElseWaitsDependentsStartInTheOrderAdded() {
    let steps = chain("step", length: 20)
    let ends = ["a", "b", "c"].flatMap { chain($0, length: 1) }
    for end in ends.reversed() { end.addDependency(steps[19]) }
    driver.queue.addOperations(steps + ends, waitUntilFinished: false)
    driver.work()
    #expect(log.events.suffix(3) == ["a", "b", "c"])
  }

  /// Chains produce items. A consumer either depends on its producer or is added by it. A step either
  /// depends on the one before, or on an operation in no queue which that one starts.
  @Test(arguments: 1...40) func producersStayCloseToTheirConsumers(seed: Int) {
    var random = SeededRandom(seed: seed)
    let (chainCount, itemsEach) = (1 + random.below(6), 1 + random.below(4))
    let (queue, items) = (driver.queue, items)
    let consume: @Sendable () -> Void = { items.change(by: -1) }
    var (producers, consumers) = ([Operation](), [Operation]())
    for _ in 0..<chainCount {
      let (addsConsumers, isIndirect) = (random.oneIn(2), random.oneIn(2))
      var previous: Operation?
      for _ in 0..<200 {
        let link = Operation()
        let step = BlockOperation {
          items.change(by: itemsEach)
          if addsConsumers { for _ in 0..<itemsEach { queue.addOperation(consume) } }
          link.start()
        }
        previous.map(step.addDependency)
        previous = isIndirect ? link : step
        producers.append(step)
        for _ in 0..<(addsConsumers ? 0 : itemsEach) {
          consumers.append(BlockOperation(block: consume))
          consumers.last?.addDependency(step)
        }
      }
    }
    if random.oneIn(2) { producers.shuffle(using: &random) }
    queue.addOperations(producers + consumers, waitUntilFinished: false)
    driver.work()
    #expect(queue.operationCount == 0 && items.held == 0)
    #expect(items.peak <= (2 * chainCount + 16) * itemsEach)
  }

  /// A body may block until such work is done, since Foundation and the order added both start that first.
  @Test(arguments: 1...40) func nothingPassesWorkThatWasBothAddedAndReadyEarlier(seed: Int) {
    var random = SeededRandom(seed: seed)
    // Times count the starts so far.
    let starts = Locked([Int]())
    var (operations, needs, addedAt) = ([Operation](), [[Int]](), [Int]())
    while operations.count < 300 {
      for _ in 0..<random.below(40) {
        let index = operations.count
        let operation = BlockOperation { starts.update { $0.append(index) } }
        needs.append(
          (0..<min(index, random.below(3))).map { _ in index - 1 - random.below(min(index, 30)) })
        for other in needs[index] { operation.addDependency(operations[other]) }
        operations.append(operation)
        addedAt.append(starts.value.count)
        driver.queue.addOperation(operation)
      }
      driver.work(count: random.below(20))
    }
    driver.work()

    let startedAt = starts.value.enumerated().sorted { $0.element < $1.element }.map(\.offset)
    let readyAt = needs.indices.map { index in
      needs[index].map { startedAt[$0] + 1 }.reduce(addedAt[index], max)
    }
    let overtaken = needs.indices.filter { early in
      (early..<needs.count).contains {
        readyAt[$0] > readyAt[early] && startedAt[$0] < startedAt[early]
      }
    }
    #expect(startedAt.count == operations.count && overtaken.isEmpty)
  }
}
