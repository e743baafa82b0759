// A *tier* is the work that shares one line, one floor and one set of cores. Two things keep work apart.
// A higher quality must not wait for a lower one's work. And Foundation runs an operation on the threads of
// its queue's quality, whatever its own, so work from queues of different qualities never meets there.

extension PoolClient.ID {
  /// The index of its tier. A higher quality has a higher one.
  var tier: Int { qos.index &* QoS.count &+ queueQoS.index }

  static func qualities(ofTier tier: Int) -> (qos: QoS, queueQoS: QoS) {
    let (own, ofQueue) = tier.quotientAndRemainder(dividingBy: QoS.count)
    return (QoS(index: own), QoS(index: ofQueue))
  }
}

extension PoolPolicy {
  /// The threads that compute in the other tiers for operations of this one's quality.
  func computing(beside tier: Int) -> Int {
    let qos = PoolClient.ID.qualities(ofTier: tier).qos
    return usedTiers.sum {
      $0 != tier && PoolClient.ID.qualities(ofTier: $0).qos == qos ? tiers[$0].threads.computing : 0
    }
  }

  func possibleClients(ofQueue queue: UInt64) -> [PoolClient.ID] {
    usedTiers.map { tier in
      let (qos, queueQoS) = PoolClient.ID.qualities(ofTier: tier)
      return PoolClient.ID(queue: queue, qos: qos, queueQoS: queueQoS)
    }
  }
}

/// A set of tiers in one word. It iterates from the highest.
struct TierSet: Sequence, IteratorProtocol {
  static var capacity: Int { QoS.count * QoS.count }

  private var bits: UInt32 = 0

  subscript(tier: Int) -> Bool {
    get { bits & 1 &<< tier != 0 }
    set { bits = newValue ? bits | 1 &<< tier : bits & ~(1 &<< tier) }
  }

  @inline(__always)
  mutating func next() -> Int? {
    guard bits != 0 else { return nil }
    let tier = 31 &- bits.leadingZeroBitCount
    self[tier] = false
    return tier
  }

  @inline(__always)
  func sum(of part: (_ tier: Int) -> Int) -> Int { reduce(0) { $0 + part($1) } }
}
