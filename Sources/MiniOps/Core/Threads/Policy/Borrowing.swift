/// Decides when a request goes to a thread that is *borrowed* from Dispatch, and not to the pool's own.
///
/// An operation that hands its work to a global queue wakes one of Dispatch's threads, and its finish
/// there wakes one of the pool's. If the work is short, those two wake-ups are nearly all of the time.
/// So while such callbacks come quickly, Dispatch gets an item that starts the next operations.
///
/// There is only ever one item, so blocked work can take only one thread from the program. Nothing
/// depends on it, since the pool takes over any request that it leaves waiting.
struct Borrowing<RawRequest> {
  /// How long the item may take to begin, and then how long it may stay. Work that lasts longer is
  /// worth waking more threads for.
  static var patience: Nanoseconds { .microseconds(100) }
  /// Callbacks that are further apart than this hardly notice a wake-up. Nor does the monitor cost
  /// much if it checks on the item this often.
  static var period: Nanoseconds { .microseconds(500) }

  /// The requests that are left to the item.
  private var waiting = FIFO<RawRequest>()
  /// Its global queue, and when it was sent or, once it has, when it began.
  private var item: (qos: QoS, since: Nanoseconds)?
  private var lastCallback = Nanoseconds.min
  /// Requests are accepted only between these times.
  private var (opensAt, closesAt) = (Nanoseconds.min, Nanoseconds.min)
  private var isCheckScheduled = false

  var isAtRest: Bool { item == nil && waiting.isEmpty && !isCheckScheduled }

  /// A callback has made a request.
  mutating func noteCallback(at now: Nanoseconds) {
    if now - Self.period < lastCallback { closesAt = now + Self.period }
    lastCallback = now
  }

  /// Accepts a request whose queue has this quality, and returns what to do for it. Nil declines it.
  mutating func accept(_ request: RawRequest, at qos: QoS, now: Nanoseconds)
    -> (sendsItem: Bool, schedulesCheck: Bool)?
  {
    guard isOpen(at: now), item?.qos ?? qos == qos else { return nil }
    waiting.append(request)
    defer { (item, isCheckScheduled) = (item ?? (qos, now), true) }
    return (item == nil, !isCheckScheduled)
  }

  /// The item has begun.
  mutating func begin(at now: Nanoseconds) { item?.since = now }

  /// The next request for the item to serve. If there is none, it must ``end(at:)``.
  mutating func next(at now: Nanoseconds) -> RawRequest? {
    waiting.isEmpty || isLate(at: now) ? nil : waiting.remove(at: 0)
  }

  /// The item is over. Returns the requests that the pool must serve.
  mutating func end(at now: Nanoseconds) -> [RawRequest] {
    // Requests may have waited behind a long body. A pause keeps that to a small part of the time.
    let overtime = now - (item?.since ?? now) - 2 * Self.patience
    if overtime > 0 { opensAt = now + min(4 * overtime, .milliseconds(1_000)) }
    item = nil
    return takeAll()
  }

  /// Returns the requests that the pool must serve, and whether to check again after a ``period``.
  mutating func check(at now: Nanoseconds) -> (overdue: [RawRequest], repeats: Bool) {
    let overdue = isLate(at: now) ? takeAll() : []
    // While it is open, the next request would only have to wake the monitor again.
    isCheckScheduled = !waiting.isEmpty || isOpen(at: now)
    return (overdue, isCheckScheduled)
  }

  private func isOpen(at now: Nanoseconds) -> Bool {
    opensAt <= now && now < closesAt && !isLate(at: now)
  }

  private func isLate(at now: Nanoseconds) -> Bool { now - (item?.since ?? now) >= Self.patience }

  private mutating func takeAll() -> [RawRequest] {
    (0..<waiting.count).map { _ in waiting.remove(at: 0) }
  }
}
