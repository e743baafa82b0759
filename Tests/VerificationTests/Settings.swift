import Foundation

/// The environment variables that lengthen a run or replay a seed.
enum Settings {
  /// The first seed of the differential and stress runs.
  static let seed: Int = number("MINIOPS_SEED") ?? 1
  static let programCount: Int = number("MINIOPS_PROGRAMS") ?? 2_000
  static let stressOperationCount: Int = number("MINIOPS_STRESS_OPERATIONS") ?? 100_000
  /// How many disturbances the exhaustive search combines in each scenario.
  static let disturbanceCount: Int = number("MINIOPS_DISTURBANCES") ?? 1
  /// How many workers the exhaustive search lets be in user code at once.
  static let threadCount: Int = number("MINIOPS_THREADS") ?? 2
  /// What "a million" means in the scale tests. Sanitizers call for less.
  static let million: Int = number("MINIOPS_SCALE") ?? 1_000_000

  /// Seconds for one test of this target, after which it counts as hung.
  static let timeLimit: TimeInterval = TimeInterval(number("MINIOPS_TIME_LIMIT") ?? 600)

  private static func number(_ name: String) -> Int? {
    guard let text = ProcessInfo.processInfo.environment[name] else { return nil }
    guard let number = Int(text), number >= 0 else {
      fatalError("\(name) must be a whole number, not \"\(text)\".")
    }
    return number
  }
}
