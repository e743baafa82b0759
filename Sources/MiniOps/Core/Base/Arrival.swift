import Synchronization

/// Says which of two queues' work became able to start first.
///
/// A queue marks its new work with one number for as long as that is the latest. If another has
/// taken a number since, it takes the next.
typealias Arrival = Int

extension Arrival {
  /// A stale value only reorders adds that race, so the explorer need not see it.
  private static let shared = Synchronization.Atomic<Arrival>(0)
  /// The supply's least number when the pool last had an event. That saves queues reading the clock.
  private static let least = Synchronization.Atomic<Arrival>(0)

  @inline(__always)
  static var latest: Arrival {
    get { shared.load(ordering: .relaxed) }
    set { shared.store(newValue, ordering: .relaxed) }
  }

  /// A number that no other queue has, unless none is left.
  static func take() -> Arrival? {
    while true {
      let old = latest
      let new = old.successor(noLessThan: least.load(ordering: .relaxed))
      guard new > old else { return nil }
      if shared.compareExchange(expected: old, desired: new, ordering: .relaxed).0 { return new }
    }
  }

  /// Makes this the latest, unless another thread has gone further.
  func publish(least: Arrival) {
    if least != Self.least.load(ordering: .relaxed) { Self.least.store(least, ordering: .relaxed) }
    if self > .latest { Self.shared.max(self, ordering: .relaxed) }
  }

  /// The number after this one, if one is left. Without one, work counts as arriving with the last.
  func successor(noLessThan least: Arrival) -> Arrival {
    self < least + 4_000 ? Swift.max(self + 1, least) : self
  }
}

/// A new number costs every busy queue a slow add, so they are tied to the clock. There are 4,000 to
/// spare beyond the least, which rises by one every 20 ms.
struct ArrivalSupply {
  private var lead: Arrival = 0

  func least(at now: Nanoseconds) -> Arrival { Arrival(now / .milliseconds(20)) + lead }

  /// Makes up for all that have been taken, for when the order matters more than the cost.
  mutating func refill(after latest: Arrival, at now: Nanoseconds) {
    lead += max(0, latest - least(at: now))
  }
}
