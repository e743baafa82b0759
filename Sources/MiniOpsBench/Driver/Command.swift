import BenchKit
import Foundation

/// The program, from its arguments to its exit status.
package enum Command {
  package static func main(_ arguments: [String]) -> Int32 {
    do {
      try Child.serveIfAsked(arguments)
      let options = try Options(parsing: arguments)
      switch options.action {
      case .help: try emit(Help.usage)
      case .list: try emit(Help.list(options))
      case .run: return try run(options)
      }
      return 0
    } catch let error as UsageError {
      tell("error: \(error.message)\nRun with --help to see the options.\n")
      return 2
    } catch {
      tell("error: \(error.localizedDescription)\n")
      return 1
    }
  }

  private static func run(_ options: Options) throws -> Int32 {
    let machine = Machine.current
    if machine.isDebugBuild { warnOfDebugBuild() }
    // Before measuring, so that a bad folder does not cost minutes.
    let folder = try options.chartFolder.map(prepareFolder)

    let report = Report(try measure(options), options: options, machine: machine)
    try emit(report.text(as: options.format))
    if let folder {
      for workload in options.workloads where !options.rivals(for: workload).isEmpty {
        let file = folder.appendingPathComponent("\(workload.rawValue).svg")
        try Chart(workload, in: report).svg.write(to: file, atomically: true, encoding: .utf8)
      }
    }
    if machine.isDebugBuild { warnOfDebugBuild() }
    for failure in report.failures { tell("error: \(failure)\n") }
    return report.failures.isEmpty ? 0 : 1
  }

  private static func measure(_ options: Options) throws -> [Cell: Outcome] {
    let executable = Bundle.main.executableURL ?? URL(fileURLWithPath: CommandLine.arguments[0])
    defer { showProgress("") }
    return try Runner(options) { cell in
      try Child(executable: executable, arguments: Child.arguments(for: cell))
    } announce: { cell, fractionDone in
      let count = cell.workload.count(forSize: cell.size).grouped
      showProgress(
        "\(Int(fractionDone * 100))%  \(cell.workload.rawValue), \(count), \(cell.rival.title)")
    }
    .run()
  }

  private static func prepareFolder(_ path: String) throws(UsageError) -> URL {
    let folder = URL(fileURLWithPath: path, isDirectory: true)
    let files = FileManager.default
    guard (try? files.createDirectory(at: folder, withIntermediateDirectories: true)) != nil,
      files.isWritableFile(atPath: path)
    else { throw UsageError(message: "--scaling needs a folder it can write to, not '\(path)'") }
    return folder
  }

  private static func warnOfDebugBuild() {
    let rule = String(repeating: "!", count: 72)
    tell(
      """
      \(rule)
      WARNING: DEBUG BUILD. MiniOps is unoptimized, so these figures mislead.
      Use: swift run -c release MiniOpsBench
      \(rule)

      """)
  }

  private static func showProgress(_ line: String) {
    if isatty(STDERR_FILENO) == 1 { tell("\r\u{1B}[K" + line) }
  }

  private static func emit(_ text: String) throws {
    try FileHandle.standardOutput.write(contentsOf: Data((text + "\n").utf8))
  }

  private static func tell(_ text: String) {
    try? FileHandle.standardError.write(contentsOf: Data(text.utf8))
  }
}
