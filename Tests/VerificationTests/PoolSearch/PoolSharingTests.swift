import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// How the oldest work and later work share the cores. The search times only whole programs.
@Suite(.blocking, .plainArithmetic)
struct PoolSharingTests {
  typealias Batch = BlockingProgram.Batch

  /// Operations that compute, and then may sleep. All times are in microseconds.
  struct Work {
    var queues: Int = 1
    var computing: Int
    var sleeping: Int = 0

    /// As many as keep the cores busy for this long.
    func batch(to group: Int, lasting time: Int, on cores: Int) -> Batch {
      Batch(
        cores * time / computing, to: group,
        body: [.compute(computing)] + (sleeping > 0 ? [.sleep(sleeping)] : []))
    }
  }

  /// Adds the `older` batch and then the `later`, and says whether the last task of either ends in time.
  private func finishes(
    _ older: Batch, _ later: Batch, inQueues queues: Int, on cores: Int, watchingLater: Bool,
    within microseconds: Int
  ) -> Bool {
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init(), .init(count: queues)],
      main: [.add(older), .add(later)])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.now < .microseconds(microseconds) && pool.step() {}
    return pool.process.tasks[older.count + (watchingLater ? later.count : 0)].phase == .finished
  }

  /// Foundation gives it all the cores, and needs 2 s.
  @Test(
    arguments: Settings.cases(2, 1, 8),
    [
      Work(computing: 50_000), Work(queues: 3, computing: 200_000),
      Work(queues: 40, computing: 3_000), Work(queues: 40, computing: 50_000),
      Work(queues: 1_000, computing: 500), Work(queues: 800, computing: 100_000),
      Work(queues: 800, computing: 400_000),
      Work(queues: 3, computing: 50_000, sleeping: 1_000_000),
      Work(queues: 12, computing: 200_000, sleeping: 1_000_000),
    ])
  func anOlderBacklogKeepsAboutHalfOfTheCores(cores: Int, later: Work) {
    // Each of a few new queues may get one body in before its length is known.
    let firstBodies = later.queues < 16 ? later.queues * later.computing / cores : 0
    #expect(
      finishes(
        Work(computing: 10_000).batch(to: 0, lasting: 2_000_000, on: cores),
        later.batch(to: 1, lasting: later.queues > 100 ? 40_000_000 : 10_000_000, on: cores),
        inQueues: later.queues, on: cores, watchingLater: false, within: 5_000_000 + firstBodies))
  }

  /// Alone, it would need 100 ms. It can be left with a quarter of the cores if the later threads begin sooner.
  @Test(arguments: [2, 4, 8]) func oneLaterQueueOfLongBodiesDoesNotTakeEveryCore(cores: Int) {
    #expect(
      finishes(
        Work(computing: 5_000).batch(to: 0, lasting: 100_000, on: cores),
        Work(computing: 2_000_000).batch(to: 1, lasting: 2_000_000, on: cores), inQueues: 1,
        on: cores, watchingLater: false, within: 450_000))
  }

  @Test(arguments: [2, 8]) func aLaterQueuesLongBodiesDoNotHoldUpItsShortOnes(cores: Int) {
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init(), .init()],
      main: [
        .add(Batch(1_000 * cores, to: 0, body: [.compute(5_000)])),
        .add(Batch(cores / 2, to: 1, body: [.compute(60_000_000)])),
        .add(Batch(20, to: 1, body: [.compute(100)])),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.now < .second && pool.step() {}
    #expect(pool.process.tasks.last?.phase == .finished)
  }

  /// Reviews see little of the older work's computing, so it stays owed time for long.
  @Test func aCrowdOfNewQueuesYieldsOnlyAsLongAsALaterBodyRan() {
    let program = BlockingProgram(
      machine: .init(cores: 2), groups: [.init(), .init(), .init(count: 40)],
      main: [
        .add(Batch(30_000, to: 0, body: [.sleep(1_000), .compute(300)])),
        .addAndWait(Batch(2, to: 1, body: [.compute(1_000_000)])),
        .add(Batch(40, to: 2, body: [.compute(100)])),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.process.tasks.count <= 30_042 && pool.step() {}
    let began = pool.now
    while pool.process.tasks.last?.phase != .finished && pool.step() {}
    #expect(pool.now - began < 2_500 * .millisecond)
  }

  /// Alone, they would need half a second.
  @Test(arguments: [1, 2, 8], [8, 100])
  func laterQueuesKeepTheOtherHalfBesideLongerBodies(cores: Int, queues: Int) {
    #expect(
      finishes(
        Work(computing: 30_000).batch(to: 0, lasting: 6_000_000, on: cores),
        Work(computing: 5_000).batch(to: 1, lasting: 500_000, on: cores), inQueues: queues,
        on: cores, watchingLater: true, within: 1_300_000))
  }

  /// The long bodies leave the oldest work owed two seconds.
  @Test(arguments: [1, 2, 8]) func shortWorkDoesNotWaitForWhatTheOldestIsOwed(cores: Int) {
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init(), .init(), .init()],
      main: [
        .add(Batch(1_000 * cores, to: 0, body: [.compute(10_000)])),
        .addAndWait(Batch(cores, to: 1, body: [.compute(2_000_000)])),
        .add(Batch(20, to: 2, body: [.compute(2_000)])),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.process.tasks.count <= 1_001 * cores + 20 && pool.step() {}
    let began = pool.now
    while pool.process.tasks.last?.phase != .finished && pool.step() {}
    #expect(pool.process.tasks.last?.phase == .finished && pool.now - began < 500 * .millisecond)
  }

  @Test func aBodyOfAYearBesideALongLineOverflowsNothing() throws {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1))
    policy.submit(0, for: .init(queue: 1, qos: .default), limit: 0, arrival: 9, at: 0)
    let long = policy.nextGrant(at: 0)
    for job in 1...1_000 {
      policy.submit(
        job, for: .init(queue: UInt64(1 + job), qos: .default), limit: 0, arrival: 1, at: 0)
    }
    let year = Nanoseconds.milliseconds(365 * 86_400_000)
    policy.endTurn(of: try #require(long).thread, with: TurnResult(finishes: 1), at: year)
    let next = policy.nextGrant(at: year)
    #expect(next?.job == 1)
  }
}
