/// What a queue knows of one operation, and every transition of its phase as the queue sees it.
///
/// It lives inside the operation, so that queueing allocates nothing. The queue's lock guards it.
struct SchedulingRecord {
  var rank = Rank.unassigned
  /// Where the operation is in the queue's line.
  var linePosition: UInt32 = 0
  /// Where it is in the one other list that its phase calls for.
  var listPosition: UInt32 = 0
  /// The newest answer of `isReady`. One that arrives before the admission is kept here for it.
  var readiness = Readiness()
  private(set) var phase = Phase.created
  /// Meaningful while the phase is `blocked`.
  private(set) var blockReason = BlockReason.waiting
  private(set) var holdsSlot = false
  /// The operation's own quality of service. The default defers to the queue's.
  var qos = QoS.default
  var isBarrier = false
  /// Whether Foundation would have sent it to Dispatch by now. From then on an `isReady` override
  /// cannot hold it back once it is cancelled, or it would never finish.
  var isCommitted = false
  /// How many releases in a row led to it, in a queue with no limit. A release from outside the
  /// queue counts as over the cap. See ``ReleaseOrder``.
  var depth = CappedCount.zero

  @inline(__always)
  func isBlocked(_ reason: BlockReason) -> Bool { phase == .blocked && blockReason == reason }

  /// Whether it is in a list besides the line. One that is merely waiting is not.
  @inline(__always)
  var isListed: Bool { phase.isQueued && !isBlocked(.waiting) }

  /// The queue takes the operation in. It counts as blocked until the queue has considered it.
  @inline(__always)
  mutating func admit() {
    assert(phase == .created)
    phase = .blocked
  }

  @inline(__always)
  mutating func block(_ reason: BlockReason) {
    assert(phase.isQueued && (holdsSlot || reason != .parked))
    (phase, blockReason, holdsSlot) = (.blocked, reason, reason == .parked)
  }

  @inline(__always)
  mutating func becomeReady() {
    assert(phase == .blocked && !holdsSlot)
    phase = .ready
  }

  /// The operation is given a slot, or may use the one that it kept.
  @inline(__always)
  mutating func schedule() {
    assert(phase == .ready || isBlocked(.parked))
    (phase, holdsSlot, isCommitted) = (.scheduled, true, true)
  }

  /// A worker takes the operation. One that is only ready takes a free slot in the same step.
  @inline(__always)
  mutating func run() {
    assert(phase == .ready || phase == .scheduled)
    (phase, holdsSlot) = (.running, true)
  }

  /// The operation leaves the line. If it ran, it keeps its slot until its dependents can
  /// compete for it.
  @inline(__always)
  mutating func beginFinish() {
    assert(phase.isQueued || phase == .running)
    (phase, holdsSlot) = (.finishing, phase == .running)
  }

  /// From `created`, the finish has arrived before the admission, which will now be refused.
  @inline(__always)
  mutating func endFinish() {
    assert(phase == .finishing || phase == .created)
    (phase, holdsSlot) = (.finished, false)
  }
}
