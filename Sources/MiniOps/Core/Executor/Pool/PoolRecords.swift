/// Names a pool thread. Numbers are never used again.
typealias PoolThreadID = Int

/// What the pool knows of one queue's work at one quality of service.
struct PoolClient {
  struct ID: Hashable {
    let queue: UInt64
    let qos: QoS

    /// Serial numbers need no defence against flooding, and `Hasher` would cost a third of a turn.
    /// A standard library that does not ask for this falls back on the synthesized hash.
    func _rawHashValue(seed: Int) -> Int {  // swift-format-ignore: NoLeadingUnderscores
      let key = (queue &* 8 &+ UInt64(qos.rawValue)) ^ UInt64(truncatingIfNeeded: seed)
      return Int(truncatingIfNeeded: (key &* 0x9E37_79B9_7F4A_7C15) >> 32)
    }

    static func all(ofQueue queue: UInt64) -> [ID] {
      QoS.allCases.map { ID(queue: queue, qos: $0) }
    }
  }

  var allowance: ThreadAllowance
  var requests = 0
  /// Whether its last turn was spent blocked, so that the next is likely to be.
  var blocksOften = false

  /// When a completion block last returned, or was the first to block.
  var lastCompletionProgress: Nanoseconds = 0
  /// The earliest time for another thread that skips completion blocks.
  var nextSkip: Nanoseconds = 0

  private(set) var threads = 0
  /// Those of its threads that use no core.
  private(set) var blocked = 0
  private(set) var blockedInCompletions = 0
  private(set) var joining = 0
  private(set) var skippers = 0

  init(at now: Nanoseconds) {
    allowance = ThreadAllowance(at: now)
  }

  var isIdle: Bool { threads == 0 && requests == 0 }
  var hasNothingToRemember: Bool { allowance.threads == allowance.floor }

  /// The threads that count against its allowance. One that waits for the queue's own work does
  /// not, as it is certain that the queue needs another.
  var chargedThreads: Int { threads - joining }

  /// Completion blocks go ahead of operations, but may be waiting for one. Letting operations pass
  /// piles up more of them, so it is done only when none has returned for two seconds.
  func isHeldUpByCompletions(at now: Nanoseconds) -> Bool {
    blockedInCompletions > 0 && now - lastCompletionProgress >= .milliseconds(2_000)
      && now >= nextSkip && (skippers == 0 || now - allowance.lastFinish >= .milliseconds(100))
  }

  mutating func recordFinishes(_ count: Int, on thread: BusyThread, at now: Nanoseconds) {
    allowance.recordFinishes(
      count, taking: now - thread.began, inUse: chargedThreads,
      wantsMore: requests > 0 && blocked > joining, at: now)
  }

  mutating func endTurn(of thread: BusyThread, with result: TurnResult, at now: Nanoseconds) {
    guard result.finishes > 0 else { return }
    recordFinishes(result.finishes, on: thread, at: now)
    blocksOften = thread.activity.isBlocked
    if result.ranCompletionBlock { lastCompletionProgress = now }
    if thread.skipsCompletions { nextSkip = now }
  }

  mutating func count(_ thread: BusyThread, by change: Int) {
    threads += change
    if thread.activity.isBlocked { blocked += change }
    if thread.activity == .blockedInCompletion { blockedInCompletions += change }
    if thread.activity == .joining { joining += change }
    if thread.skipsCompletions { skippers += change }
  }
}

/// What a thread got done in one turn.
struct TurnResult {
  /// The calls of `start()` and the completion blocks that returned.
  var finishes = 0
  var ranCompletionBlock = false
  /// Whether it ended with as much spinning as is worthwhile.
  var hasSpunInVain = false
}

/// What the pool knows of a thread that has a job.
struct BusyThread {
  enum Activity {
    case computing
    /// Computing for so long that it may be spinning for work that has no thread.
    case spinning
    /// Found asleep in an operation.
    case blocked
    /// Asleep in a completion block.
    case blockedInCompletion
    /// In one of MiniOps' own waits, for the work of another queue.
    case waiting
    /// In one of MiniOps' own waits, for the work of its own queue.
    case joining

    var isBlocked: Bool { self != .computing && self != .spinning }
    /// Whether the thread itself will say when this ends.
    var isReported: Bool { self == .waiting || self == .joining }
  }

  let client: PoolClient.ID
  /// The quality of service that the thread was started with.
  let home: QoS
  let began: Nanoseconds
  /// How many turns had ended in its tier by then.
  let turnCount: Int
  var activity: Activity
  let skipsCompletions: Bool
}
