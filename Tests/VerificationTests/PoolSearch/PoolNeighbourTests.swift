import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// What one queue gets while others keep the pool busy. On Foundation it would wait for their whole
/// backlog, so the search cannot see it starve.
@Suite(.blocking, .plainArithmetic)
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

  /// On 64 threads they would take 310 ms.
  @Test(arguments: Settings.cases(8, 2)) func sleepsGoWideBesideFarMoreFrequentOnes(cores: Int) {
    let frequent = Neighbours(body: [.sleep(1_000)], microseconds: 25 * cores)
    var scene = Scene(
      Batch(2_000, to: 1, body: [.sleep(10_000)]), in: .init(quality: .utility), beside: frequent,
      on: .init(cores: cores))
    #expect(scene.milliseconds(untilStarted: 2_000) <= 700)
  }
}
