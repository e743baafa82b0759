import Synchronization

/// Says whether an idle queue keeps its buffers for its next work. Each queue has one, which counts it.
///
/// Allocating them again can double the cost of a trickle of short operations. But they are several times
/// the size of the queue, which a program with a queue for each of its objects cannot afford.
struct IdleStorage: ~Copyable {
  /// A stale value only keeps or frees a few buffers, so the explorer need not see it.
  private static let queueCount = Synchronization.Atomic<Int>(0)

  @inline(__always)
  static var isKept: Bool { queueCount.load(ordering: .relaxed) <= 256 }

  init() { Self.queueCount.add(1, ordering: .relaxed) }

  deinit { Self.queueCount.subtract(1, ordering: .relaxed) }
}
