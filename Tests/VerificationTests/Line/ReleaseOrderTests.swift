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

  /// Runs everything, and adds the next few operations before each step.
  private func work(adding operations: [Operation], perStep count: Int) {
    var unadded = operations[...]
    func addSome() {
      for _ in 0..<count { unadded.popFirst().map(driver.queue.addOperation) }
    }
    addSome()
    driver.work(between: addSome)
    #expect(unadded.isEmpty)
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

  /// How a step of a chain comes by the consumers of what it produces.
  private enum Consumers: CaseIterable {
    case dependOnIt, areAddedAsClosures, areAddedAsOperations, areAddedBehindAnother
  }

  /// A step either depends on the one before, or on an operation in no queue which that one starts.
  private func producingChain(
    length: Int, itemsEach: Int, consumers kind: Consumers, isIndirect: Bool,
    afterAdding: @escaping @Sendable () -> Void = {}
  ) -> (steps: [Operation], consumers: [Operation]) {
    let (queue, items) = (driver.queue, items)
    let consume: @Sendable () -> Void = { items.change(by: -1) }
    @Sendable func consumer(after operation: Operation) -> Operation {
      let consumer = BlockOperation(block: consume)
      consumer.addDependency(operation)
      return consumer
    }
    let links = (0..<length).map { _ in Operation() }
    let steps = links.map { link in
      BlockOperation {
        items.change(by: itemsEach)
        for _ in 0..<itemsEach {
          switch kind {
          case .dependOnIt: break
          case .areAddedAsClosures: queue.addOperation(consume)
          case .areAddedAsOperations: queue.addOperation(BlockOperation(block: consume))
          case .areAddedBehindAnother:
            let first = Operation()
            queue.addOperations([first, consumer(after: first)], waitUntilFinished: false)
          }
        }
        afterAdding()
        link.start()
      }
    }
    for (step, previous) in zip(steps.dropFirst(), isIndirect ? links : steps) {
      step.addDependency(previous)
    }
    let producers = kind == .dependOnIt ? steps.flatMap { repeatElement($0, count: itemsEach) } : []
    return (steps, producers.map(consumer))
  }

  /// Foundation holds the items of up to two steps of each chain, whatever else is waiting. Closures
  /// become operations while another test records a trace, so the bound must hold for any mix of those.
  @Test(arguments: 1...60) func producersStayCloseToTheirConsumers(seed: Int) {
    var random = SeededRandom(seed: seed)
    let (chainCount, itemsEach) = (1 + random.below(random.oneIn(4) ? 30 : 6), 1 + random.below(3))
    let kinds = (0..<1 + random.below(2)).map { _ in Consumers.allCases[random.below(4)] }
    let chains = (0..<chainCount).map {
      producingChain(
        length: 80, itemsEach: itemsEach, consumers: kinds[$0 % kinds.count],
        isIndirect: random.oneIn(2))
    }
    var operations = chains.flatMap(\.steps) + (0..<random.below(2) * 500).map { _ in Operation() }
    if random.oneIn(2) { operations.shuffle(using: &random) }
    driver.queue.addOperations(operations + chains.flatMap(\.consumers), waitUntilFinished: false)
    driver.work()
    #expect(driver.queue.operationCount == 0 && items.held == 0)
    // While the steps add pipelines, the first few of a chain look like a short pipeline themselves.
    let stepsEach = kinds.contains(.areAddedBehindAnother) ? 8 : 2
    #expect(items.peak <= (stepsEach * chainCount + 16) * itemsEach)
  }

  @Test(arguments: Consumers.allCases.dropFirst(), [1, 5])
  private func aProducerAmongOtherWorkStaysCloseToItsConsumers(kind: Consumers, spacing: Int) {
    let steps = producingChain(length: 200, itemsEach: 1, consumers: kind, isIndirect: false).steps
    driver.queue.addOperations(
      steps.flatMap { [$0] + (0..<spacing).map { _ in Operation() } }, waitUntilFinished: false)
    driver.work()
    #expect(items.held == 0 && items.peak <= 18)
  }

  @Test func aChainWhoseStepsEachWaitForOtherWorkStaysCloseToItsConsumers() {
    let chain = producingChain(
      length: 200, itemsEach: 1, consumers: .areAddedAsOperations, isIndirect: false)
    for step in chain.steps {
      let preparation = Operation()
      step.addDependency(preparation)
      driver.queue.addOperations([preparation, step], waitUntilFinished: false)
    }
    driver.work()
    #expect(items.held == 0 && items.peak <= 18)
  }

  @Test(arguments: Consumers.allCases.dropFirst(), [1, 2, 5])
  private func aChainThatIsStillBeingAddedStaysCloseToItsConsumers(
    kind: Consumers, addsPerStep: Int
  ) {
    let chain = producingChain(length: 400, itemsEach: 3, consumers: kind, isIndirect: false)
    work(adding: chain.steps, perStep: addsPerStep)
    #expect(items.held == 0 && items.peak <= 18 * 3)
  }

  /// Runs everything as the pool does while work piles up, when a worker may leave after each operation.
  private func workOldestFirst() {
    while driver.queue.operationCount > 0 {
      driver.work(count: 1, options: WorkerOptions(servesOldestFirst: true))
    }
  }

  @Test func whileWorkPilesUpALongChainLetsAWholeBacklogPass() {
    let backlog = (0..<100).flatMap { _ in chain("later", length: 1) }
    driver.queue.addOperations(chain("step", length: 100) + backlog, waitUntilFinished: false)
    workOldestFirst()
    #expect(log.events.lastIndex(of: "later") == 109)
  }

  @Test func whileWorkPilesUpShortPipelinesKeepTheirOrder() {
    _ = beginPairs()
    workOldestFirst()
    #expect(log.events == (0..<100).map { "\($0 / 2)" })
  }

  /// A second worker's releases come between a step's adds and its finish.
  @Test func otherReleasesDoNotHideWhatAChainAdds() {
    nonisolated(unsafe) let driver = driver  // Everything runs on this thread.
    let steps = producingChain(
      length: 100, itemsEach: 1, consumers: .areAddedBehindAnother, isIndirect: false
    ) { driver.work(count: 2) }.steps
    let pairs = (0..<300).flatMap { _ in chain("pair", length: 2) }
    driver.queue.addOperations(steps + pairs, waitUntilFinished: false)
    driver.work()
    #expect(items.held == 0 && items.peak <= 24)
  }

  @Test func whatIsAddedDuringASuspensionKeepsItsPlace() {
    let (late, obstacle) = (chain("late", length: 1)[0], Operation())
    let backlog = (0..<100).flatMap { _ in chain("backlog", length: 1) }
    driver.queue.addOperations(chain("step", length: 100) + backlog, waitUntilFinished: false)
    for _ in 0..<20 { driver.work(count: 1, options: WorkerOptions(servesOldestFirst: true)) }
    driver.queue.isSuspended = true
    late.addDependency(obstacle)
    driver.queue.addOperations([late] + chain("last", length: 1), waitUntilFinished: false)
    obstacle.start()
    driver.queue.isSuspended = false
    driver.work()
    #expect(log.events.filter { $0.hasPrefix("la") } == ["late", "last"])
  }

  @Test func earlierAddsDoNotCountAgainstTheNextBacklog() {
    for _ in 0..<20 {
      driver.queue.addOperations(chain("early", length: 2), waitUntilFinished: false)
      driver.work()
    }
    _ = beginPairs()
    driver.work()
    #expect(log.events.suffix(100) == (0..<100).map { "\($0 / 2)" })
  }

  /// The adds come between the steps, and the last of them may be the first stage of a pipeline.
  @Test(arguments: [2, 3, 8], [3, 7])
  func pipelinesThatAreAddedMeanwhileStillRunOneByOne(length: Int, addsPerStep: Int) {
    let names = (0..<200).map(String.init)
    work(adding: names.flatMap { chain($0, length: length) }, perStep: addsPerStep)
    #expect(log.events == names.flatMap { Array(repeating: $0, count: length) })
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
