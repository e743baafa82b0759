/// What an add puts in a queue.
enum Entry {
  case closure(Closure)
  case operation(Submission)
}

/// The *inbox* is where new entries wait to join the line, while a worker is due to look anyway.
///
/// A thread that adds and a worker that takes would otherwise pass the scheduler's memory between
/// their cores at every operation, which costs more than all the rest. With the inbox they meet
/// once a batch. Nobody can tell, because each event that the delay could affect empties it first.
///
/// Sendable because `lock` guards what is incoming, and the queue's lock `collected`. Whoever
/// takes both takes the queue's first.
final class Inbox: @unchecked Sendable {
  @exclusivity(unchecked) private var collected = Batch()

  private let before = CacheLineGap()
  private let lock = Lock()
  @exclusivity(unchecked) private var isAccepting = false
  /// When all that is incoming arrived. Later work is declined, and so comes in by an event.
  @exclusivity(unchecked) private var arrival: Arrival = 0
  @exclusivity(unchecked) private var incoming = Batch()
  private let after = CacheLineGap()

  var isOpen: Bool { lock.withLock { isAccepting } }

  /// Returns false if the caller must give the entry to the scheduler itself.
  @inline(__always)
  func accept(_ entry: Entry) -> Bool {
    lock.lock()
    // A finish or a change of priority that comes after this check will empty the inbox first.
    let isAccepted = isAccepting && arrival == .latest && !incoming.isFull && entry.isOrdinary
    if isAccepted { incoming.append(entry) }
    lock.unlock()
    return isAccepted
  }

  // MARK: Under the queue's lock

  func open(for next: Arrival) { lock.withLock { (isAccepting, arrival) = (true, next) } }

  /// Hands over the entries in order. It closes if `next` is nil, or if it has gathered no batch.
  @inline(__always)
  func empty(stayingOpenFor next: Arrival?, into receive: (consuming Entry) -> Void)
    -> (Arrival, staysOpen: Bool)
  {
    lock.lock()
    swap(&incoming, &collected)
    let (collectedArrival, staysOpen) = (arrival, next != nil && collected.count > 1)
    (isAccepting, arrival) = (staysOpen, next ?? arrival)
    if !staysOpen { incoming.trim() }
    lock.unlock()
    collected.removeAll(into: receive)
    if !staysOpen { collected.trim() }
    return (collectedArrival, staysOpen)
  }

  /// It must be closed.
  func freeStorage() {
    collected = Batch()
    lock.withLock { incoming = Batch() }
  }
}

extension Entry {
  /// Whether it is ready and goes to the back at normal priority, so that it overtakes nothing.
  @inline(__always)
  var isOrdinary: Bool {
    guard case .operation(let submission) = self else { return true }
    return submission.readiness.answer == .ready && !submission.readiness.isCancelled
      && submission.priority ?? .normal == .normal && submission.qos == .default
      && submission.operation.withObject {
        !$0.isGated && $0.lifecycle.current.phase < .finishing
          && $0.storedPreferences.priority ?? .normal == .normal
      }
  }
}

/// A few entries. An `Array` would check that it is unique at each step, and copy what is taken.
private struct Batch: ~Copyable {
  private static var leastCapacity: Int { 40 }

  /// Owned. The first `count` are initialised, and none is when the batch is dropped.
  private var slots = UnsafeMutableBufferPointer<Entry>(start: nil, count: 0)
  private(set) var count = 0

  deinit { slots.deallocate() }

  /// The bound keeps emptying the inbox short.
  @inline(__always) var isFull: Bool { count == 64 * Self.leastCapacity }

  @inline(__always)
  mutating func append(_ entry: consuming Entry) {
    if count == slots.count { grow() }
    slots.initializeElement(at: count, to: entry)
    count &+= 1
  }

  @inline(__always)
  mutating func removeAll(into receive: (consuming Entry) -> Void) {
    for index in 0..<count { receive(slots.moveElement(from: index)) }
    count = 0
  }

  /// It must be empty.
  mutating func trim() {
    if slots.count > Self.leastCapacity { self = Batch() }
  }

  @inline(never)
  private mutating func grow() {
    let old = slots
    slots = .allocate(capacity: max(Self.leastCapacity, 4 * count))
    _ = slots.moveInitialize(fromContentsOf: old)
    old.deallocate()
  }
}
