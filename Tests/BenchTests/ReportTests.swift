import BenchDriver
import BenchKit
import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct ReportTests {
  private func comparison() throws -> Report {
    try report("--workloads compute --samples 3") { cell in
      switch cell.rival {
      case .miniOps: measured(2_700, 3_000, 3_300)
      case .foundation: measured(5_400, 12_000, 19_800)
      case .dispatch: .crashed("signal 11")
      case .taskGroup: .timedOut
      }
    }
  }

  private func scaling() throws -> Report {
    try report("--workloads chain --rivals miniops,foundation --scaling x") { cell in
      switch (cell.rival, cell.size) {
      case (.miniOps, 1_000_000): measured(1_000)
      case (.miniOps, _): measured(100)
      case (_, 1_000): measured(10_000)
      case (_, 3_000): .timedOut
      default: .skipped
      }
    }
  }

  private func programs(besides others: String = "") throws -> Report {
    func runs(_ values: [Double]...) -> Outcome {
      .measured(values.map { Sample(values: $0, cpuNanoseconds: 5) })
    }
    return try report("--workloads \(others)lock-convoy,urgent") { cell in
      switch (cell.workload, cell.rival) {
      case (.lockConvoy, .miniOps): runs([800e6, 4, 20e6], [1_200e6, 4, 20e6])
      case (.lockConvoy, _): runs([1_600e6, 2, 150e6], [2_400e6, 2, 150e6])
      case (.urgent, .miniOps): runs([250e3, 70, 25e6], [250e3, 70, 25e6])
      case (.urgent, _): .timedOut
      default: measured(1)
      }
    }
  }

  @Test func programTable() throws {
    #expect(
      try programs().text(as: .table) == """
        R&D <1>, 2 cores, Linux, Swift 6, release build; median of 2 samples

        program       size  figure         MiniOps    ±  Foundation    ±  vs MiniOps    ±
        -----------  -----  ------------  --------  ---  ----------  ---  ----------  ---
        lock-convoy    200  time          1,000 ms  10%    2,000 ms  10%       2.00x   0%
                            peak threads         4   0%           2   0%       0.50x   0%
                            peak memory    20.0 MB   0%      150 MB   0%       7.50x   0%
        urgent       1,000  wait           0.25 ms   0%   timed out
                            peak threads        70   0%   timed out
                            peak memory    25.0 MB   0%   timed out

        Less is better. ± is half the interquartile range.
        vs MiniOps is the median of each round's ratio; under 1x, the rival wins.
        A program's figures are for one whole run, in a new process.
        The time limit was 4 s a program.
        """)
    #expect(try programs().failures.isEmpty)
  }

  @Test func programsFollowInATableOfTheirOwn() throws {
    let parts = try programs(besides: "chain,").text(as: .markdown).components(separatedBy: "\n\n")
    try #require(parts.count == 4)
    #expect(parts[1].hasPrefix("| workload |") && !parts[1].contains("lock-convoy"))
    #expect(parts[2].hasPrefix("| program ") && !parts[2].contains("chain"))
  }

  @Test func programsAddLinesToTheCSV() throws {
    let lines = try programs().text(as: .csv).split(separator: "\n")
    #expect(try comparison().text(as: .csv).hasPrefix(lines[0] + "\n"))
    #expect(
      lines.filter { $0.contains("foundation") } == [
        "lock-convoy,200,foundation,elapsed,ns,ok,2000000000.000,0.100,5.000,2.000,0.000,,",
        "lock-convoy,200,foundation,peakThreads,threads,ok,2.000,0.000,,0.500,0.000,,",
        "lock-convoy,200,foundation,peakMemory,B,ok,150000000.000,0.000,,7.500,0.000,,",
        "urgent,1000,foundation,wait,ns,timed out,,,,,,,",
        "urgent,1000,foundation,peakThreads,threads,timed out,,,,,,,",
        "urgent,1000,foundation,peakMemory,B,timed out,,,,,,,",
      ])
  }

  @Test func programsAddResultsToTheJSON() throws {
    struct Document: Decodable {
      let timeLimitSeconds: Double
      let programTimeLimitSeconds: Double
      let results: [Figure]
    }
    struct Figure: Decodable {
      let metric: String
      let ratioToMiniOps: Double?
    }
    let data = Data(try programs().text(as: .json).utf8)
    let document = try JSONDecoder().decode(Document.self, from: data)
    #expect(document.timeLimitSeconds == 10 && document.programTimeLimitSeconds == 4)
    let compared = document.results.filter { $0.ratioToMiniOps != nil }
    #expect(compared.map(\.metric) == ["elapsed", "peakThreads", "peakMemory"])
    #expect(compared.map(\.ratioToMiniOps) == [2, 0.5, 7.5])
  }

  @Test func table() throws {
    let text = try comparison().text(as: .table)
    #expect(
      text.hasPrefix(
        """
        R&D <1>, 2 cores, Linux, Swift 6, release build; median of 3 samples

        workload    size  rival          per op    ±  CPU per op  vs MiniOps    ±  vs ideal
        --------  ------  ----------  ---------  ---  ----------  ----------  ---  --------
        compute   50,000  MiniOps      3,000 ns   5%    6,000 ns                      1.20x
                          Foundation  12,000 ns  30%   24,000 ns       4.00x  25%     4.80x
                          Dispatch      crashed
                          TaskGroup   timed out

        """))
    #expect(text.hasSuffix("Dispatch on compute at 50,000: crashed (signal 11)"))
  }

  @Test func markdown() throws {
    let lines = try comparison().text(as: .markdown).split(separator: "\n")
    #expect(lines[1].hasPrefix("| workload |   size | rival      |    per op |"))
    #expect(lines[2].hasPrefix("| -------- | -----: | ---------- | --------: |"))
    #expect(lines[3].hasPrefix("| compute  | 50,000 | MiniOps    |  3,000 ns |"))
    #expect(Set(lines[1...6].map(\.count)).count == 1)
  }

  @Test func csv() throws {
    #expect(
      try comparison().text(as: .csv) == """
        workload,operations,rival,metric,unit,status,median,spread,cpuNanoseconds,\
        ratioToMiniOps,ratioSpread,ratioToIdeal,ratioTo100k
        compute,50000,miniops,time,ns,ok,3000.000,0.050,6000.000,,,1.200,
        compute,50000,foundation,time,ns,ok,12000.000,0.300,24000.000,4.000,0.250,4.800,
        compute,50000,dispatch,time,ns,crashed,,,,,,,
        compute,50000,taskgroup,time,ns,timed out,,,,,,,
        """)
  }

  @Test func json() throws {
    struct Document: Decodable {
      struct Result: Decodable {
        let status: String
        let ratioToMiniOps: Double?
        let samples: [Double]
      }
      let results: [Result]
    }
    let data = Data(try comparison().text(as: .json).utf8)
    let results = try JSONDecoder().decode(Document.self, from: data).results
    #expect(results.map(\.status) == ["ok", "ok", "crashed", "timed out"])
    #expect(results.map(\.ratioToMiniOps) == [nil, 4, nil, nil])
    #expect(results[0].samples == [2_700, 3_000, 3_300])
  }

  @Test func theHeadlineNeedsAllOfItsWorkloads() throws {
    func outcome(_ cell: Cell) -> Outcome {
      cell.rival == .miniOps ? measured(1) : measured(cell.workload == .batch ? 2_560 : 10)
    }
    let line = "--workloads chain," + Workload.bare.map(\.name).joined(separator: ",")
    let text = try report(line, outcome: outcome).text(as: .table)
    #expect(text.contains("Bare: Foundation takes 20.0x as long as MiniOps (lowest: 10.0x)"))
    #expect(
      try report(line) { $0.workload == .batch ? .timedOut : outcome($0) }.bareHeadline == nil)
  }

  @Test func theRealisticHeadlineLeavesOutAlternatingQoS() throws {
    let names = (Workload.realistic + [.alternatingQoS]).map(\.name).joined(separator: ",")
    let report = try report("--workloads \(names)") { cell in
      guard cell.rival == .foundation, cell.workload != .alternatingQoS else { return measured(1) }
      return measured(cell.workload == .named ? 2_560 : 5)
    }
    let sentence = "Realistic: Foundation takes 10.0x as long as MiniOps (lowest: 5.00x)"
    #expect(try report.text(as: .table).contains(sentence))
    #expect(try report.text(as: .json).contains("realisticFoundationToMiniOps"))
    #expect(report.bareHeadline == nil)
  }

  @Test(arguments: Rival.allCases, [Outcome.timedOut, .crashed("signal 4"), .failedCheck("order")])
  func whatFailsARun(rival: Rival, outcome: Outcome) throws {
    let report = try report("--workloads chain") { $0.rival == rival ? outcome : measured(1) }
    let fails = rival == .miniOps || outcome == .failedCheck("order")
    #expect(report.failures.count == (fails ? 1 : 0))
  }

  @Test func scalingTable() throws {
    let rows = squeezedLines(of: try scaling().text(as: .table))
    #expect(rows[1].hasSuffix("100,000 300,000 1,000,000 1M vs 100k"))
    #expect(rows[3] == "chain MiniOps 100 100 100 100 100 100 1,000 10.0x")
    #expect(rows[4].hasPrefix("Foundation 10,000 timed out skipped"))
  }

  @Test func chart() throws {
    let svg = try #require(scaling().charts.first).svg
    #expect(svg.hasPrefix("<svg xmlns=") && svg.hasSuffix("</svg>\n"))
    #expect(svg.components(separatedBy: "<circle").count - 1 == 8)
    // The axis runs from 100 to 10,000 ns, so 1,000 ns lies halfway up.
    for point in [#"cx="100.0" cy="340.0""#, #"cx="580.0" cy="208.0""#, #"cx="100.0" cy="76.0""#] {
      #expect(svg.contains(point))
    }
    #expect(svg.contains(">timed out at 3,000<"))
    #expect(svg.contains("R&amp;D &lt;1&gt;"))
  }

  @Test func aScalingChartShowsTheSpread() throws {
    let report = try report("--workloads chain --rivals miniops --scaling x --size 1000") { _ in
      measured(100, 100, 1_000, 10_000, 10_000)
    }
    #expect(try #require(report.charts.first).svg.contains(#"points="100.0,340.0 100.0,76.0""#))
  }

  @Test func scalingNamesTheSizesThatRan() throws {
    let report = try report("--workloads chain,wavefront --scaling x --size 3000") { _ in
      measured(7)
    }
    let table = try report.text(as: .table)
    #expect(table.contains("wavefront ran 961; 2,916.") && !table.contains("chain ran"))
    #expect(try #require(report.charts.last).svg.contains(">7 ns at 2,916<"))
  }

  @Test func chartWithoutFigures() throws {
    let report = try report("--workloads chain --scaling x --size 1000") { _ in .timedOut }
    let svg = try #require(report.charts.first).svg
    #expect(svg.contains(">timed out at 1,000<"))
    #expect(!svg.contains("<circle") && !svg.contains("nan\""))
  }
}
