import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// Programs that need a machine which the tests may not have, or that the search is slow to find.
@Suite(.blocking, .plainArithmetic)
struct PoolCaseTests {
  typealias Batch = BlockingProgram.Batch
  typealias Step = BlockingProgram.Step

  func run(
    on machine: BlockingProgram.Machine, groups: [BlockingProgram.QueueGroup] = [.init()],
    _ main: Step...
  ) -> Outcome {
    let program = BlockingProgram(machine: machine, groups: groups, main: main)
    #expect(PoolComparison().promisesBroken(by: program, among: PoolPromise.allCases).isEmpty)
    var pool = MiniOpsPool(CompiledProgram(program))
    return pool.run()
  }

  /// For a long program with a bound of its own, which is tighter than Foundation's time.
  func time(cores: Int, groups: [BlockingProgram.QueueGroup], _ main: [Step]) throws
    -> VirtualTime
  {
    let program = BlockingProgram(machine: .init(cores: cores), groups: groups, main: main)
    var pool = MiniOpsPool(CompiledProgram(program))
    return try #require(pool.run().finishTime)
  }

  @Test(arguments: [1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30])
  func aCoreIdlesOnlyForPartOfTheTimeThatABodyComputedBeforeItBlocked(milliseconds: Int) throws {
    let body: [Step] = [.compute(milliseconds * 1_000), .meet(0, parties: 54)]
    let outcome = run(on: .init(cores: 54, quota: 1), .add(Batch(54, to: 0, body: body)))
    let computing = VirtualTime(54 * milliseconds) * .millisecond
    #expect(try #require(outcome.finishTime) <= computing * 8 / 5 + 50 * .millisecond)
  }

  @Test(arguments: [BlockingProgram.Quality.utility, .default])
  func finishesThatEndInCompletionBlocksAreNoStall(quality: BlockingProgram.Quality) {
    let body: [Step] = [.hold(megabytes: 0, descriptors: 1), .compute(100_000)]
    let outcome = run(
      on: .init(cores: 64, quota: 2), groups: [.init(count: 4, quality: quality)],
      .add(Batch(100, to: 0, body: body, completion: [.compute(40_000)])))
    #expect(outcome.peak.descriptors <= 2)
  }

  @Test(arguments: [1, 2, 8], [100, 300])
  func aSpentBudgetStillHasAThreadForAQueueWithNone(cores: Int, megabytes: Int) throws {
    let waiters = Batch(
      40, to: 0, body: [.hold(megabytes: megabytes, descriptors: 0), .waitFor(0)])
    let main: [Step] = [.add(waiters), .sleep(350_000), .add(Batch(1, to: 1, body: [.set(0)]))]
    #expect(try time(cores: cores, groups: [.init(), .init()], main) < 2_100 * .millisecond)
  }

  @Test func dearSpinnersThatStartAtDifferentTimesGetTheirWork() {
    let spinner = Batch(1, to: 0, body: [.hold(megabytes: 300, descriptors: 0), .spinOn(0)])
    let outcome = run(
      on: .init(cores: 2), .add(Batch(1, to: 0, body: [.runChild(700_000)])), .add(spinner),
      .add(spinner), .add(Batch(1, to: 0, body: [.set(0)])))
    #expect(outcome.finishTime != nil)
  }

  @Test func aLongCompletionBlockLeavesItsQueueAThread() throws {
    let outcome = run(
      on: .init(cores: 1), groups: [.init(limit: 1, quality: .utility)],
      .add(Batch(20, to: 0, body: [.sleep(100_000)], completion: [.compute(100_000)])))
    #expect(try #require(outcome.finishTime) < 2_500 * .millisecond)
  }

  @Test(arguments: [60, 100, 150, 300], Settings.cases(2, 4, 16))
  func completionBlocksThatSleepIdleNoCoreBetweenLongBodies(milliseconds: Int, cores: Int) throws {
    let batch = Batch(
      100 * cores, to: 0, body: [.compute(1_000 * milliseconds)], completion: [.sleep(30_000)])
    let time = try time(cores: cores, groups: [.init(quality: .utility)], [.add(batch)])
    #expect(time < VirtualTime(103 * milliseconds) * .millisecond)
  }

  @Test func spinnersInManyQueuesGetWorkThatWasAddedBeforeOtherWaiters() {
    let outcome = run(
      on: .init(cores: 6, quota: 2), groups: [.init(count: 5)],
      .add(Batch(5, to: 0, body: [.spinOn(0)])), .add(Batch(1, to: 0, body: [.set(0)])),
      .add(Batch(10, to: 0, body: [.waitFor(1)])), .add(Batch(1, to: 0, body: [.set(1)])))
    #expect(outcome.finishTime != nil)
  }

  @Test func theFloorGrowsThoughSleepsEndAsItIsLookedAt() throws {
    let body: [Step] = [.hold(megabytes: 300, descriptors: 0), .sleep(1_000_000)]
    let outcome = run(
      on: .init(cores: 1), groups: [.init(count: 20)], .add(Batch(20, to: 0, body: body)))
    #expect(try #require(outcome.finishTime) < 7 * .second)
  }

  @Test func theFloorGrowsThoughCompletionBlocksFollowWholeSecondsOfSleep() throws {
    let outcome = run(
      on: .init(cores: 1), groups: [.init(), .init()],
      .add(Batch(6, to: 0, body: [.hold(megabytes: 300, descriptors: 0), .sleep(50)])),
      .add(Batch(18, to: 1, body: [.sleep(2_000_000)], completion: [.compute(300)])))
    #expect(try #require(outcome.finishTime) < 10 * .second)
  }

  @Test func spinnersDoNotTakeTheThreadsOfEarlierWorkInAnotherBusyQueue() {
    let outcome = run(
      on: .init(cores: 3, quota: 2), groups: [.init(), .init()],
      .add(Batch(1, to: 0, body: [])), .add(Batch(2, to: 1, body: [.waitFor(0)])),
      .add(Batch(1, to: 1, body: [.set(0)])), .add(Batch(1, to: 1, body: [])),
      .add(Batch(1, to: 1, body: [.set(1)])), .add(Batch(4, to: 0, body: [.spinOn(1)])))
    #expect(outcome.finishTime != nil)
  }

  @Test func aGainOnTheFloorsThreadsMakesTrialsComeOneAtATime() {
    let body: [Step] = [.hold(megabytes: 0, descriptors: 16), .sleep(300)]
    let outcome = run(
      on: .init(cores: 7, descriptorLimit: 256), .add(Batch(31, to: 0, body: [.waitFor(0)])),
      .sleep(300_000), .add(Batch(14, to: 0, body: body)), .set(0))
    #expect(outcome.peak.descriptors <= 12 * 16)
  }

  @Test(arguments: [0, 1]) func theFloorDoesNotGrowWhileTheThreadsOfWaitsCompute(parked: Int) {
    let child = Batch(8, to: 0, body: [.hold(megabytes: 1, descriptors: 0), .compute(100_000)])
    let outcome = run(
      on: .init(cores: 1 + parked), groups: [.init(count: 8), .init(quality: .utility)],
      .add(Batch(parked, to: 0, body: [.park])),
      .add(Batch(50, to: 1, body: [.sleep(300), .addAndWait(child)])))
    #expect(outcome.peak.megabytes <= 20)
  }

  @Test(arguments: [1, 2, 8]) func spinnersGetThreadsThatDispatchHasFromAnEarlierStall(cores: Int) {
    let count = 2 * cores + 1
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init()],
      main: [
        .add(Batch(count, to: 0, body: [.waitFor(0)])), .add(Batch(1, to: 0, body: [.set(0)])),
        .add(Batch(count, to: 0, body: [.spinOn(1)])), .add(Batch(1, to: 0, body: [.set(1)])),
      ])
    #expect(PoolComparison().runOnFoundation(CompiledProgram(program)).finishTime != nil)
    #expect(PoolComparison().promisesBroken(by: program, among: [.finishes]).isEmpty)
  }

  @Test(arguments: [1, 2, 8]) func waitsInALoopTakeNothingFromTheFloor(cores: Int) throws {
    let loops = (0..<8 * cores).map { index in
      let wait = Step.addAndWait(Batch(1, to: 2 + index, body: [.compute(20_000)]))
      return Step.add(Batch(1, to: 0, body: Array(repeating: wait, count: 40)))
    }
    let program = BlockingProgram(
      machine: .init(cores: cores),
      groups: [.init(limit: 100, quality: .utility), .init()] + loops.map { _ in .init() },
      main: loops + [.sleep(500_000), .add(Batch(1, to: 1, body: [.sleep(10_000_000)]))])
    var pool = MiniOpsPool(CompiledProgram(program))
    #expect(try #require(pool.run().finishTime) < 11 * .second)
  }

  @Test(arguments: Settings.cases((4, 4), (60, 8)))
  func longBodiesGainFewThreads(seconds: Int, most: Int) {
    let body: [Step] = [.hold(megabytes: 1, descriptors: 0), .compute(seconds * 1_000_000)]
    #expect(run(on: .init(cores: 2), .add(Batch(40, to: 0, body: body))).peak.megabytes <= most)
  }

  @Test(arguments: Settings.cases((2, 1_000), (8, 1_000), (8, 30_000), (32, 4_000)), [0, 1])
  func workThatComputesUsesEveryCoreBesideParkedOperations(
    size: (cores: Int, time: Int), group: Int
  ) throws {
    let work = Batch(size.cores * 500_000 / size.time, to: group, body: [.compute(size.time)])
    let main: [Step] = [.add(Batch(64, to: 0, body: [.park])), .sleep(1_000_000), .add(work)]
    #expect(try time(cores: size.cores, groups: [.init(), .init()], main) < 1_700 * .millisecond)
  }

  /// The cores alone would allow two seconds.
  @Test(arguments: Settings.cases((2, 1_000, 1), (8, 20_000, 1), (2, 1_000, 200), (8, 4_000, 200)))
  func bodiesThatComputeBeforeTheySleepGoWide(cores: Int, work: Int, queues: Int) throws {
    let batch = Batch(cores * 2_000_000 / work, to: 0, body: [.compute(work), .sleep(5 * work)])
    let group = BlockingProgram.QueueGroup(count: queues, limit: queues > 1 ? 1 : nil)
    #expect(try time(cores: cores, groups: [group], [.add(batch)]) < 3_500 * .millisecond)
  }

  /// The sleeps outlast the backlog, so the time says when the last of them began.
  @Test(arguments: [(32, 100), (nil, 250)] as [(Int?, Int)], [2, 8])
  func blockedWorkGoesWideBesideManyQueuesThatCompute(
    queue: (limit: Int?, milliseconds: Int), cores: Int
  ) throws {
    let backlog = Batch(cores * 400, to: 0, body: [.compute(3_000)])
    let blocked = Batch(32, to: 1, body: [.sleep(10_000_000)])
    let time = try time(
      cores: cores, groups: [.init(count: 20 * cores), .init(limit: queue.limit)],
      [.add(backlog), .sleep(100_000), .add(blocked)])
    // The first of them waits for its turn.
    #expect(time < VirtualTime(10_160 + queue.milliseconds) * .millisecond)
  }

  @Test func completionBlocksThatComputeDoNotKeepOperationsFromTheirSleep() throws {
    let outcome = run(
      on: .init(cores: 2), groups: [.init(limit: 2)],
      .add(Batch(120, to: 0, body: [.sleep(50_000)], completion: [.compute(30_000)])))
    #expect(try #require(outcome.finishTime) < 3_300 * .millisecond)
  }

  @Test func completionBlocksThatSleepLeaveTheCoreToTheirQueue() throws {
    let outcome = run(
      on: .init(cores: 1), groups: [.init(quality: .utility)],
      .add(Batch(300, to: 0, body: [.compute(4_050)], completion: [.sleep(4_000)])))
    #expect(try #require(outcome.finishTime) < 1_700 * .millisecond)
  }

  @Test func aQueueDoesNotPauseInVainForBatchAfterBatch() throws {
    let batch = Batch(100, to: 0, body: [], completion: [.withLock(0, [])])
    let round: [Step] = [.withLock(0, [.addAndWait(batch)]), .sleep(10_000)]
    let main = Array(repeatElement(round, count: 50).joined())
    #expect(try time(cores: 2, groups: [.init(quality: .utility)], main) < 800 * .millisecond)
  }

  @Test(arguments: [1, 2]) func aWaiterIsPricedWithTheWorkThatItWaitsFor(cores: Int) {
    let body: [Step] = [.compute(15_000), .hold(megabytes: 40, descriptors: 0), .sleep(300_000)]
    let waiters = (1...40).map {
      Batch(1, to: 0, body: [.addAndWait(Batch(1, to: $0, body: body))])
    }
    let inner = waiters.map { _ in BlockingProgram.QueueGroup(quality: .userInitiated) }
    var pool = MiniOpsPool(
      CompiledProgram(
        BlockingProgram(
          machine: .init(cores: cores), groups: [.init()] + inner, main: waiters.map(Step.add))))
    #expect(pool.run().peak.megabytes <= 40 * (cores + 4) + 200)
  }

  @Test func aSpinnerThatStartedEarlyDoesNotStopTheFloorForGood() {
    let outcome = run(
      on: .init(cores: 2), groups: [.init(), .init()], .add(Batch(3, to: 0, body: [.park])),
      .add(Batch(4, to: 1, body: [.sleep(300_000)])), .add(Batch(1, to: 0, body: [.spinOn(0)])),
      .add(Batch(1, to: 0, body: [.set(0)])))
    #expect(outcome.finishTime != nil)
  }

  @Test func aSpinnerOnTheOnlyCoreDoesNotStopTheFloorForGood() {
    let (child, rival) = (Batch(1, to: 0, body: []), Batch(1, to: 0, body: [.withLock(0, [])]))
    let bodies: [Step] = [.spinOn(1), .take(2), .set(1), .signal(2)]
    let program = BlockingProgram(
      machine: .init(cores: 1), groups: [.init()],
      main: [.add(Batch(1, to: 0, body: [.withLock(0, [.add(rival), .addAndWait(child)])]))]
        + [.sleep(1_000)] + bodies.map { .add(Batch(1, to: 0, body: [$0])) })
    var pool = MiniOpsPool(CompiledProgram(program)) { $0.mostExtras = 0 }
    #expect(pool.run().finishTime != nil)
  }

  @Test func aThreadThatHasJustWokenIsNotTakenForASpinner() {
    let body: [Step] = [.hold(megabytes: 300, descriptors: 0), .withLock(0, [.compute(1_000)])]
    let outcome = run(
      on: .init(cores: 2, quota: 1),
      .withLock(0, [.add(Batch(9, to: 0, body: body)), .sleep(700_000)]))
    #expect(outcome.peak.megabytes <= 900)
  }

  @Test func longBodiesThatAreDearAreJoinedByOnlyOne() {
    let body: [Step] = [.hold(megabytes: 300, descriptors: 0), .compute(2_000_000)]
    let outcome = run(on: .init(cores: 16), .add(Batch(64, to: 0, body: body)))
    #expect(outcome.peak.megabytes <= 17 * 300)
  }

  @Test(arguments: [(4, 3), (8, 6), (32, 2)])
  func theThreadForBodiesThatMayBeSpinningIsCharged(cores: Int, quota: Int) {
    let body: [Step] = [.hold(megabytes: 300, descriptors: 0), .compute(1_000_000)]
    let outcome = run(
      on: .init(cores: cores, quota: quota), .add(Batch(cores + 2, to: 0, body: body)))
    #expect(outcome.peak.megabytes <= (cores + 1) * 300)
  }

  @Test func extraThreadsDoNotAllBeginCompletionBlocks() {
    let block: [Step] = [.hold(megabytes: 0, descriptors: 16), .waitFor(0)]
    let outcome = run(
      on: .init(cores: 3, descriptorLimit: 256), groups: [.init(count: 68)],
      .add(Batch(200, to: 0, body: [.sleep(15_000)], completion: block)),
      .add(Batch(1, to: 0, body: [.set(0)])))
    #expect(outcome.peak.descriptors < 256)
  }

  @Test func extraThreadsThatHaveBecomeDearTakeNoFurtherOperation() {
    let body: [Step] = [.hold(megabytes: 10, descriptors: 0), .sleep(50_000)]
    let outcome = run(
      on: .init(cores: 2), .add(Batch(500, to: 0, body: [.sleep(50_000)])),
      .add(Batch(500, to: 0, body: body)))
    #expect(outcome.peak.megabytes <= 300)
  }

  @Test(arguments: [(2, 300), (6, 50)])
  func aTrialThatNoReviewCouldPriceProvesNothing(cores: Int, megabytes: Int) {
    let body: [Step] = [.hold(megabytes: megabytes, descriptors: 0), .sleep(300)]
    let outcome = run(on: .init(cores: cores), .add(Batch(200, to: 0, body: body)))
    #expect(outcome.peak.megabytes <= (cores + 1) * megabytes + 200)
  }

  /// Each holds a descriptor, which counts how many run at once.
  private func widthOfOperations(taking steps: [Step], cores: Int, after milliseconds: Int) -> Int {
    widthOfOperations(
      taking: Array(repeating: steps, count: 100), cores: cores, after: milliseconds)
  }

  private func widthOfOperations(taking bodies: [[Step]], cores: Int, after milliseconds: Int)
    -> Int
  {
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init(), .init(limit: 1)],
      main: bodies.map { .add(Batch(1, to: 0, body: [.hold(megabytes: 0, descriptors: 1)] + $0)) })
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.now < VirtualTime(milliseconds) * .millisecond && pool.step() {}
    return pool.process.outcome.peak.descriptors
  }

  @Test(arguments: [1, 2, 8], [1_000, 3_000])
  func longOperationsThatTakeTurnsStayNarrow(cores: Int, microseconds: Int) {
    let sleep = Step.sleep(microseconds)
    for turn in [.withLock(0, [sleep]), Step.addAndWait(Batch(1, to: 1, body: [sleep]))] {
      let turns = [Step](repeating: turn, count: 40)
      #expect(widthOfOperations(taking: turns, cores: cores, after: 2_000) <= max(48, 8 * cores))
    }
  }

  @Test(arguments: Settings.cases(2, 1, 8), [2, 5, 10, 20])
  func soDoThoseAmongWhichAFewAreShort(cores: Int, oneIn count: Int) {
    let bodies = (1...200).map {
      [Step](repeating: .withLock(0, [.sleep(3_000)]), count: $0.isMultiple(of: count) ? 1 : 40)
    }
    #expect(widthOfOperations(taking: bodies, cores: cores, after: 6_000) <= 70)
  }

  @Test(arguments: Settings.cases(30, 10, 60)) func soDoThoseBesideParkedOnes(count: Int) {
    let turns = [Step](repeating: .withLock(0, [.sleep(1_000)]), count: 100)
    let bodies =
      Array(repeating: [Step.park], count: count) + Array(repeating: [], count: 5)
      + Array(repeating: turns, count: 200)
    #expect(widthOfOperations(taking: bodies, cores: 2, after: 4_000) <= count + 48)
  }

  @Test(arguments: [20, 40, 100]) func aLaterBatchDoesNotAnswerForSuchOperations(count: Int) throws
  {
    let turns = [Step](repeating: .withLock(0, [.sleep(300)]), count: 40)
    let first = Step.addAndWait(Batch(count, to: 0, body: turns))
    let later = Step.add(Batch(60, to: 0, body: [.meet(0, parties: 60)]))
    let times = try [[first], [first, later]].map { try time(cores: 2, groups: [.init()], $0) }
    #expect(times[1] - times[0] < 300 * .millisecond)
  }

  /// On many cores they begin together, and so wake in bursts.
  @Test(arguments: Settings.cases(8, 1, 2, 16, 24), [7_000, 10_000, 13_000, 30_000])
  func longOperationsThatSleepIndependentlyGoWide(cores: Int, microseconds: Int) {
    // None finishes in this time, which could widen the queue for another reason.
    let sleeps = [Step](repeating: .sleep(microseconds), count: 100)
    #expect(widthOfOperations(taking: sleeps, cores: cores, after: 250) >= 32)
    #expect(widthOfOperations(taking: sleeps, cores: cores, after: 500) >= 64)
  }

  @Test func childrenThatComputeGetNoMoreThreadsThanOnFoundation() {
    let body: [Step] = [.hold(megabytes: 0, descriptors: 1), .runChild(50_000)]
    #expect(run(on: .init(cores: 4), .add(Batch(100, to: 0, body: body))).peak.descriptors <= 8)
  }
}
