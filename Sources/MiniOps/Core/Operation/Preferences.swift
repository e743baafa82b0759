import Synchronization

/// The priority and quality of service stored on an operation. Any thread may use them.
struct Preferences: ~Copyable {
  private static var unset: Int8 { .min }
  private static var inheritedBit: UInt8 { 0x80 }

  private let priorityBits = Atomic<Int8>(unset)
  private let qosBits = Atomic<UInt8>(QoS.default.rawValue)

  /// Nil until set, since only then may the quality of service stand in for it.
  ///
  /// It is sequentially consistent, like the life cycle. So if setting races with adding, either the
  /// adder sees the new priority or the setter sees that the operation is queued.
  @inline(__always)
  var priority: Operation.QueuePriority? {
    Operation.QueuePriority(rawValue: Int(priorityBits.load(ordering: .sequentiallyConsistent)))
  }

  @inline(__always)
  var qos: QoS {
    QoS(rawValue: qosBits.load(ordering: .relaxed) & ~Self.inheritedBit) ?? .default
  }

  /// Whether the quality was copied from the queue, and so says nothing about rank.
  var isQoSInherited: Bool {
    qosBits.load(ordering: .relaxed) & Self.inheritedBit != 0
  }

  func setPriority(_ priority: Operation.QueuePriority) {
    priorityBits.store(Int8(priority.rawValue), ordering: .sequentiallyConsistent)
  }

  func setQoS(_ qos: QoS, inherited: Bool = false) {
    qosBits.store(
      qos.rawValue | (inherited ? Self.inheritedBit : 0), ordering: .relaxed)
  }
}
