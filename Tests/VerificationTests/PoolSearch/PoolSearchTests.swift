import ProgramModel
import TestSupport
import Testing

/// Random programs on the pool's policy and on a model of Foundation's pool, in virtual time.
@Suite(.plainArithmetic)
struct PoolSearchTests {
  @Test func randomProgramsDoNoWorseThanOnFoundation() async throws {
    try await onOwnThread(within: Settings.timeLimit) {
      let comparison = PoolComparison()
      for seed in Settings.seed..<Settings.seed + Settings.poolProgramCount {
        Heartbeat.current.beat()
        let program = BlockingProgram(seed: seed)
        if let broken = comparison.promisesBroken(by: program, among: PoolPromise.allCases).first {
          Issue.record("\(comparison.report(on: seed, breaking: broken))")
          return
        }
      }
    }
  }

  @Test(.blocking) func theSearchFailsWithoutTheFloor() throws {
    let hangs = { (program: BlockingProgram, hasFloor: Bool) in
      !PoolComparison(hasFloor: hasFloor).promisesBroken(by: program, among: [.finishes]).isEmpty
    }
    let programs = (1...1_000).lazy.map(BlockingProgram.init(seed:))
    let program = try #require(programs.first { hangs($0, false) })
    #expect(!hangs(program, true))
  }

  /// A program that hangs on the model tests nothing.
  @Test(.blocking) func mostProgramsFinishOnTheModel() {
    let outcomes = (1...100).map { runOnModel(BlockingProgram(seed: $0)) }
    #expect(outcomes.count { $0.finishTime != nil } >= 85)
  }

  @Test(arguments: [(2, 0), (5, 3), (255, 253), (256, nil)] as [(Int, VirtualTime?)])
  func theModelGainsAThreadASecond(parties: Int, seconds: VirtualTime?) {
    let meeting = BlockingProgram.Batch(parties, to: 0, body: [.meet(0, parties: parties)])
    let program = BlockingProgram(
      machine: .init(cores: 2), groups: [.init()], main: [.add(meeting)])
    #expect(runOnModel(program).finishTime.map { ($0 + .millisecond) / .second } == seconds)
  }

  @Test func threadsShareTheQuota() {
    let work = BlockingProgram.Batch(8, to: 0, body: [.compute(100_000)])
    let machine = BlockingProgram.Machine(cores: 4, quota: 2)
    let program = BlockingProgram(machine: machine, groups: [.init()], main: [.add(work)])
    #expect(runOnModel(program).finishTime == 400 * .millisecond)
  }

  @Test func shrinkingKeepsOnlyWhatTheFailureNeeds() throws {
    let holdsMemory = { (program: BlockingProgram) in runOnModel(program).peak.megabytes > 0 }
    let program = try #require(
      (1...).lazy.map(BlockingProgram.init(seed:)).first(where: holdsMemory))
    let smallest = program.shrunken(while: holdsMemory)
    #expect(smallest.main.count == 1)
    #expect(smallest.groups == [.init()])
    #expect(smallest.machine.cores == 1)
  }
}

private func runOnModel(_ program: BlockingProgram) -> Outcome {
  PoolComparison().runOnFoundation(CompiledProgram(program))
}
