import BenchKit
import Foundation

/// A mistake on the command line.
package struct UsageError: Error, Equatable {
  package let message: String
}

package struct Options: Equatable, Sendable {
  package enum Action: Equatable, Sendable {
    case run, list, help, replay
    case compare(old: String, new: String)
  }

  /// What a run varies, and so what it charts.
  package enum Mode: String, Sendable { case standard, scaling, efficiency }

  package var action: Action = .run
  package var mode: Mode = .standard
  package var workloads: [Workload] = Workload.all
  package var rivals: [Rival] = Rival.allCases
  package var size: Int?
  package var samples: Int = 5
  /// How many samples a slow cell may get. Fewer keep the default run short.
  package var slowSamples: ClosedRange<Int> = 2...3
  package var timeLimit: Double = 10
  /// Shorter by default, because some programs are known to hang a rival.
  package var programTimeLimit: Double = 4
  package var format: Format = .table
  /// Where the charts go; nil in the standard mode, which has none.
  package var chartFolder: String?
  package var cores: Int?
  package var isQuick: Bool = false
  package var replay: ReplayOptions = ReplayOptions()
  /// Whether the run is for the one screen, and not for the full tables.
  package var isSummary: Bool

  private static let scalingSizes = [1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
  private static let availableCores = Machine.current.cores

  package init(parsing arguments: [String]) throws(UsageError) {
    isSummary = arguments.isEmpty
    var rest = arguments[...]
    var given: Set<String> = []
    var seeds = Mix.defaultSeeds
    var hasMixes = true
    while let argument = rest.popFirst() {
      let name = argument.hasPrefix("--") ? String(argument.prefix { $0 != "=" }) : argument
      var attached = name == argument ? nil : String(argument.dropFirst(name.count + 1))
      func value(_ needed: String = "a value") throws(UsageError) -> Value {
        guard let text = attached.take() ?? rest.popFirst(), !text.isEmpty, !text.hasPrefix("--")
        else { throw UsageError(message: "\(name) needs \(needed)") }
        return Value(option: name, text: text)
      }
      switch name {
      case "--help", "-h": action = .help
      case "--list": action = action == .help ? .help : .list
      case "--quick": isQuick = true
      case "--summary": isSummary = true
      case "--all": isSummary = false
      case "--workloads": (workloads, hasMixes) = try value().workloads()
      case "--seeds": seeds = try value().seeds()
      case "--rivals": rivals = try value().choices(among: Rival.allCases, by: \.rawValue)
      case "--size": size = try value().integer(in: 1...10_000_000)
      case "--samples": samples = try value().integer(in: 1...10_000)
      case "--time-limit": timeLimit = try value().seconds()
      case "--format": format = try value().choice(among: Format.allCases, by: \.rawValue)
      case "--cores": cores = try value().integer(in: 1...Affinity.capacity)
      case "--scaling": (mode, chartFolder) = (.scaling, try value().text)
      case "--efficiency": (mode, chartFolder) = (.efficiency, try value().text)
      case "--replay":
        replay.path = try value("a trace file").text
        if action != .help { action = .replay }
      case "--limit": replay.limit = try value().limit()
      case "--compare":
        let files = "two files, OLD.json and NEW.json"
        let (old, new) = (try value(files).text, try value(files).text)
        if action != .help { action = .compare(old: old, new: new) }
      default: throw UsageError(message: "unknown option '\(argument)'")
      }
      if attached != nil { throw UsageError(message: "\(name) takes no value") }
      if !given.insert(name).inserted { throw UsageError(message: "\(name) is given twice") }
    }

    try Self.rejectConflicts(among: given)
    replay = try replay.completed(from: self, given: given)
    if isSummary { workloads = Summary.workloads }
    // Such a run is short and is saved to be compared, and five samples would miss many slowdowns.
    let isForComparing = format == .json && mode == .standard && given.contains("--workloads")
    if !given.contains("--samples") {
      samples = isQuick ? 1 : isSummary ? 3 : isForComparing ? 15 : samples
    }
    if isQuick || given.contains("--samples") { slowSamples = samples...samples }
    if isQuick, !given.contains("--time-limit") { timeLimit = 30 }
    if !given.isDisjoint(with: ["--time-limit", "--quick", "--size"]) {
      programTimeLimit = timeLimit
    }
    if hasMixes {
      let named = Set(workloads)
      workloads += seeds.map(Workload.init(mixSeed:)).filter { !named.contains($0) }
    } else if given.contains("--seeds") {
      throw UsageError(message: "--seeds needs \(Workload.mixesName) among the --workloads")
    }
    if mode == .scaling, !given.contains("--workloads") { workloads = workloads.filter(\.scales) }
    if mode == .efficiency { workloads = Workload.bodyLengths }
    try validate()
  }

  package func sizes(for workload: Workload) -> [Int] {
    let largest = size ?? (isQuick ? workload.quickSize : .max)
    switch mode {
    case .scaling: return Self.scalingSizes.filter { $0 <= largest }
    case _ where Workload.bodyLengths.contains(workload):
      // Long bodies are fewer: enough to keep each core busy for 50 ms.
      let perCore = 50_000_000 / (workload.bodyNanoseconds ?? 1)
      return [min(perCore * (cores ?? Self.availableCores), workload.defaultSize, largest)]
    case .standard, .efficiency:
      return [size ?? min(workload.defaultSize, largest, isSummary ? Summary.largestSize : .max)]
    }
  }

  package func timeLimit(for workload: Workload) -> Double {
    workload.isProgram ? programTimeLimit : timeLimit
  }

  package func rivals(for workload: Workload) -> [Rival] {
    // The summary times long bodies only to find what switching gains.
    let needsOnlyQueues = isSummary && Workload.bodyLengths.contains(workload)
    return rivals.filter { !needsOnlyQueues || $0 == .miniOps || $0 == .foundation }
      .filter { $0.trial(for: workload) != nil }
  }

  private static func rejectConflicts(among given: Set<String>) throws(UsageError) {
    let conflicts: KeyValuePairs<String, Set<String>> = [
      "--compare": given.subtracting(["--compare", "--help", "-h"]),
      "--efficiency": ["--scaling", "--workloads", "--seeds"],
      "--replay": given.subtracting(ReplayOptions.companions),
      "--scaling": ["--seeds"],
      "--summary": ["--all", "--efficiency", "--rivals", "--scaling", "--workloads"],
    ]
    for (option, others) in conflicts where given.contains(option) {
      guard let other = given.intersection(others).min() else { continue }
      throw UsageError(message: "\(option) cannot be used with \(other)")
    }
  }

  private func validate() throws(UsageError) {
    if mode == .scaling, let workload = workloads.first(where: { !$0.scales }) {
      throw UsageError(message: "--scaling does not apply to the workload '\(workload.name)'")
    }
    if workloads.contains(where: { sizes(for: $0).isEmpty }) {
      throw UsageError(message: "--size must be at least 1000 with --scaling")
    }
    if workloads.allSatisfy({ rivals(for: $0).isEmpty }) {
      throw UsageError(message: "none of these --rivals can run these --workloads; see --list")
    }
  }
}

/// The text given for an option, and the ways to read it.
private struct Value {
  let option: String
  let text: String

  func choice<Choice>(among all: [Choice], by name: (Choice) -> String) throws(UsageError) -> Choice
  {
    guard let choice = all.first(where: { name($0) == text.lowercased() }) else {
      throw mistake(expecting: "one of " + all.map(name).joined(separator: ", "))
    }
    return choice
  }

  /// The choices in a comma-separated list, once each and in their usual order.
  func choices<Choice: Hashable>(among all: [Choice], by name: (Choice) -> String)
    throws(UsageError) -> [Choice]
  {
    var picked: Set<Choice> = []
    for part in text.components(separatedBy: ",") {
      picked.insert(try Value(option: option, text: part).choice(among: all, by: name))
    }
    return all.filter(picked.contains)
  }

  /// The workloads in a comma-separated list, and whether it has the whole family of mixes.
  func workloads() throws(UsageError) -> (named: [Workload], hasMixes: Bool) {
    let names = Set(text.lowercased().components(separatedBy: ","))
    let bodyLengths = Workload.bodyLengths.filter { names.contains($0.name) }
    let mixes = names.compactMap(Workload.init(mixName:))
      .sorted { $0.mix?.seed ?? 0 < $1.mix?.seed ?? 0 }
    // Nil stands for the family.
    let known: [Workload?] = Workload.all + bodyLengths + mixes + [nil]
    let picked = try choices(among: known) { $0?.name ?? Workload.mixesName }
    return (picked.compactMap(\.self), picked.contains(nil))
  }

  func seeds() throws(UsageError) -> ClosedRange<Int> {
    let ends = text.components(separatedBy: "-").map { Int($0) }
    guard ends.count <= 2, let first = ends[0], let last = ends[ends.count - 1], first <= last,
      last - first < 10_000
    else { throw mistake(expecting: "a seed, or a range of up to 10000 such as 1001-1100") }
    return first...last
  }

  func integer(in range: ClosedRange<Int>) throws(UsageError) -> Int {
    guard let number = Int(text), range.contains(number) else {
      throw mistake(expecting: "a whole number from \(range.lowerBound) to \(range.upperBound)")
    }
    return number
  }

  func limit() throws(UsageError) -> Int {
    guard let limit = Int(text), limit > 0 || limit == -1 else {
      throw mistake(expecting: "a whole number above 0, or -1 for the default")
    }
    return limit
  }

  func seconds() throws(UsageError) -> Double {
    guard let seconds = Double(text), seconds > 0, seconds <= 86_400 else {
      throw mistake(expecting: "a number of seconds above 0 and up to 86400")
    }
    return seconds
  }

  private func mistake(expecting expected: String) -> UsageError {
    UsageError(message: "\(option) needs \(expected), not '\(text)'")
  }
}
