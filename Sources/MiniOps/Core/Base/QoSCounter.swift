import Synchronization

/// A count below 4,096 for each quality of service, which threads share without a lock.
struct QoSCounter: ~Copyable, Sendable {
  /// Twelve bits each. It only keeps a rough bound, so the explorer need not see it.
  private let counts = Synchronization.Atomic<UInt64>(0)

  subscript(qos: QoS) -> Int { Self.count(of: qos, in: counts.load(ordering: .relaxed)) }

  /// Returns the count from before.
  @inline(__always)
  func increment(_ qos: QoS) -> Int {
    let old = counts.wrappingAdd(1 &<< (12 &* qos.index), ordering: .relaxed).oldValue
    return Self.count(of: qos, in: old)
  }

  @inline(__always)
  func decrement(_ qos: QoS) {
    counts.wrappingSubtract(1 &<< (12 &* qos.index), ordering: .relaxed)
  }

  @inline(__always)
  private static func count(of qos: QoS, in counts: UInt64) -> Int {
    Int(counts &>> (12 &* qos.index) & 0xfff)
  }
}
