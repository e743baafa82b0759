/// The scheduler's record of one operation. It lives inside the operation, so that queueing
/// allocates nothing, and is guarded by the lock of the operation's queue.
struct Seat {
  /// Where the operation stands, and so which of the scheduler's collections holds it.
  enum Stage: UInt8 {
    /// Not admitted yet. Events that overtake the admission are kept for it.
    case arriving
    /// Held back by a dependency, a barrier or `cancelAllOperations()`.
    case waiting
    /// Held back by an `isReady` override alone. In `vetoed`.
    case vetoed
    /// Needs only a slot. In `ready`.
    case ready
    /// Has a slot and needs only a worker. In `slotted`.
    case slotted
    /// Has a slot, but may not start during `cancelAllOperations()` until cancelled. In `parked`.
    case parked
    /// Taken by a worker. It keeps its slot until it finishes.
    case started
    /// Finished and off the roster, with its slot still to be freed.
    case leaving
    /// Finished without starting and off the roster, with its finish still under way.
    case unlisted
    case gone

    /// Whether the operation has been admitted and not started.
    @inline(__always)
    var isPending: Bool { self != .arriving && rawValue < Self.started.rawValue }
  }

  var rank = Rank.unassigned
  var rosterPosition: UInt32 = 0
  /// The position in the collection that `stage` names.
  var stagePosition: UInt32 = 0
  var readiness = Readiness()
  var stage = Stage.arriving
  /// The operation's own class. The default defers to the queue's.
  var serviceClass = ServiceClass.default
  var isBarrier = false
  var isBehindBarrier = false
}

/// One answer of `isReady`.
struct Readiness {
  enum Verdict: UInt8 {
    case ready
    /// No, and a dependency is unfinished.
    case blocked
    /// No, although nothing but an override is in the way.
    case vetoed
  }

  var version: UInt32 = 0
  var verdict = Verdict.blocked
  var isCancelled = false

  /// Compares by difference, which stays right when the version wraps around.
  func isNewer(than other: Readiness) -> Bool {
    Int32(bitPattern: version &- other.version) > 0
  }
}

/// What an operation's getters said when it was added.
struct Application {
  var priority: Operation.QueuePriority?
  var serviceClass: ServiceClass
  var readiness: Readiness

  /// Whether the operation is ready, and goes to the back of the line at normal priority.
  @inline(__always)
  var isOrdinary: Bool {
    readiness.verdict == .ready && !readiness.isCancelled && priority ?? .normal == .normal
      && serviceClass == .default
  }
}

/// Priority and arrival order in one number. The lower rank starts first.
struct Rank: Comparable {
  static var levelCount: Int { 5 }
  static var unassigned: Rank { Rank(bits: .max) }
  private static var levelShift: UInt64 { 60 }

  private let bits: UInt64

  /// From 0 for `veryHigh` to 4 for `veryLow`.
  var level: Int { Int(truncatingIfNeeded: bits >> Self.levelShift) }

  static func level(of priority: Operation.QueuePriority) -> Int {
    (Operation.QueuePriority.veryHigh.rawValue - priority.rawValue) / 4
  }

  static func < (lhs: Rank, rhs: Rank) -> Bool { lhs.bits < rhs.bits }
}

extension Rank {
  init(level: Int, ticket: UInt64) {
    bits = UInt64(truncatingIfNeeded: level) << Self.levelShift | ticket
  }
}
