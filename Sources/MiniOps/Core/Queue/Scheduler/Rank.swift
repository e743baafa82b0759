/// A priority and a sequence number in one word. The lower *rank* starts first.
struct Rank: Comparable {
  static var levelCount: Int { 5 }
  static var normalLevel: Int { level(of: .normal) }
  static var unassigned: Rank { Rank(bits: .max) }
  /// Adds count up from here, and moves to the front count down.
  static var firstSequence: UInt64 { 1 << 59 }
  private static var levelShift: UInt64 { 60 }

  private let bits: UInt64

  /// From 0 for `veryHigh` to 4 for `veryLow`.
  var level: Int { Int(truncatingIfNeeded: bits >> Self.levelShift) }

  var sequence: UInt64 { bits % (1 << Self.levelShift) }

  /// Whether it came from a move to the front.
  var isAtFront: Bool { sequence < Self.firstSequence }

  static func level(of priority: Operation.QueuePriority) -> Int {
    (Operation.QueuePriority.veryHigh.rawValue - priority.rawValue) / 4
  }

  static func < (lhs: Rank, rhs: Rank) -> Bool { lhs.bits < rhs.bits }
}

extension Rank {
  init(level: Int, sequence: UInt64) {
    bits = UInt64(truncatingIfNeeded: level) << Self.levelShift | sequence
  }
}

extension QoS {
  /// How an operation of this class ranks when it has no priority of its own.
  var impliedPriority: Operation.QueuePriority {
    switch self {
    case .default: .normal
    case .background: .veryLow
    case .utility: .low
    case .userInitiated: .high
    case .userInteractive: .veryHigh
    }
  }
}
