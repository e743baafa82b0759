import BenchKit
import Foundation

/// Where and how the figures were taken.
package struct Machine: Codable, Equatable, Sendable {
  package let processor: String
  /// How many cores the workloads ran on.
  package private(set) var cores: Int
  /// How many there were to choose from, if `--cores` chose.
  package private(set) var availableCores: Int?
  package let system: String
  package let toolchain: String
  package let isDebugBuild: Bool
  /// The environment variables that made MiniOps do more than schedule. Nil if there were none.
  package private(set) var settings: [String]?

  package init(processor: String, cores: Int, system: String, toolchain: String, isDebugBuild: Bool)
  {
    self.processor = processor
    self.cores = cores
    self.system = system
    self.toolchain = toolchain
    self.isDebugBuild = isDebugBuild
  }

  package static var current: Machine {
    let info = ProcessInfo.processInfo
    #if DEBUG
      let isDebugBuild = true
    #else
      let isDebugBuild = false
    #endif
    return Machine(
      processor: processorName,
      cores: min(info.activeProcessorCount, Affinity.current?.cores.count ?? .max),
      system: info.operatingSystemVersionString, toolchain: "Swift \(compilerVersion)",
      isDebugBuild: isDebugBuild)
  }

  /// This machine as `--cores` leaves it.
  package func limited(to limit: Int) throws(UsageError) -> Machine {
    guard limit <= cores else {
      throw UsageError(message: "--cores is \(limit), but this process may use only \(cores)")
    }
    var machine = self
    (machine.cores, machine.availableCores) = (limit, cores)
    return machine
  }

  /// The variables that slow MiniOps and not its rivals.
  static let settingNames: [String] = ["MINIOPS_TRACE", "MINIOPS_WATCHDOG"]

  /// This machine as a child with that environment finds it.
  package func withSettings(in environment: [String: String]) -> Machine {
    let names = Self.settingNames.filter { environment[$0]?.isEmpty == false }
    var machine = self
    machine.settings = names.isEmpty ? nil : names
    return machine
  }

  package var summary: String {
    let count = availableCores.map { "\(cores) of \($0)" } ?? "\(cores)"
    let noun = (availableCores ?? cores) == 1 ? "core" : "cores"
    return "\(processor), \(count) \(noun), \(system), \(toolchain), "
      + (isDebugBuild ? "DEBUG BUILD" : "release build")
      + (settings.map { ", WITH " + $0.joined(separator: " AND ") } ?? "")
  }

  private static var processorName: String {
    if let processorModel { return processorModel }
    var names = utsname()
    uname(&names)
    return withUnsafeBytes(of: names.machine) {
      String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self)
    }
  }

  // The `swift` on the path need not be the one that built this program.
  private static var compilerVersion: String {
    #if compiler(>=6.5)
      "6.5 or later"
    #elseif compiler(>=6.4)
      "6.4"
    #elseif compiler(>=6.3)
      "6.3"
    #elseif compiler(>=6.2)
      "6.2"
    #elseif compiler(>=6.1)
      "6.1"
    #else
      "6.0"
    #endif
  }
}
