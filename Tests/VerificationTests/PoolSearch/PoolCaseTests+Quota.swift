import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

// Programs under a CPU quota that is smaller than the machine.
extension PoolCaseTests {
  @Test(arguments: [2, 15]) func aQuotaDoesNotKeepSpinnersFromTheirWork(spinners: Int) throws {
    let outcome = run(
      on: .init(cores: 16, quota: 1), groups: [.init(), .init()],
      .add(Batch(spinners, to: 0, body: [.spinOn(0)])), .add(Batch(1, to: 1, body: [.set(0)])))
    #expect(try #require(outcome.finishTime) <= 500 * .millisecond)
  }

  /// No body is long enough to be taken for a spinner.
  @Test(arguments: [(20, 1, 100), (13, 3, 300), (64, 2, 40)])
  func aQuotaStopsHoldingTheFloorBackOnceNothingFinishes(cores: Int, quota: Int, milliseconds: Int)
    throws
  {
    let outcome = run(
      on: .init(cores: cores, quota: quota),
      .add(Batch(cores - 1, to: 0, body: [.compute(1_000 * milliseconds), .park])),
      .add(Batch(1, to: 0, body: [])))
    #expect(try #require(outcome.finishTime) <= 500 * .millisecond)
  }

  @Test(arguments: [2, 8, 64]) func aQuotaDoesNotPutOffTheThreadAfterTenSeconds(cores: Int) throws {
    let program = BlockingProgram(
      machine: .init(cores: cores, quota: 1), groups: [.init()],
      main: [
        .add(Batch(cores + 1, to: 0, body: [.spinOn(0)])), .add(Batch(1, to: 0, body: [.set(0)])),
      ])
    var pool = MiniOpsPool(CompiledProgram(program))
    #expect(try #require(pool.run().finishTime) < 11 * .second)
  }

  /// The child process leaves the floor's other threads to begin together, and share the quota.
  @Test(arguments: [16, 64, 200])
  func spinnersThatShareAQuotaArePassedWithinTenSeconds(cores: Int) throws {
    let bodies: [(Int, Step)] = [
      (1, .runChild(100_000)), (2, .meet(0, parties: 2)), (cores, .spinOn(1)), (1, .set(1)),
    ]
    let program = BlockingProgram(
      machine: .init(cores: cores, quota: 1), groups: [.init()],
      main: bodies.map { .add(Batch($0, to: 0, body: [$1])) })
    var pool = MiniOpsPool(CompiledProgram(program))
    #expect(try #require(pool.run().finishTime) < 11 * .second)
  }

  @Test func aQuotaLetsSleepingOverlapComputing() throws {
    let outcome = run(
      on: .init(cores: 2, quota: 1),
      .add(Batch(400, to: 0, body: [.sleep(4_000), .compute(4_000)])))
    #expect(try #require(outcome.finishTime) < 2_500 * .millisecond)
  }

  @Test(arguments: [1, 2, 4], [1_000, 2_000, 10_000])
  func aQuotaDoesNotSlowSleepsInManyQueues(quota: Int, microseconds: Int) throws {
    let count = 64 * 400_000 / microseconds / 4
    let outcome = run(
      on: .init(cores: 64, quota: quota), groups: [.init(count: count)],
      .add(Batch(count, to: 0, body: [.sleep(microseconds)])))
    // Foundation takes 100 ms.
    #expect(try #require(outcome.finishTime) < 150 * .millisecond)
  }

  @Test(arguments: [1, 2, 4]) func aQuotaDoesNotSlowRoundsOfSleeps(quota: Int) throws {
    let round = Step.addAndWait(Batch(64, to: 0, body: [.sleep(1_000)]))
    let rounds = Step.add(Batch(1, to: 0, body: Array(repeating: round, count: 100)))
    let without = try #require(run(on: .init(cores: 64), rounds).finishTime)
    let time = try #require(run(on: .init(cores: 64, quota: quota), rounds).finishTime)
    #expect(time < without * 11 / 10)
  }

  /// The sleeps are either over, or never end, or go on one by one.
  @Test(
    arguments: [(64, [.sleep(1_000)]), (8, [.park]), (1, [.sleep(20_000)])]
      as [(Int, [BlockingProgram.Step])])
  func computingKeepsToTheQuotaAfterOrBesideSleeps(width: Int, sleep: [Step]) {
    let body: [Step] = [.hold(megabytes: 1, descriptors: 0), .compute(5_000)]
    let outcome = run(
      on: .init(cores: 64, quota: 2), groups: [.init(limit: width), .init(count: 300)],
      .add(Batch(sleep == [.park] ? width : 200, to: 0, body: sleep)),
      .sleep(width == 64 ? 300_000 : 0),
      .add(Batch(300, to: 1, body: body)))
    #expect(outcome.peak.megabytes <= (width == 1 ? 4 : 2))
  }

  /// Bodies that share a quota last many times as long, but are no likelier to be spinning.
  @Test(arguments: [1, 2], [50_000, 100_000, 300_000])
  func computingThatBeginsAmongSleepsReturnsToTheQuota(quota: Int, microseconds: Int) {
    let body: [Step] = [.compute(microseconds)]
    let outcome = run(
      on: .init(cores: 16, quota: quota),
      .add(Batch(300, to: 0, body: [.sleep(1_000)])), .add(Batch(48, to: 0, body: body)),
      .add(Batch(48, to: 0, body: [.hold(megabytes: 1, descriptors: 0)] + body)))
    #expect(outcome.peak.megabytes <= 2 * quota)
  }

  @Test(arguments: [1, 2]) func aQueueThatHasNotBlockedKeepsToTheQuotaJustAfterSleeps(quota: Int) {
    let body: [Step] = [.hold(megabytes: 1, descriptors: 0), .compute(100_000)]
    let sleepsFirst: [Step] = [
      .addAndWait(Batch(300, to: 0, body: [.sleep(1_000)])), .add(Batch(48, to: 1, body: body)),
    ]
    let outcome = run(
      on: .init(cores: 16, quota: quota), groups: [.init(), .init()],
      .add(Batch(1, to: 0, body: sleepsFirst)))
    #expect(outcome.peak.megabytes <= quota + 1)
  }
}
