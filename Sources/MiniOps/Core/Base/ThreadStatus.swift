import Synchronization

/// What a thread says of its own work, for the pool's monitor to read.
final class ThreadStatus: Sendable {
  /// Not private, as Swift 6.0 crashes on an atomic of a private type that another file stores.
  enum Completion: UInt8, AtomicRepresentable { case outside, inside, claimed }

  private static let local = ThreadLocal<ThreadStatus>()

  /// Whether it is asleep in MiniOps' own code, and not blocked in the user's.
  let isNapping = Atomic<Bool>(false)
  let spinCredit = SpinCredit()
  private let completion = Atomic(Completion.outside)
  // These only steer the pool, so the explorer need not see them.
  private let storedQoS = Synchronization.Atomic<UInt8>(.max)
  private let storedArrival = Synchronization.Atomic<Arrival>(0)

  static var current: ThreadStatus { local.withValue(orMaking: ThreadStatus.init) { $0 } }

  /// It allocates nothing, so a signal handler may ask.
  static var isCurrentNapping: Bool { local.value?.isNapping.load(ordering: .relaxed) ?? false }

  /// The quality of service of the work that it last began, which may not be its job's.
  var qos: QoS? { QoS(rawValue: storedQoS.load(ordering: .relaxed)) }
  var arrival: Arrival { storedArrival.load(ordering: .relaxed) }

  @inline(__always)
  func begin(_ qos: QoS?, arrival: Arrival) {
    storedQoS.store(qos?.rawValue ?? .max, ordering: .relaxed)
    storedArrival.store(arrival, ordering: .relaxed)
  }

  // The pool counts a thread that it finds in a completion block with those for the rest of its turn.
  // So it must not go back to its queue's operations, which could then hold a thread of another
  // quality's floor.

  @inline(__always)
  func enterCompletion(at qos: QoS) {
    storedQoS.store(qos.rawValue, ordering: .relaxed)
    completion.store(.inside, ordering: .relaxed)
  }

  /// Returns whether the thread was claimed meanwhile.
  @inline(__always)
  func leaveCompletion() -> Bool { completion.exchange(.outside, ordering: .relaxed) == .claimed }

  /// Returns whether the thread is in a completion block. If it is, its turn ends with that block.
  func claimIfInCompletion() -> Bool {
    completion.compareExchange(expected: .inside, desired: .claimed, ordering: .relaxed).original
      != .outside
  }
}
