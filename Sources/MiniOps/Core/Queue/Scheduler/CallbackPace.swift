/// Whether a queue's operations keep finishing in quick callbacks on its own global Dispatch queue.
///
/// The next ones may then start there too. See ``Borrowing``.
struct CallbackPace {
  /// Callbacks that are further apart than this hardly notice a wake-up.
  private static var longestGap: Nanoseconds { .microseconds(500) }
  /// After this many starts with no callback, other work decides the queue's speed.
  private static var mostStarts: Int { 64 }

  private var lastTime = Nanoseconds.min
  /// The queue's count of starts at which the last quick callback stops counting.
  private var endOfStarts = 0

  /// The time is nil if no thread could be borrowed where this callback ran.
  mutating func record(at now: Nanoseconds?, startCount: Int) {
    guard let now else {
      self = CallbackPace()
      return
    }
    endOfStarts = now - Self.longestGap < lastTime ? startCount + Self.mostStarts : 0
    lastTime = now
  }

  /// Until when the callbacks count as quick, or nil if they do not.
  @inline(__always)
  func quickUntil(startCount: Int) -> Nanoseconds? {
    startCount < endOfStarts ? lastTime + Self.longestGap : nil
  }
}
