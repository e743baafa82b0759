/// The progress of all queues' work that blocks. Some of it may be waiting for one lock.
struct BlockedWork {
  var finishes = 0
  var lastFinish: Nanoseconds = 0
}

/// How many threads are of use to one queue.
///
/// It grows for two reasons. While nothing finishes, the operations may be waiting for one that has
/// no thread yet, so it gains a thread every 4 ms. While they do finish it climbs a hill: it tries
/// twice or half the threads, and keeps more if the finishing rate rises, or fewer if it falls by at
/// most a tenth.
struct ThreadAllowance {
  /// The most that it adds to a queue's own limit, unless the queue has stalled.
  static var range: Int { 64 }
  /// The longest silence that is taken for the length of an operation, and not for a stall.
  static var stallTime: Nanoseconds { .milliseconds(500) }
  private static var growthInterval: Nanoseconds { .milliseconds(4) }
  private static var longestWindow: Int { 8 }

  private(set) var threads = 1
  private(set) var lastFinish: Nanoseconds
  /// When the next thread is due if nothing finishes.
  private(set) var nextGrowth: Nanoseconds

  /// The queue's explicit limit, which is of use without question, or 0. It needs more only for
  /// user code that holds no slot, such as a `deinit`.
  var limit = 0 {
    didSet {
      guard limit != oldValue else { return }
      (threads, fallback, meter) = (least, nil, RateMeter(skipping: 0, window: 1))
    }
  }

  /// The longest recent time between two finishes. A shorter silence is no sign of trouble.
  private var longestGap: Nanoseconds = 0
  /// How long the first finish took, if threads were added meanwhile and have yet to be judged.
  private var initialWait: Nanoseconds?
  private(set) var hasGrownSinceFinish = false
  /// The total of all queues' blocked work at the last finish, unless it has been idle since.
  private var totalAtFinish: Int?

  private var meter = RateMeter(skipping: 0, window: 1)
  /// Doubles with each change that fails, so that a settled queue is seldom disturbed.
  private var window = 1
  private var isWidening = true
  /// What to go back to if the latest change does not pay off.
  private var fallback: (threads: Int, pace: Pace)?

  init(at now: Nanoseconds) {
    lastFinish = now
    nextGrowth = now + Self.growthInterval
  }

  var least: Int { max(1, limit) }
  var cap: Int { limit + Self.range }
  var hasFinishedSinceIdle: Bool { totalAtFinish != nil }

  func hasFinishedLately(at now: Nanoseconds) -> Bool {
    hasFinishedSinceIdle && now - lastFinish < Self.stallTime
  }

  /// Work has come after a time with none, which was no stall.
  mutating func resume(at now: Nanoseconds) {
    (lastFinish, longestGap, totalAtFinish) = (now, 0, nil)
    nextGrowth = now + patience
    meter = RateMeter(skipping: threads, window: window)
  }

  /// The queue wants another thread, and the `inUse` that it has are all that it is allowed.
  mutating func growIfStalled(
    inUse: Int, beside work: BlockedWork, of others: Int, at now: Nanoseconds
  ) {
    // It may only be behind the other blocked threads at a lock, until those have gone round a few times.
    if let total = totalAtFinish, work.finishes - total < 4 * others {
      // Some of them may never return.
      let latest = lastFinish + max(Self.stallTime, 16 * longestGap)
      nextGrowth = max(nextGrowth, min(latest, work.lastFinish + patience))
    }
    guard now >= nextGrowth else { return }
    // A late call makes up for a little lost time, but must not open the floodgates.
    let steps = min(4, 1 + Int((now - nextGrowth) / Self.growthInterval))
    // Past the cap it slows down, so that a stall of a moment does not take every thread.
    nextGrowth = now + Self.growthInterval * (inUse < cap ? 1 : 5)
    threads = inUse < cap ? min(cap, inUse + steps) : inUse + 1
    hasGrownSinceFinish = true
  }

  /// More threads are of no use until the next review, whatever the finishing rate says.
  mutating func stopWidening(at now: Nanoseconds) {
    nextGrowth = max(nextGrowth, now + ReviewSchedule.longestInterval)
    guard let before = fallback, before.threads < threads else { return }
    meter = RateMeter(skipping: threads, window: window)
    (threads, fallback, isWidening) = (before.threads, nil, false)
  }

  /// Takes in `count` finishes.
  ///
  /// - Parameters:
  ///   - total: The finishes of all queues' blocked work so far.
  ///   - duration: How long the thread took over them.
  ///   - inUse: The queue's threads, the one that reports included.
  ///   - wantsMore: Whether some of them are blocked and more work is waiting. If not, the rate
  ///     says nothing about what more threads would do.
  mutating func recordFinishes(
    _ count: Int, of total: Int, taking duration: Nanoseconds, inUse: Int, wantsMore: Bool,
    at now: Nanoseconds
  ) {
    // Any more of the silence was spent waiting for a thread, and must not teach more patience.
    let gap = min(now - lastFinish, duration)
    longestGap = max(gap, longestGap - longestGap / 16)
    (lastFinish, totalAtFinish) = (now, total)
    nextGrowth = now + patience
    threads = min(threads, cap)
    if hasGrownSinceFinish {
      threads = max(least, min(threads, inUse + 1))
      (hasGrownSinceFinish, initialWait, fallback, window) = (false, gap, nil, 1)
      meter = RateMeter(skipping: 0, window: 1)
    }
    guard wantsMore && 2 * inUse > threads else { return meter.restart() }
    let width = max(threads, min(inUse, cap))
    guard let pace = meter.record(count, of: total, taking: duration, width: width, at: now) else {
      return
    }
    climb(from: width, pace: pace)
  }

  private var patience: Nanoseconds {
    min(Self.stallTime, 4 * longestGap + Self.growthInterval)
  }

  private mutating func climb(from width: Int, pace: Pace) {
    if let wait = initialWait.take() {
      // If the rest finish no faster than the first did, they contend for something.
      isWidening = width <= 4 || pace.rate * Double(wait) > 2
    }
    if let before = fallback.take() {
      guard paysOff(pace, after: before.pace, on: before.threads) else {
        threads = before.threads
        return turnAround(settling: max(width, threads))
      }
      window = isWidening && threads == cap ? Self.longestWindow : 1
    }
    let next = isWidening ? min(cap, width * 2) : max(least, width / 2)
    guard next != width else { return turnAround(settling: 0) }
    fallback = (width, pace)
    threads = next
    // Too few threads cost time, so that rate is measured only briefly.
    meter = RateMeter(skipping: max(width, next), window: isWidening ? window : 1)
  }

  /// More threads must beat chance, and fewer may lose only a little.
  private func paysOff(_ pace: Pace, after before: Pace, on previous: Int) -> Bool {
    let gain = pace.gain(over: before)
    guard threads > previous else { return gain >= 0.9 }
    let idealGain = Double(threads) / Double(previous)
    // Threads that start late lower the rate, but only threads that queue make each other slower.
    // An unfair lock can hide that, as its long waits have yet to end, so there must be some gain.
    let areNoSlower = pace.duration / before.duration - 1 < (idealGain - 1) / 8
    return gain - 1 > min(areNoSlower ? 0.05 : max(0.1, meter.noise), (idealGain - 1) / 2)
  }

  private mutating func turnAround(settling finishes: Int) {
    isWidening.toggle()
    window = min(window * 2, Self.longestWindow)
    meter = RateMeter(skipping: finishes, window: window)
  }
}
