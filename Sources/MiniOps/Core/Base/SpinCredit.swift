import Synchronization

/// Says whether one thread should spin without giving up its core, from how that has gone lately.
///
/// Giving way lets in any thread that wants the core, and Dispatch often has one that only finds
/// nothing to do and goes back to sleep. Not giving way wastes the spin if the awaited thread needs
/// this core. So a spin that keeps the core earns credit if it succeeds, and costs its length if not.
struct SpinCredit: ~Copyable {
  private static var longestSpin: Nanoseconds { .microseconds(10) }
  private static var reward: Nanoseconds { longestSpin / 4 }
  private static var most: Nanoseconds { longestSpin * 8 }
  /// Once the credit is spent, this many spins give way from the start.
  private static var penalty: Nanoseconds { 64 }

  /// Below zero, it counts the spins that are left of the penalty. Only its own thread uses it.
  private let balance = Synchronization.Atomic<Nanoseconds>(longestSpin)

  /// How long the next spin may keep the core, or nil if it must not.
  func take() -> Nanoseconds? {
    let old = balance.load(ordering: .relaxed)
    guard old < 0 else { return Self.longestSpin }
    balance.store(old == -1 ? Self.longestSpin : old + 1, ordering: .relaxed)
    return nil
  }

  func settle(spent: Nanoseconds, isMet: Bool) {
    let new = balance.load(ordering: .relaxed) + (isMet ? Self.reward : -spent)
    balance.store(new < 0 ? -Self.penalty : min(new, Self.most), ordering: .relaxed)
  }
}
