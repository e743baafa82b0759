/// The few facts of the policy that workers need at every step, as a queue of one quality sees them.
struct PoolSignals {
  fileprivate static var width: Int { 2 * QoS.count }

  /// The contended qualities, and then those that are not open to all.
  private let bits: UInt64
  /// Whether a worker should leave later work to those that are waiting.
  let servesOldestFirst: Bool
  /// Whether far more threads are busy than there are cores.
  let isCrowded: Bool

  /// For a queue whose first work ran at `queueQoS`.
  @inline(__always)
  init(_ all: AllPoolSignals, queueQoS: QoS) {
    bits = all.bits &>> (Self.width &* queueQoS.index)
    servesOldestFirst = all.bits & AllPoolSignals.oldestFirst != 0
    isCrowded = all.bits & AllPoolSignals.crowded != 0
  }

  /// Whether requests of this quality are waiting.
  func isContended(_ qos: QoS) -> Bool { qualities(from: 0).contains(qos) }
  /// The qualities whose work a worker of any other may start.
  var qualitiesOpenToAll: QoSSet { QoSSet.all.subtracting(qualities(from: QoS.count)) }

  private func qualities(from bit: Int) -> QoSSet {
    QoSSet(bits: UInt8(truncatingIfNeeded: bits &>> bit)).intersection(.all)
  }
}

/// The signals for queues of every quality, in one word.
struct AllPoolSignals: Equatable {
  fileprivate static var crowded: UInt64 { 1 << 61 }
  fileprivate static var oldestFirst: UInt64 { 1 << 62 }
  fileprivate static var anyContended: UInt64 { 1 << 63 }

  var bits: UInt64 = 0

  var isAnyContended: Bool { bits & Self.anyContended != 0 }
}

extension PoolPolicy {
  @inline(__always)
  func signals(at now: Nanoseconds) -> AllPoolSignals {
    var bits = servesOldestFirst(at: now) ? AllPoolSignals.oldestFirst : 0
    if busyThreads.count > limits.width + PoolLimits.crowd { bits |= AllPoolSignals.crowded }
    for tier in usedTiers {
      let (qos, queueQoS) = PoolClient.ID.qualities(ofTier: tier)
      let bit: UInt64 = 1 &<< (PoolSignals.width &* queueQoS.index &+ qos.index)
      if tiers[tier].threads.all > 0 && !isOpenToAll(tier) { bits |= bit &<< QoS.count }
      if !tiers[tier].requests.isEmpty { bits |= bit | AllPoolSignals.anyContended }
    }
    return AllPoolSignals(bits: bits)
  }
}
