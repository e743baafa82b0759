import BenchDriver
import BenchKit
import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct SummaryTests {
  /// Three samples, of which the quartiles lie 5% to each side of `ratio` times those of MiniOps.
  private static func outcome(of cell: Cell, ratio: Double) -> Outcome {
    let values = cell.rival == .miniOps ? [100, 100, 100] : [90 * ratio, 100 * ratio, 110 * ratio]
    return .measured(
      values.map { value in
        Sample(values: cell.workload.metrics.map { _ in value }, cpuNanoseconds: 1)
      })
  }

  private func screen(_ line: String = "", ratio: (Cell) -> Double) throws -> String {
    try report(line) { Self.outcome(of: $0, ratio: ratio($0)) }.text(as: .table)
  }

  private func words(of screen: String) -> String {
    screen.split(whereSeparator: \.isWhitespace).joined(separator: " ")
  }

  @Test(arguments: [
    ("", true), ("--summary --cores 1", true), ("--all", false), ("--quick", false),
    ("--format csv", false), ("--format json", false), ("--format markdown", false),
    ("--samples 7", false),
  ])
  func anyOtherArgumentRunsEverything(line: String, isSummary: Bool) throws {
    let options = try options(line)
    #expect(options.isSummary == isSummary)
    #expect(Workload.all.allSatisfy(options.workloads.contains) == !isSummary)
  }

  @Test func eachKindOfWorkHasItsMeanItsSpreadAndItsWorst() throws {
    let text = try screen { $0.workload == .tree ? 1 : $0.workload == .closures ? 100 : 10 }
    let lines = squeezedLines(of: text)
    #expect(lines.contains("closures 9 10.0x 5% 100x 1.00x tree"))
    for title in ["operations", "graphs", "blocking work", "seeded mixes 100"] {
      #expect(lines.contains { $0.hasPrefix(title) && $0.contains(" 10.0x 5% ") })
    }
    #expect(lines.contains("No rival wins by more than 5%."))
  }

  @Test func theThreadsAndMemoryOfBlockingWorkAreShownBesideItsTime() throws {
    let report = try report("") { cell in
      let own: [Metric: Double] =
        cell.rival == .miniOps ? [.peakThreads: 40, .peakMemory: 20] : [:]
      return .measured([
        Sample(values: cell.workload.metrics.map { own[$0] ?? 10 }, cpuNanoseconds: 1)
      ])
    }
    let lines = squeezedLines(of: try report.text(as: .table))
    for row in ["blocking work 5 1.00x", "blocking, threads 4 0.25x", "blocking, memory 4 0.50x"] {
      #expect(lines.contains { $0.hasPrefix(row) })
    }
  }

  @Test func eachWorkloadThatItNamesCanBeRerun() throws {
    for workload in Summary.workloads {
      #expect(try options("--workloads \(workload.name)").workloads == [workload])
    }
  }

  @Test(arguments: [("", ""), ("--summary --size 500 --cores 1", " --size 500 --cores 1")])
  func theWorstMixComesWithACommandThatRerunsIt(line: String, extras: String) throws {
    let text = try screen(line) { $0.workload.mix?.seed == 68 ? 0.5 : 2 }
    #expect(words(of: text).contains("The worst mix, at 0.50x: \(Mix(seed: 68).summary)."))
    #expect(text.contains("swift run -c release MiniOpsBench --workloads mix-68\(extras)\n"))
    let (mix, rerun) = (Workload(mixSeed: 68), try options("--workloads mix-68" + extras))
    #expect(try rerun.workloads == [mix] && rerun.sizes(for: mix) == options(line).sizes(for: mix))
  }

  @Test func aRivalsWinsAreCountedAndTheLargestNamed() throws {
    let ratios: [Workload: Double] = [
      .chain: 0.9, .fanIn: 0.5, .fanOut: 0.6, .layered: 0.7, .batch: 0.97, .memory: 0.1,
    ]
    let lines = squeezedLines(
      of: try screen { $0.rival == .dispatch ? ratios[$0.workload] ?? 2 : 2 })
    let line = try #require(lines.first { $0.hasPrefix("Dispatch ") })
    #expect(line.hasPrefix("Dispatch 4 of "))
    #expect(line.hasSuffix(" fan-in 0.50x, fan-out 0.60x, layered 0.70x"))
    #expect(!lines.contains { $0.hasPrefix("TaskGroup ") })
  }

  /// The ratios are for bodies of 10, 20, 50, 100, 200, 500 and 1,000 µs.
  @Test(arguments: [
    ([2, 1.5, 1.2, 1.1, 1, 1, 1], "under 5% once a body computes for more than about 141 µs."),
    ([2, 1.5, 1.2, 1, 1, 1, 1.1], "under 5% once a body computes for more than about 141 µs."),
    ([1, 1, 1, 1, 1, 1, 1], "under 5% already where a body computes for 10 µs."),
    ([2, 2, 2, 2, 2, 2, 2], "5% or more even where a body computes for 1000 µs."),
  ])
  func theGainFadesWhereTheRatiosCrossTheMargin(ratios: [Double], ending: String) throws {
    let byWorkload = Dictionary(uniqueKeysWithValues: zip(Workload.bodyLengths.suffix(7), ratios))
    #expect(try words(of: screen { byWorkload[$0.workload] ?? 2 }).contains("gains \(ending)"))
  }

  @Test func aWorkloadThatFailsIsNamedAndNotCounted() throws {
    let report = try report("") { cell in
      cell.workload == .tree && cell.rival == .foundation
        ? .timedOut : Self.outcome(of: cell, ratio: 2)
    }
    let lines = squeezedLines(of: try report.text(as: .table))
    #expect(lines.contains { $0.hasPrefix("closures 8 of 9 2.00x") })
    #expect(lines.contains("Left out: Foundation on tree at 10,000: timed out."))
  }

  @Test func theWorstResultsStillFitOneScreen() throws {
    let wordiest = (1...1_000).max { Mix(seed: $0).summary.count < Mix(seed: $1).summary.count }
    let report = try report("--summary --seeds 1-1000") { cell in
      let seed = cell.workload.mix?.seed
      if seed != wordiest, seed?.isMultiple(of: 2) == true {
        return .failedCheck("body 1000 ran before one that must precede it")
      }
      return Self.outcome(of: cell, ratio: seed == wordiest ? 0.01 : 0.1)
    }
    let lines = try report.text(as: .table).components(separatedBy: "\n")
    // One more line shows the progress.
    #expect(lines.count < 40)
    #expect(lines.allSatisfy { $0.count <= 100 })
  }

  @Test func aRunWithNoFiguresSaysSo() throws {
    let text = try report("") { _ in .timedOut }.text(as: .table)
    #expect(text.contains("Left out: MiniOps on closures") && !text.contains("No rival wins"))
  }
}
