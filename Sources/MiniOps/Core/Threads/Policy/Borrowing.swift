/// Decides when a request goes to a thread that is *borrowed* from Dispatch, and not to the pool's own.
///
/// An operation that hands its work to a global queue wakes one of Dispatch's threads, and its finish
/// there wakes one of the pool's. If the work is short, those two wake-ups are nearly all of the time.
/// So while such callbacks come quickly, Dispatch gets an item that starts the next operations.
///
/// There is only ever one item, so blocked work can take only one thread from the program. Nothing
/// depends on it, since the pool takes back any request that it leaves waiting.
struct Borrowing<RawRequest> {
  /// How long the item may stay. Work that lasts longer is worth waking more threads for.
  static var patience: Nanoseconds { .microseconds(100) }
  /// Callbacks that are further apart than this hardly notice a wake-up. Nor does the monitor cost much
  /// if it checks on the item this often.
  static var period: Nanoseconds { .microseconds(500) }

  /// The requests that are left to the item.
  private var waiting = FIFO<RawRequest>()
  /// Its global queue, and when it is due to have begun or, once it has, to have ended.
  private var item: (qos: QoS, deadline: Nanoseconds)?
  private var isCheckScheduled = false
  private var hasAcceptedSinceCheck = false
  /// Since when a request has been waiting behind the item's work.
  private var delayBegan: Nanoseconds?
  /// When the delays will have been made up for. Until then no request is accepted.
  private(set) var resumesAt = Nanoseconds.min

  var isAtRest: Bool { item == nil && waiting.isEmpty && !isCheckScheduled }

  /// Accepts a request whose queue has this quality, and returns what to do for it. Nil declines it.
  mutating func accept(_ request: RawRequest, at qos: QoS, now: Nanoseconds)
    -> (sendsItem: Bool, schedulesCheck: Bool)?
  {
    guard now >= resumesAt, !isLate(at: now), item?.qos ?? qos == qos else { return nil }
    waiting.append(request)
    (hasAcceptedSinceCheck, delayBegan) = (true, delayBegan ?? now)
    // The item may be behind other callbacks. If that makes it late, the pool takes the requests back.
    defer { (item, isCheckScheduled) = (item ?? (qos, now + Self.period), true) }
    return (item == nil, !isCheckScheduled)
  }

  /// The item has begun.
  mutating func begin(at now: Nanoseconds) {
    item?.deadline = now + Self.patience
    delayBegan = nil
  }

  /// The next request for the item to serve. If there is none, it must ``end()``.
  mutating func next(at now: Nanoseconds) -> RawRequest? {
    if let began = delayBegan.take() { makeUp(forDelay: now - began, at: now) }
    guard !waiting.isEmpty, !isLate(at: now) else { return nil }
    if waiting.count > 1 { delayBegan = now }
    return waiting.removeFirst()
  }

  /// The item is about to sleep. Returns the requests that the pool must serve.
  mutating func beginWait(at now: Nanoseconds) -> [RawRequest] {
    item?.deadline = now
    return takeAll()
  }

  /// The item is over. Returns the requests that the pool must serve.
  mutating func end() -> [RawRequest] {
    item = nil
    return takeAll()
  }

  /// Returns the requests that the pool must serve, and whether to check again after a ``period``.
  mutating func check(at now: Nanoseconds) -> (overdue: [RawRequest], repeats: Bool) {
    let overdue = isLate(at: now) ? takeAll() : []
    // While requests keep coming, the next would only have to wake the monitor again.
    (isCheckScheduled, hasAcceptedSinceCheck) = (!waiting.isEmpty || hasAcceptedSinceCheck, false)
    return (overdue, isCheckScheduled)
  }

  /// A long body delays work that another thread could have run beside it. Pauses hold what that loses
  /// to a sixteenth of all time. Up to a millisecond may be saved up, since any thread can lose its core.
  private mutating func makeUp(forDelay delay: Nanoseconds, at now: Nanoseconds) {
    let loss = min(delay, 2 * Self.period) - 2 * Pause.wakeUpCost
    if loss > 0 { resumesAt = max(resumesAt, now - .milliseconds(16)) + 16 * loss }
  }

  private func isLate(at now: Nanoseconds) -> Bool { now >= item?.deadline ?? .max }

  private mutating func takeAll() -> [RawRequest] {
    (0..<waiting.count).map { _ in waiting.removeFirst() }
  }
}

extension PoolPolicy {
  /// Whether a request may go to the borrowed thread, past those in line. If it passed a line that is
  /// slow, a producer could run far ahead of its consumer, and the pool would not see them compete.
  /// Nor can the pool hold that thread to the pace of completion blocks that it has taken over.
  ///
  /// Work from queues of another quality is not in its way, since Foundation has other threads for that.
  func mayBePassed(by id: PoolClient.ID, at now: Nanoseconds) -> Bool {
    !servesOldestFirst(at: now) && completionsBeforeAsking(at: now) > 0
      && usedTiers.allSatisfy { tier in
        tiers[tier].requests.isEmpty || tiers[tier].requests.first.client.queueQoS != id.queueQoS
          || now - tiers[tier].requests.first.time < Borrowing<Job>.patience
      }
  }
}
