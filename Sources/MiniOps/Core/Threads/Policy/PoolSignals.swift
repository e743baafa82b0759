/// The few facts of the policy that workers need at every step, in one word.
struct PoolSignals: Equatable {
  fileprivate static var oldestFirst: UInt32 { 1 << 16 }

  /// Two facts take a byte each, with a bit for each quality of service.
  var bits: UInt32 = 0

  /// Whether requests of this quality are waiting.
  func isContended(_ qos: QoS) -> Bool { qualities(inByte: 0).contains(qos) }
  var isAnyContended: Bool { !qualities(inByte: 0).isEmpty }
  /// The qualities whose work a worker of any other may start.
  var qualitiesOpenToAll: QoSSet { QoSSet.all.subtracting(qualities(inByte: 1)) }
  /// Whether a worker should leave later work to those that are waiting.
  var servesOldestFirst: Bool { bits & Self.oldestFirst != 0 }

  private func qualities(inByte byte: UInt32) -> QoSSet {
    QoSSet(bits: UInt8(truncatingIfNeeded: bits &>> (8 &* byte)))
  }
}

extension PoolPolicy {
  @inline(__always)
  func signals(at now: Nanoseconds) -> PoolSignals {
    var bits: UInt32 = servesOldestFirst(at: now) ? PoolSignals.oldestFirst : 0
    for tier in 0..<QoS.count {
      if tiers[tier].threads.all > 0 && !isOpenToAll(tier) { bits |= 0x100 &<< tier }
      if !tiers[tier].requests.isEmpty { bits |= 1 &<< tier }
    }
    return PoolSignals(bits: bits)
  }
}
