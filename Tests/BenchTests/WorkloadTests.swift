import BenchDriver
import BenchKit
import Foundation
import TestSupport
import Testing

/// The workloads themselves, on real queues.
@Suite(.blocking)
struct WorkloadTests {
  private func sample(_ workload: Workload, size: Int, _ trial: Trial) throws -> Sample {
    try withDeadline {
      var sampler = Sampler(workload, size: size)
      sampler.shortestNanoseconds = 0
      return Result { try sampler.sample(trial) }
    }
    .get()
  }

  @Test(
    arguments: Workload.realistic + [.alternatingQoS, .mixedQoS, .callbacksLimit8],
    [Rival.miniOps, .foundation])
  func aRealisticWorkloadPassesItsChecks(workload: Workload, rival: Rival) throws {
    // More than there are serial queues, and no whole number of chains or batches.
    let trial = try #require(rival.trial(for: workload))
    #expect(try sample(workload, size: 601, trial).values.count == 1)
  }

  @Test(arguments: [Workload.idleLatency, .loadedLatency], Rival.allCases)
  func everyRivalGivesAMedianAndATail(workload: Workload, rival: Rival) throws {
    let values = try sample(workload, size: 5, #require(rival.trial(for: workload))).values
    #expect(values.count == 2 && values[0] <= values[1])
  }

  @Test(arguments: Rival.allCases)
  func aBodyLastsAtLeastItsLength(rival: Rival) throws {
    let longest = try #require(Workload.bodyLengths.last)
    #expect(try sample(longest, size: 1, #require(rival.trial(for: longest))).values[0] >= 1e6)
  }

  @Test func eachRoundTripFollowsItsIdleness() {
    var times = [Meter.now]
    Ledger(Plan(.idleLatency, size: 3)).timeEach(after: 1_000_000) { _ in times.append(Meter.now) }
    #expect(zip(times, times.dropFirst()).map { $1 - $0 >= 1_000_000 } == [true, true, true])
  }

  @Test func aSteadyLoadKeepsComingAndCountsTheTimeInTheBacklog() throws {
    let startsNothingUntilTheEnd = Trial { ledger in
      var backlog: [@Sendable () -> Void] = []
      ledger.addSteadily { backlog.append($0) }
      for body in backlog { body() }
    }
    // The median closure waits for at least the 50 bodies ahead of it.
    #expect(try sample(.loadedLatency, size: 101, startsNothingUntilTheEnd).values[0] >= 2.5e6)
  }

  @Test func theExampleOfACustomWorkloadRuns() throws {
    let example = try #require(customWorkloads.first)
    try Workload.validate(Workload.builtIn + [example.workload])
    #expect(try sample(example.workload, size: 100, example.trial).values.count == 1)
  }

  @Test(arguments: [
    ("chain", 1, "a name of its own"), ("compute-100ns", 1, "a name of its own"),
    ("mixes", 1, "a name of its own"), ("mix-4000", 1, "a name of its own"),
    ("a,b", 1, "a name of lowercase"), ("../a", 1, "a name of lowercase"),
    ("Mine", 1, "a name of lowercase"), ("", 1, "a name of lowercase"),
    ("mine", 0, "a size of at least 1"),
  ])
  func aMistakeInACustomWorkloadIsNamed(name: String, size: Int, need: String) {
    let error = #expect(throws: InputError.self) {
      try Workload.validate(Workload.builtIn + [Workload(name, "", size: size)])
    }
    #expect(error?.message.hasPrefix("the workload '\(name)' needs \(need)") == true)
  }
}
