import Synchronization

/// Says which of two queues' work became able to start first.
///
/// A queue marks its new work with one number for as long as that is the latest. If another has
/// taken a number since, it takes the next.
typealias Arrival = Int

extension Arrival {
  /// A stale value only reorders adds that race, so the explorer need not see it.
  private static let shared = Synchronization.Atomic<Arrival>(0)
  /// The time when the pool last had an event, to the tick. That saves queues reading the clock.
  private static let time = Synchronization.Atomic<Nanoseconds>(0)
  private static var tick: Nanoseconds { .milliseconds(20) }

  @inline(__always)
  static var latest: Arrival {
    get { shared.load(ordering: .relaxed) }
    set { shared.store(newValue, ordering: .relaxed) }
  }

  /// A number that no other queue has, unless none is left.
  static func take() -> Arrival? {
    while true {
      let old = latest
      let new = old.successor(at: time.load(ordering: .relaxed))
      guard new > old else { return nil }
      if shared.compareExchange(expected: old, desired: new, ordering: .relaxed).0 { return new }
    }
  }

  /// Makes this the latest, unless another thread has gone further.
  func publish(at now: Nanoseconds) {
    let tick = now - now % Self.tick
    if tick != Self.time.load(ordering: .relaxed) { Self.time.store(tick, ordering: .relaxed) }
    if self > .latest { Self.shared.max(self, ordering: .relaxed) }
  }

  /// The number after this one, if one is left.
  ///
  /// A new number costs every busy queue a slow add, so they are tied to the clock: there are 4,000
  /// to spare, and one more every 20 ms. Without one, work counts as arriving with the last.
  func successor(at now: Nanoseconds) -> Arrival {
    let least = Arrival(now / Self.tick)
    return self < least + 4_000 ? Swift.max(self + 1, least) : self
  }
}
