/// The clocks of one worker's idling.
struct IdleTimer {
  /// A worker spins in spells, each long enough for a fast thread to put a fair batch in the inbox.
  private static var spell: Nanoseconds { .microseconds(5) }

  /// When the worker last checked its queue's rate, at first when it was requested.
  private var checkedAt: Nanoseconds
  private var napLength = Pause.shortestNap
  private var spellsLeft = 0

  init(requestedAt time: Nanoseconds) { checkedAt = time }

  var maySpin: Bool { spellsLeft > 0 }

  /// Work has just come, so more may.
  @inline(__always)
  mutating func noteWork() { spellsLeft = Int(Pause.spinLimit / Self.spell) }

  @inline(__always)
  mutating func timeSinceRateCheck(at now: Nanoseconds) -> Nanoseconds {
    defer { checkedAt = now }
    return now - checkedAt
  }

  mutating func spin(until isWanted: () -> Bool) {
    spellsLeft -= 1
    _ = Pause.spin(upTo: Self.spell, until: isWanted)
  }

  mutating func nap() {
    Pause.nap(for: napLength)
    napLength = Pause.napLength(after: napLength)
  }
}
