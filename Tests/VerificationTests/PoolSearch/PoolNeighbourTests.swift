import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// What one queue gets while others keep the pool busy. On Foundation it would wait for their whole
/// backlog, so the search cannot see it starve.
@Suite(.blocking, .disabled(if: hasSanitizer, "It is plain arithmetic, and slow under one."))
struct PoolNeighbourTests {
  typealias Batch = BlockingProgram.Batch
  typealias Machine = BlockingProgram.Machine

  /// Operations that keep the machine busy. On each core, one finishes every so many `microseconds`.
  struct Neighbours {
    var body: [BlockingProgram.Step]
    var microseconds: Int
    var queues: Int = 1

    static let computing: [Neighbours] = [1, 8, 40].flatMap { queues in
      [
        Neighbours(body: [.compute(3_000)], microseconds: 3_000, queues: queues),
        Neighbours(body: [.compute(300_000)], microseconds: 300_000, queues: queues),
        Neighbours(body: [.compute(3_000_000)], microseconds: 3_000_000, queues: queues),
        Neighbours(body: [.runChild(100_000)], microseconds: 100_000, queues: queues),
      ]
    }
  }

  /// A program that has just added a batch to a queue of its own, beside the neighbours.
  private struct Scene: ~Copyable {
    private var pool: MiniOpsPool
    private let tasks: Range<TaskID>

    init(
      _ batch: Batch, in group: BlockingProgram.QueueGroup = .init(), beside neighbours: Neighbours,
      on machine: Machine, after microseconds: Int = 200_000
    ) {
      let rounds = 6 + (microseconds + 1_500_000) / neighbours.microseconds
      let count = (machine.quota ?? machine.cores) * rounds + machine.cores + 2 * neighbours.queues
      let program = BlockingProgram(
        machine: machine, groups: [.init(count: neighbours.queues), group],
        main: [.add(Batch(count, to: 0, body: neighbours.body)), .sleep(microseconds), .add(batch)])
      pool = MiniOpsPool(CompiledProgram(program))
      tasks = count + 1..<count + 1 + batch.count
      while pool.process.tasks.count < tasks.upperBound && pool.step() {}
    }

    /// The time from now until `count` of the batch have started.
    mutating func milliseconds(untilStarted count: Int) -> VirtualTime {
      let (began, task) = (pool.now, tasks.lowerBound + count - 1)
      while [.needsSlot, .startable].contains(pool.process.tasks[task].phase) && pool.step() {}
      #expect(
        pool.process.tasks[tasks.lowerBound - 1].phase != .finished, "The neighbours are gone.")
      return (pool.now - began) / .millisecond
    }
  }

  @Test(
    arguments: Neighbours.computing,
    Settings.cases(2, 1, 8, 32).map { Machine(cores: $0) } + [Machine(cores: 16, quota: 2)])
  func blockedWorkGoesWideBesideBusyCores(neighbours: Neighbours, machine: Machine) {
    let batch = Batch(60, to: 1, body: [.hold(megabytes: 0, descriptors: 1), .sleep(60_000_000)])
    for limit in [60, nil] {
      var scene = Scene(batch, in: .init(limit: limit), beside: neighbours, on: machine)
      _ = scene.milliseconds(untilStarted: 1)
      #expect(scene.milliseconds(untilStarted: 32) <= (limit == nil ? 250 : 100))
      #expect(scene.milliseconds(untilStarted: 60) <= 250)
    }
  }

  @Test(arguments: [1, 2, 8], [1, 8])
  func aQueueGetsItsFirstThreadBesideChildProcesses(cores: Int, queues: Int) {
    let children = Neighbours(body: [.runChild(100_000)], microseconds: 100_000, queues: queues)
    var scene = Scene(
      Batch(1, to: 1, body: []), beside: children, on: .init(cores: cores), after: 3_500_000)
    #expect(scene.milliseconds(untilStarted: 1) <= 100)
  }

  /// Each queue has one operation that never returns, so each looks as if it would block again. Meanwhile
  /// the floor has grown.
  @Test(
    arguments: [1, 2, 8],
    [
      .compute(300_000), .runChild(300_000),
      .addAndWait(Batch(1, to: 1, body: [.compute(300_000)])),
    ]
      as [BlockingProgram.Step])
  func wrongGuessesAreMadeOneAtATime(cores: Int, work: BlockingProgram.Step) {
    let batch = Batch(100, to: 0, body: [.hold(megabytes: 0, descriptors: 1), work])
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init(count: 50), .init()],
      main: [.add(Batch(50, to: 0, body: [.park])), .sleep(30_000_000), .add(batch)])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.now < 30_400 * .millisecond && pool.step() {}
    #expect((cores...cores + 1).contains(pool.process.outcome.peak.descriptors))
  }

  /// At its limit of 16 the queue needs 1.4 s. One operation for each body that returns would take 30.
  @Test func sleepsStayWideAfterAWrongGuessThatComputesForLong() {
    let sleeps = { Batch($0, to: 1, body: [.sleep(10_000)]) }
    let program = BlockingProgram(
      machine: .init(cores: 4), groups: [.init(), .init(limit: 16)],
      main: [
        .add(Batch(1_000, to: 0, body: [.compute(30_000)])), .add(sleeps(300)),
        .add(Batch(1, to: 1, body: [.compute(30_000_000)])), .add(sleeps(2_000)),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.now < 3 * .second && pool.step() {}
    #expect(pool.process.tasks.last?.phase == .finished)
  }

  @Test func aGuessThatWaitsForAChildProcessDoesNotKeepSleepsNarrow() {
    let child = Batch(1, to: 0, body: [.runChild(60_000_000)])
    let program = BlockingProgram(
      machine: .init(cores: 2), groups: [.init(), .init(), .init(limit: 32), .init(limit: 1)],
      main: [
        .add(child), .add(Batch(1, to: 3, body: child.body)), .sleep(100_000),
        .add(Batch(1, to: 1, body: [.addAndWait(Batch(1, to: 3, body: []))])), .sleep(100_000),
        .add(Batch(320, to: 2, body: [.sleep(100_000)])),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.now < 2 * .second && pool.step() {}
    #expect(pool.process.tasks.last?.phase == .finished)
  }

  /// Foundation gives it all the cores, and needs 2 s.
  @Test(
    arguments: Settings.cases(2, 1, 8),
    [(1, 50, 0), (3, 200, 0), (40, 3, 0), (40, 50, 0), (3, 50, 1_000), (12, 200, 1_000)])
  func anOlderBacklogKeepsAboutHalfOfTheCores(
    cores: Int, later: (queues: Int, computing: Int, sleeping: Int)
  ) {
    let body: [BlockingProgram.Step] = [
      .compute(1_000 * later.computing), .sleep(1_000 * later.sleeping),
    ]
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init(), .init(count: later.queues)],
      main: [
        .add(Batch(200 * cores, to: 0, body: [.compute(10_000)])),
        .add(
          Batch(
            10_000 * cores / later.computing, to: 1, body: later.sleeping > 0 ? body : [body[0]])),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    // Each new queue may get one body in before its length is known.
    let firstBodies = VirtualTime(later.queues * later.computing / cores) * .millisecond
    while pool.now < 6 * .second + firstBodies && pool.step() {}
    #expect(pool.process.tasks[200 * cores].phase == .finished)
  }

  @Test(arguments: [1, 2, 8], [100, 400]) func anOlderBacklogKeepsItsShareBesideAQueueForEachJob(
    cores: Int, milliseconds: Int
  ) {
    let jobs = 100 * cores
    let program = BlockingProgram(
      machine: .init(cores: cores), groups: [.init(), .init(count: jobs)],
      main: [
        .add(Batch(200 * cores, to: 0, body: [.compute(10_000)])),
        .add(Batch(jobs, to: 1, body: [.compute(1_000 * milliseconds)])),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    while pool.now < 5 * .second && pool.step() {}
    #expect(pool.process.tasks[200 * cores].phase == .finished)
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

  /// On 64 threads they would take 310 ms.
  @Test(arguments: Settings.cases(8, 2)) func sleepsGoWideBesideFarMoreFrequentOnes(cores: Int) {
    let frequent = Neighbours(body: [.sleep(1_000)], microseconds: 25 * cores)
    var scene = Scene(
      Batch(2_000, to: 1, body: [.sleep(10_000)]), in: .init(quality: .utility), beside: frequent,
      on: .init(cores: cores))
    #expect(scene.milliseconds(untilStarted: 2_000) <= 700)
  }
}
