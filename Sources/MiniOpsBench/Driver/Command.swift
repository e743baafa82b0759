import BenchKit
import Foundation

/// The program, from its arguments to its exit status.
package enum Command {
  package static func main(_ arguments: [String]) -> Int32 {
    do {
      try Child.serveIfAsked(arguments)
      try Contender.serveIfAsked(arguments)
      try Workload.validate(Workload.all)
      let options = try Options(parsing: arguments)
      switch options.action {
      case .help: try emit(Help.usage)
      case .list:
        if options.format == .csv || options.format == .json {
          tell("warning: --list has only the formats table and markdown\n")
        }
        try emit(Help.list(options))
      case .run: return try run(options)
      case .replay: return try replay(options)
      case .compare(let old, let new): return try compare(old, new)
      }
      return 0
    } catch let error as UsageError {
      tell("error: \(error.message.printable)\nRun with --help to see the options.\n")
      return 2
    } catch let error as InputError {
      tell("error: \(error.message.printable)\n")
      return 2
    } catch {
      tell("error: \(error.cause)\n")
      return 1
    }
  }

  private static func run(_ options: Options) throws -> Int32 {
    let affinity = try options.cores.map(firstCores)
    let machine = (try options.cores.map(Machine.current.limited) ?? Machine.current)
      .withSettings(in: ProcessInfo.processInfo.environment)
    warn(of: machine)
    // Before measuring, so that a bad folder does not cost minutes.
    let folder = try options.chartFolder.map { try prepareFolder($0, for: options.mode) }

    let report = Report(try measure(options, on: affinity), options: options, machine: machine)
    // The charts come first, so that they are kept even if the report cannot be printed.
    let failures = report.failures + (folder.map(report.writeCharts) ?? [])
    defer { for failure in failures { tell("error: \(failure.printable)\n") } }
    try emit(report.text(as: options.format))
    warn(of: machine)
    return failures.isEmpty ? 0 : 1
  }

  private static func replay(_ options: Options) throws -> Int32 {
    let machine = Machine.current
    let report = try ReplayReport(measuring: options.replay, on: machine)
    try emit(report.text(as: options.format))
    warn(of: machine)
    guard let problem = report.problem(of: .miniOps) else { return 0 }
    tell("error: \(problem)\n")
    return 1
  }

  private static func compare(_ old: String, _ new: String) throws -> Int32 {
    let comparison = try Comparison(
      from: Document(contentsOfFile: old), to: Document(contentsOfFile: new))
    guard comparison.hasCommonFigures else {
      throw InputError(
        message: "'\(old)' and '\(new)' have no figure of MiniOps in common; "
          + "write both with the same --workloads, --rivals and --size")
    }
    try emit(comparison.text)
    if let warning = comparison.warning { tell("warning: \(warning)\n") }
    return comparison.slowdowns.isEmpty ? 0 : 1
  }

  private static func firstCores(_ count: Int) throws(UsageError) -> Affinity {
    guard let allowed = Affinity.current else {
      throw UsageError(message: "--cores needs Linux's CPU affinity, which is not available here")
    }
    return Affinity(cores: Array(allowed.cores.prefix(count)))
  }

  private static func measure(_ options: Options, on affinity: Affinity?) throws -> [Cell: Outcome]
  {
    let executable = Bundle.main.executableURL ?? URL(fileURLWithPath: CommandLine.arguments[0])
    var progress = ProgressLine(showsInLogs: options.isSummary)
    defer { progress.end() }
    return try Runner(options) { cell in
      func launch() throws -> Child {
        try Child(executable: executable, arguments: Child.arguments(for: cell))
      }
      // Dispatch counts its cores as it loads, so a child cannot set its own affinity in time.
      return try affinity?.whileApplied(launch) ?? launch()
    } announce: { cell, fractionDone in
      progress.show(cell, fractionDone: fractionDone)
    }
    .run()
  }

  private static func prepareFolder(_ path: String, for mode: Options.Mode) throws(UsageError)
    -> URL
  {
    let folder = URL(fileURLWithPath: path, isDirectory: true)
    let files = FileManager.default
    guard (try? files.createDirectory(at: folder, withIntermediateDirectories: true)) != nil,
      files.isWritableFile(atPath: path)
    else { throw UsageError(message: "--\(mode) needs a folder it can write to, not '\(path)'") }
    return folder
  }

  private static func warn(of machine: Machine) {
    for name in machine.settings ?? [] {
      tell("warning: \(name) is set, which slows MiniOps and not its rivals\n")
    }
    guard machine.isDebugBuild else { return }
    let rule = String(repeating: "!", count: 72)
    tell(
      """
      \(rule)
      WARNING: DEBUG BUILD. MiniOps is unoptimized, so these figures mislead.
      Use: swift run -c release MiniOpsBench
      \(rule)

      """)
  }

  private struct OutputError: LocalizedError {
    let errorDescription: String?
  }

  private static func emit(_ text: String) throws {
    do {
      try FileHandle.standardOutput.write(contentsOf: Data((text + "\n").utf8))
    } catch {
      throw OutputError(errorDescription: "cannot write to standard output: \(error.cause)")
    }
  }

  static func tell(_ text: String) {
    try? FileHandle.standardError.write(contentsOf: Data(text.utf8))
  }
}
