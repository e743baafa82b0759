import BenchDriver
import BenchKit
import Foundation
import TestSupport
import Testing

@Suite(.blocking) final class CompareTests {
  /// Written by the released benchmark. Never write it again.
  private let format1 = URL(filePath: #filePath)
    .appending(path: "../../../Sources/MiniOpsBench/Formats/format-1.json").standardized.path
  private let folder = FileManager.default.temporaryDirectory.appending(path: UUID().uuidString)

  init() throws {
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
  }

  deinit {
    try? FileManager.default.removeItem(at: folder)
  }

  private func file(_ text: String) throws -> String {
    let url = folder.appending(path: UUID().uuidString)
    try text.write(to: url, atomically: false, encoding: .utf8)
    return url.path
  }

  private func json(_ outcome: Outcome, of name: String = "chain", on rival: String = "miniops")
    throws -> String
  {
    try report("--workloads \(name) --rivals \(rival)") { _ in outcome }.text(as: .json)
  }

  private func compare(_ old: String, _ new: String) throws -> Comparison {
    try Comparison(
      from: Document(contentsOfFile: file(old)), to: Document(contentsOfFile: file(new)))
  }

  private func complaint(aboutFile path: String) -> String {
    let message = #expect(throws: InputError.self) { try Document(contentsOfFile: path) }?.message
    #expect(message?.hasPrefix("cannot read '\(path)': ") == true)
    return message ?? ""
  }

  @Test func format1OpensAndComparesWithTheCurrentFormat() throws {
    let new = try report("--workloads closures --size 2000") { _ in measured(1_000, 1_000) }
    let comparison = try Comparison(from: Document(contentsOfFile: format1), to: Document(new))
    let lines = squeezedLines(of: comparison.text)
    #expect(
      lines.contains { $0.hasPrefix("closures 2,000 MiniOps time 369 ns 1% 1,000 ns 0% +171.2% ") })
    #expect(lines.contains("closures 2,000 Dispatch time 1,000 ns 0% only in new"))
    #expect(lines.contains { $0.hasPrefix("latency 2,000 MiniOps p50 1,002 ns") })
    #expect(comparison.slowdowns == ["closures"])
    #expect(comparison.warning?.contains("the machines differ") == true)
  }

  @Test(arguments: [
    (measured(110, 110, 110), "+10.0% 15%", false),
    (measured(120, 120, 120), "+20.0% 15% SLOWER", true),
    (measured(80, 80, 80), "-20.0% 15% FASTER", false),
    (measured(500), "+400.0% +400.0% no spread", false),
    (.timedOut, "timed out NOW FAILS", true),
  ])
  func onlyAChangeBeyondTheNoiseIsMarked(new: Outcome, ending: String, isSlower: Bool) throws {
    let comparison = try compare(json(measured(100, 100, 100)), json(new))
    #expect(squeezedLines(of: comparison.text)[4].hasSuffix(ending))
    #expect(comparison.slowdowns == (isSlower ? ["chain"] : []))
    #expect(comparison.warning == nil)
  }

  @Test(arguments: [("chain", "foundation", "+100.0%"), ("memory", "miniops", "MORE")])
  func onlyTheTimeOfMiniOpsCountsAsASlowdown(name: String, rival: String, mark: String) throws {
    let comparison = try compare(
      json(measured(1, 1), of: name, on: rival), json(measured(2, 2), of: name, on: rival))
    #expect(comparison.text.contains(mark) && comparison.slowdowns.isEmpty)
  }

  @Test func aChangeTooSmallToPrintIsNotMarked() throws {
    let (old, new) = (measured(9_000, 9_000), measured(9_001, 9_001))
    #expect(try !compare(json(old, of: "memory"), json(new, of: "memory")).text.contains("MORE"))
  }

  @Test func theExitStatusGivesTheVerdict() throws {
    let (fast, slow) = (try file(json(measured(1, 1))), try file(json(measured(2, 2))))
    #expect(Command.main(["--compare", slow, fast]) == 0)
    #expect(Command.main(["--compare", fast, slow]) == 1)
    #expect(Command.main(["--compare", fast, fast + ".missing"]) == 2)
    #expect(Command.main(["--compare", fast, format1]) == 2)
  }

  @Test func aRunThatLacksMiniOpsCannotPassForNoSlowdown() throws {
    let both = try file(json(measured(1, 1), on: "miniops,foundation"))
    let rival = try file(json(measured(1, 1), on: "foundation"))
    #expect(Command.main(["--compare", both, rival]) == 2)
    #expect(Command.main(["--compare", rival, both]) == 2)
    #expect(Command.main(["--compare", rival, rival]) == 0)
  }

  @Test(arguments: [
    (#""formatVersion" : 2"#, #""formatVersion" : 0"#, "it is in format 0"),
    (#""median" : 7"#, #""median" : "7""#, "results[0].median has the wrong type"),
    (#""median" : 7"#, #""median" : -7"#, "has a negative figure"),
    (#""median" : 7"#, #""median" : null"#, "has the status 'ok' but no median"),
    (#""median" : 7"#, #""median" : 7,5"#, "not valid JSON"),
    (#""cores""#, #""Cores""#, "machine.cores is missing"),
  ])
  func aDamagedFileIsRefusedWithTheCause(part: String, damaged: String, cause: String) throws {
    let text = try json(measured(7, 7)).replacingOccurrences(of: part, with: damaged)
    #expect(complaint(aboutFile: try file(text)).contains(cause))
  }

  @Test func otherFilesAreRefusedWithTheCause() throws {
    #expect(
      complaint(aboutFile: try file(#"{"machine": 1, "formatVersion": 3}"#))
        .hasSuffix("it is in format 3, and this program reads 1 to 2; use a newer MiniOpsBench"))
    #expect(complaint(aboutFile: try file("")).contains("not valid JSON"))
    #expect(complaint(aboutFile: folder.path).hasSuffix("Is a directory"))
    #expect(complaint(aboutFile: folder.path + "/none").hasSuffix("No such file or directory"))
    let twice = try json(measured(1), of: "chain,fan-in").replacing("fan-in", with: "chain")
    #expect(complaint(aboutFile: try file(twice)).hasSuffix("repeats an earlier result"))
  }

  @Test func aPipeIsReadLikeAFile() throws {
    let (pipe, text) = (Pipe(), try json(measured(7, 7)))
    try pipe.fileHandleForWriting.write(contentsOf: Data(text.utf8))
    try pipe.fileHandleForWriting.close()
    let piped = try Document(contentsOfFile: "/dev/fd/\(pipe.fileHandleForReading.fileDescriptor)")
    #expect(try Comparison(from: piped, to: piped).text == compare(text, text).text)
    try pipe.fileHandleForReading.close()
  }

  @Test(arguments: ["MINIOPS_TRACE", "MINIOPS_WATCHDOG"])
  func aRunWithAToolSwitchedOnSaysSo(name: String) throws {
    func json(value: String) throws -> String {
      let machine = testMachine.withSettings(in: [name: value])
      return try report("--workloads chain", on: machine) { _ in measured(1, 1) }.text(as: .json)
    }
    #expect(try !json(value: "").contains("settings"))
    let comparison = try compare(json(value: ""), json(value: "1"))
    #expect(comparison.text.contains("release build, WITH \(name)\n"))
    #expect(comparison.warning?.contains("settings differ") == true)
  }

  @Test func aChartThatCannotBeWrittenCostsNoOther() throws {
    let taken = folder.appending(path: "closures.svg")
    try FileManager.default.createDirectory(at: taken, withIntermediateDirectories: true)
    let report = try report("--workloads closures,chain --scaling x") { _ in measured(1) }
    #expect(report.writeCharts(into: folder) == ["cannot write '\(taken.path)': Is a directory"])
    #expect(FileManager.default.fileExists(atPath: folder.path + "/chain.svg"))
  }

  @Test func namesFromAFileStayText() throws {
    func renamed(_ outcome: Outcome) throws -> String {
      try json(outcome, of: "tree").replacing("tree", with: #"é\u001b[2J\n"#).replacing(
        "Linux", with: #"\u202e"#)
    }
    let text = try compare(renamed(measured(1, 1)), renamed(measured(1e300, 1e300))).text
    #expect(text.contains(#"got slower on: é\u{1B}[2J\n."#) && text.contains(#"\u{202E}"#))
    #expect(!text.unicodeScalars.contains("\u{1B}"))
  }
}
