/// Paces the waiters' searches for the work that they need.
///
/// Hundreds of threads may wait for one large graph. If each searched all of it, they would take the
/// cores from its work. So a search starts short, and is made longer while it finds nothing. All that
/// are long and in vain share about 5% of a core.
struct SearchAllowance {
  /// How many dependencies and blocked operations a wait's first search may examine. Less is free.
  static var firstLength: Int { 128 }
  /// Twenty times what it takes to examine one.
  private static var price: Nanoseconds { .microseconds(4) }
  /// What has been saved up lets a lone waiter search a large graph without a pause.
  private static var mostSavings: Nanoseconds { .milliseconds(1_000) }
  /// A debt outlasts the waits that ran it up.
  private static var mostDebt: Nanoseconds { .milliseconds(10_000) }

  private var paidUntil = Nanoseconds.min

  /// A search has examined `count` in vain. Returns when its waiter may search again.
  mutating func pay(for count: Int, at now: Nanoseconds) -> Nanoseconds {
    let start = max(paidUntil, now - Self.mostSavings)
    paidUntil = min(start + Nanoseconds(count) * Self.price, now + Self.mostDebt)
    return paidUntil
  }
}
