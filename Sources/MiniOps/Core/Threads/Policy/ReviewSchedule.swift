/// When the pool next looks at its threads, which is a *review*. It looks often while that leads to
/// more threads, less and less while it does not, and never while the floors hold all the work.
struct ReviewSchedule {
  private static var shortestInterval: Nanoseconds { .microseconds(200) }
  static var longestInterval: Nanoseconds { .milliseconds(32) }
  /// While every thread stays blocked, there is only the floor to see to.
  private static var quietInterval: Nanoseconds { .milliseconds(250) }

  enum Outlook { case urgent, ordinary, quiet }

  /// Nil while there is nothing to review.
  private(set) var due: Nanoseconds?
  private var interval = shortestInterval
  var closeLooks = CloseLooks()
  /// Whether a request has been made, or a thread has changed its work, since the last review.
  var hasChanged = false
  /// When the floors may next grow. It keeps its phase, as Dispatch's timer does.
  private var nextPeriod: Nanoseconds?

  mutating func noteWaiting(at now: Nanoseconds) {
    if hasChanged || due == nil { advance(to: now + interval, at: now) }
  }

  mutating func noteChange(at now: Nanoseconds) {
    hasChanged = true
    advance(to: now + Self.longestInterval, at: now)
  }

  /// Work is waiting for a thread to be seen blocked.
  mutating func lookClosely(at now: Nanoseconds) {
    if let rest = closeLooks.interval {
      advance(to: now + max(Self.shortestInterval, rest), at: now)
    }
  }

  /// A trial has begun, and more wait for it to show its cost.
  mutating func hurry(at now: Nanoseconds) {
    advance(to: now + Self.shortestInterval * closeLooks.delayForTrial(), at: now)
  }

  private mutating func advance(to time: Nanoseconds, at now: Nanoseconds) {
    if due == nil { _ = beginsPeriod(at: now) }
    due = min(due ?? .max, time)
  }

  /// Whether a period of the floors has ended since this was last asked.
  mutating func beginsPeriod(at now: Nanoseconds) -> Bool {
    let end = nextPeriod ?? now
    guard now >= end else { return false }
    nextPeriod = now + Floor.period - (now - end) % Floor.period
    return true
  }

  mutating func stop() {
    (due, interval, closeLooks) = (nil, Self.shortestInterval * 2, CloseLooks())
  }

  mutating func plan(
    for outlook: Outlook, noLaterThan deadline: Nanoseconds, cost: Nanoseconds, at now: Nanoseconds
  ) {
    closeLooks.spend(cost)
    // A review that changes nothing is followed by a long enough rest to cost under 1% of a core, as
    // far as the longest interval allows.
    interval =
      outlook == .ordinary
      ? min(max(interval * 2, cost * 200), Self.longestInterval) : Self.shortestInterval
    let rest = outlook == .quiet ? max(Self.quietInterval, cost * 200) : interval
    due = max(now + Self.shortestInterval, min(now + rest, deadline, nextPeriod ?? .max))
  }
}
