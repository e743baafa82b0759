/// Tells which threads are in a *convoy*: they wait for a mutex that keeps changing hands.
///
/// A mutex is unfair, so one worker can take it again and again while other queues' threads starve.
/// Finishing rates then mislead: a queue looks stalled, or seems to gain from threads that only win it
/// more of the mutex. But each unlock wakes a waiter, and nothing wakes one while it stays locked.
struct ConvoyDetector {
  /// One sleep of a thread, about which the kernel has been asked.
  struct Sleep {
    /// The address of the mutex, if it is for one.
    let mutex: UInt?
    /// The thread's own clock, which stands still until something wakes it.
    let processorTime: Nanoseconds
    fileprivate var lastSeen: Nanoseconds = 0

    init(mutex: UInt?, processorTime: Nanoseconds) {
      (self.mutex, self.processorTime) = (mutex, processorTime)
    }
  }

  /// For each mutex, a time after which it has been unlocked.
  private var unlocks: [UInt: Nanoseconds] = [:]
  /// The client of each sleep that this review has found to be for no mutex.
  private var misses: [PoolClient.ID] = []

  mutating func beginReview(at now: Nanoseconds) {
    misses.removeAll(keepingCapacity: true)
    // A mutex that has stayed locked for long may be held until more operations have started.
    if !unlocks.isEmpty { unlocks = unlocks.filter { now - $1 < ThreadAllowance.stallTime } }
  }

  /// Brings what is known of one thread up to date.
  ///
  /// - Parameters:
  ///   - sleep: What this left there in the last review.
  ///   - processorTime: The thread's clock.
  ///   - client: What the thread is blocked in, or nil if it is not blocked or of no interest.
  ///   - now: The time.
  ///   - ask: Asks the kernel.
  mutating func update(
    _ sleep: inout Sleep?, processorTime: Nanoseconds, blockedIn client: PoolClient.ID?,
    at now: Nanoseconds, ask: () -> Sleep
  ) {
    let wasForMutex = sleep?.mutex != nil
    if let old = sleep, old.processorTime != processorTime {
      if let mutex = old.mutex, now - old.lastSeen < ThreadAllowance.stallTime {
        unlocks[mutex] = max(unlocks[mutex] ?? .min, old.lastSeen)
      }
      sleep = nil
    }
    guard let client else {
      sleep = nil
      return
    }
    if sleep == nil, wasForMutex || isWorthAsking(about: client) {
      sleep = ask()
      if sleep?.mutex == nil { misses.append(client) }
    }
    sleep?.lastSeen = now
  }

  /// Asking is dear, so a review soon gives up. One miss may be the holder of the mutex.
  private func isWorthAsking(about client: PoolClient.ID) -> Bool {
    misses.count < 8 && misses.count { $0 == client } < 2
  }

  func isInConvoy(_ sleep: Sleep?) -> Bool { sleep?.mutex.flatMap { unlocks[$0] } != nil }
}
