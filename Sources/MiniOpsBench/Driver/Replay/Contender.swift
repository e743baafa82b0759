import BenchKit
import BenchOnFoundation
import BenchOnMiniOps
import BenchReplay
import Foundation

/// A way to run a replay.
package enum Contender: String, CaseIterable, Sendable {
  case miniOps, foundation, criticalPathFirst

  private static let flag = "--serve-replay"

  var title: String {
    switch self {
    case .miniOps: "MiniOps"
    case .foundation: "Foundation"
    case .criticalPathFirst: "MiniOps, critical path first"
    }
  }

  /// Runs `plan` in this process, and returns the nanoseconds that it took.
  package func run(_ plan: ReplayPlan) -> Int {
    switch self {
    case .miniOps: OnMiniOps.replay(plan)
    case .foundation: OnFoundation.replay(plan)
    case .criticalPathFirst: OnMiniOps.replayCriticalPathFirst(plan)
    }
  }

  /// Runs a plan in a new process, which starts as cold as the recorded program did.
  func sample(planBytes: Data, timeLimit: Double) throws -> Outcome {
    let executable = Bundle.main.executableURL ?? URL(fileURLWithPath: CommandLine.arguments[0])
    let child = try Child(
      executable: executable, arguments: [Self.flag, rawValue, String(planBytes.count)])
    defer { child.end() }
    child.send(planBytes)
    return child.sample(timeLimit: timeLimit, addingPeaks: false)
  }

  /// The child's side of `sample`. It returns only if `arguments` are for something else.
  static func serveIfAsked(_ arguments: [String]) throws {
    guard arguments.count == 3, arguments[0] == flag,
      let contender = Contender(rawValue: arguments[1]), let size = Int(arguments[2]), size > 0,
      let bytes = try FileHandle.standardInput.read(upToCount: size), bytes.count == size
    else { return }
    // They may still be set from the recording.
    for name in Machine.settingNames { unsetenv(name) }
    let plan = ReplayPlan(bytes: bytes)
    try Child.serve { _ in
      let nanoseconds = Double(contender.run(plan))
      return .measured([Sample(values: [nanoseconds], cpuNanoseconds: 0)])
    }
  }
}
