/// Paces the waiters' searches for the work that they need.
///
/// Hundreds of threads may wait for one large graph. If each searched all of it, they would take the
/// cores from its work. So a search starts short, and is made longer while it finds nothing. All that
/// are long and in vain share about 5% of a core.
struct SearchAllowance {
  /// How many operations a wait's first search may examine. A search that
  /// examines fewer pays nothing.
  static var firstLength: Int { 128 }
  /// Twenty times what it takes to examine one.
  private static var price: Nanoseconds { .microseconds(4) }
  /// What has been saved up lets a lone waiter search a large graph without a pause.
  private static var mostSavings: Nanoseconds { .milliseconds(1_000) }
  private static var longestPause: Nanoseconds { .milliseconds(10_000) }

  private var paidUntil = Nanoseconds.min

  /// A search has examined `count` in vain. Returns when its waiter may search again.
  mutating func pay(for count: Int, among waits: Int, at now: Nanoseconds) -> Nanoseconds {
    let cost = Nanoseconds(count) * Self.price
    // It pauses no longer than if every wait had made a search of this size, so a short search does
    // not pay off another's long one.
    let longest = now + min(cost * Nanoseconds(waits), Self.longestPause)
    paidUntil = min(max(paidUntil, now - Self.mostSavings) + cost, now + Self.longestPause)
    return min(paidUntil, longest)
  }
}
