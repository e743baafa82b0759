/// Times a worker's turn. Reading the clock is a fair part of an empty operation's cost, so most steps
/// go by the last reading.
struct TurnClock {
  private let began: Nanoseconds
  private(set) var now: Nanoseconds
  /// The steps since the last reading. The first step takes the one that began the turn.
  private var steps = -1
  /// How many steps in a row are known to have taken under a microsecond each.
  private var quickSteps = 0

  init(at time: Nanoseconds) { (began, now) = (time, time) }

  var elapsed: Nanoseconds { now - began }

  /// Counts a step, and returns whether `now` is fresh.
  ///
  /// While other queues wait for the thread, only a run of very quick steps may go unread.
  @inline(__always)
  mutating func step(isSharing: Bool, hasSlept: Bool, read: () -> Nanoseconds) -> Bool {
    steps &+= 1
    if steps == 0 { return true }
    guard hasSlept || steps >= (!isSharing ? 32 : quickSteps >= 8 ? 4 : 1) else { return false }
    let before = now
    now = read()
    quickSteps = now - before < .microseconds(steps) ? quickSteps &+ steps : 0
    steps = 0
    return true
  }
}
