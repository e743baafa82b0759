import BenchDriver
import BenchKit
import Foundation
import TestSupport
import Testing

/// Shell scripts stand in for the children.
@Suite(.blocking)
struct RunnerTests {
  /// Answers each request with its number.
  private let counting = #"""
    n=0
    while read line; do
      n=$((n + 1))
      echo "{\"measured\":{\"_0\":[{\"values\":[$n],\"cpuNanoseconds\":1}]}}"
    done
    """#

  private func run(_ line: String, script: @escaping (Cell) -> String) throws -> (
    outcomes: [Cell: Outcome], turns: [Cell]
  ) {
    var turns: [Cell] = []
    let runner = Runner(try options(line)) { cell in
      try Child(executable: URL(fileURLWithPath: "/bin/sh"), arguments: ["-c", script(cell)])
    } announce: { cell, _ in
      turns.append(cell)
    }
    return (try runner.run(), turns)
  }

  @Test func rivalsAlternateAfterAWarmUp() throws {
    let (outcomes, turns) = try run("--workloads chain --rivals miniops,dispatch --samples 2") {
      _ in
      counting
    }
    #expect(turns.map(\.rival) == [.miniOps, .dispatch, .dispatch, .miniOps, .miniOps, .dispatch])
    #expect(outcomes.values.map { $0.samples.flatMap(\.values) } == [[2, 3], [2, 3]])
  }

  @Test func aProcessGivesThreeSamplesAfterItsWarmUp() throws {
    let (outcomes, _) = try run("--workloads chain --rivals miniops --samples 7") { _ in counting }
    #expect(outcomes.values.flatMap(\.samples).flatMap(\.values) == [2, 3, 4, 2, 3, 4, 2])
  }

  @Test(arguments: [("", 3), ("--samples 4", 4)])
  func aSlowCellGetsFewerSamplesUnlessTheyAreSet(option: String, expected: Int) throws {
    let slow = counting.replacingOccurrences(of: "[$n]", with: "[1000000]")
    let (outcomes, _) = try run("--workloads chain --rivals miniops \(option)") { _ in slow }
    #expect(outcomes.values.map(\.samples.count) == [expected])
  }

  /// Each sample is `step` more than the one before, from a millisecond.
  @Test(arguments: [("", 100_000, 2), ("", 900_000, 3), ("--samples 3", 100_000, 3)])
  func twoSlowSamplesOfARivalAreEnoughIfTheyAgree(option: String, step: Int, expected: Int) throws {
    let slow = counting.replacingOccurrences(of: "[$n]", with: "[$((1000000 + (n - 2) * \(step)))]")
    let (outcomes, _) = try run("--workloads chain --rivals foundation \(option)") { _ in slow }
    #expect(outcomes.values.map(\.samples.count) == [expected])
  }

  @Test(arguments: [("", 2), ("--format json", 15)])
  func inASavedRunARivalStaysAsLongAsMiniOps(option: String, expected: Int) throws {
    let slow = counting.replacingOccurrences(of: "[$n]", with: "[1000000]")
    let (outcomes, _) = try run("--workloads chain --rivals miniops,foundation \(option)") {
      $0.rival == .miniOps ? counting : slow
    }
    #expect(outcomes[Cell(.chain, .foundation, size: 2_000)]?.samples.count == expected)
  }

  @Test(arguments: [
    ("", "chain fan-in chain fan-in"), ("--size 300000", "chain chain fan-in fan-in"),
  ])
  func smallWorkloadsTakeTurnsToo(option: String, order: String) throws {
    let (_, turns) = try run("--workloads chain,fan-in --rivals miniops --samples 1 \(option)") {
      _ in counting
    }
    #expect(turns.map(\.workload.name).joined(separator: " ") == order)
  }

  @Test func memoryIsWeighedInANewProcessEachTime() throws {
    let (outcomes, _) = try run("--workloads memory --rivals miniops --samples 2") { _ in counting }
    #expect(outcomes.values.flatMap(\.samples).flatMap(\.values) == [1, 1])
  }

  @Test func aProgramRunsInANewProcessEachTimeAndIsWatchedFromOutside() throws {
    let (outcomes, turns) = try run("--workloads lock-convoy --rivals miniops --time-limit 30") {
      _ in counting
    }
    let samples = outcomes.values.flatMap(\.samples)
    #expect(turns.count == 3)
    // A shell's only thread is taken for the one that listens.
    #expect(samples.map { $0.values.prefix(2) } == [[1, 0], [1, 0], [1, 0]])
  }

  @Test func peakMemoryIsTheChildsOwnAndIncludesWhatItFreed() throws {
    let hog = "data=$(head -c 20000000 /dev/zero | tr '\\0' x); unset data; "
    let (outcomes, _) = try run("--workloads lock-convoy --samples 1 --time-limit 30") { cell in
      (cell.rival == .foundation ? hog : "") + counting
    }
    func peak(_ rival: Rival) throws -> Double {
      try #require(outcomes[Cell(.lockConvoy, rival, size: 200)]?.samples.first).values[2]
    }
    #expect(try (1e5..<10e6).contains(peak(.miniOps)))
    #expect(try (20e6..<200e6).contains(peak(.foundation)))
  }

  @Test func aProgramThatHangsIsTriedOnce() throws {
    let (outcomes, turns) = try run("--workloads fork-join --time-limit 0.01") { _ in
      "exec sleep 100"
    }
    #expect(Array(outcomes.values) == [.timedOut, .timedOut])
    #expect(turns.count == 2)
  }

  @Test(arguments: [
    ("read line; kill -KILL $$", Outcome.crashed("signal 9")),
    ("exit 3", .crashed("exit status 3")),
    ("read line; echo 42", .crashed("unreadable answer")),
    (#"read line; echo '{"failedCheck":{"_0":"wrong"}}'"#, .failedCheck("wrong")),
  ])
  func aBrokenChildCostsOnlyItsCell(script: String, expected: Outcome) throws {
    let (outcomes, _) = try run("--workloads chain --rivals miniops,foundation") { cell in
      cell.rival == .foundation ? script : counting
    }
    #expect(outcomes[Cell(.chain, .foundation, size: 2_000)] == expected)
    #expect(outcomes[Cell(.chain, .miniOps, size: 2_000)]?.samples.count == 5)
  }

  @Test func aLateCrashDiscardsTheEarlierSamples() throws {
    let script = counting.replacingOccurrences(of: "done", with: "[ $n = 3 ] && exit 1; done")
    let (outcomes, _) = try run("--workloads chain --rivals miniops") { _ in script }
    #expect(Array(outcomes.values) == [.crashed("exit status 1")])
  }

  @Test func aRivalThatTimesOutIsNotTriedAtLargerSizes() throws {
    let line =
      "--workloads chain,fan-in --rivals foundation --scaling x --size 3000 --time-limit 0.01"
    let (outcomes, turns) = try run(line) { _ in "exec sleep 100" }
    #expect(turns.map(\.size) == [1_000, 1_000])
    for workload in [Workload.chain, .fanIn] {
      #expect(outcomes[Cell(workload, .foundation, size: 1_000)] == .timedOut)
      #expect(outcomes[Cell(workload, .foundation, size: 3_000)] == .skipped)
    }
  }
}
