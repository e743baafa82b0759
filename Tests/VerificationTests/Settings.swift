import Foundation

/// The environment variables that lengthen a run or replay a seed.
enum Settings {
  /// A debug build is some twenty times slower, so it does less by default.
  #if DEBUG
    static let isFullSize: Bool = false
  #else
    static let isFullSize: Bool = true
  #endif

  /// The first seed of the differential and stress runs, and of the pool search.
  static let seed: Int = number("MINIOPS_SEED") ?? 1
  static let programCount: Int = number("MINIOPS_PROGRAMS") ?? 2_000
  static let poolProgramCount: Int = number("MINIOPS_POOL_PROGRAMS") ?? (isFullSize ? 3_000 : 150)
  static let stressOperationCount: Int =
    number("MINIOPS_STRESS_OPERATIONS") ?? (isFullSize ? 1_000_000 : 100_000)
  /// How many disturbances the exhaustive search combines in each scenario.
  static let disturbanceCount: Int = number("MINIOPS_DISTURBANCES") ?? 1
  /// How many workers the exhaustive search lets be in user code at once.
  static let threadCount: Int = number("MINIOPS_THREADS") ?? 2
  /// What "a million" means in the scale tests.
  static let million: Int = number("MINIOPS_SCALE") ?? (isFullSize ? 1_000_000 : 100_000)
  /// How many programs of the pool search also run on real threads.
  static let realProgramCount: Int = number("MINIOPS_REAL_PROGRAMS") ?? 0

  /// Seconds for one test of this target, after which it counts as hung.
  static let timeLimit: TimeInterval = TimeInterval(number("MINIOPS_TIME_LIMIT") ?? 600)

  /// The arguments of a long test in made-up time. A debug build takes only the first.
  static func cases<Case>(_ all: Case...) -> [Case] { isFullSize ? all : [all[0]] }

  private static func number(_ name: String) -> Int? {
    guard let text = ProcessInfo.processInfo.environment[name] else { return nil }
    guard let number = Int(text), number >= 0 else {
      fatalError("\(name) must be a whole number, not \"\(text)\".")
    }
    return number
  }
}
