/// Names a pool thread. Numbers are never used again.
struct PoolThreadID: TrustedKey, Comparable {
  let number: Int

  var bits: UInt64 { UInt64(truncatingIfNeeded: number) }

  static func < (lhs: Self, rhs: Self) -> Bool { lhs.number < rhs.number }
}

/// A thread's *home* is the threads that it rests with, and can stand in for. A quality of service has
/// one, since that sets a thread's nice value.
struct Home {
  /// An allocator keeps for each thread the most that it has needed. If operations moved among the many
  /// threads of completion blocks that block, each would come to hold a backlog's worth of results.
  static var slowCompletions: Home { Home(index: QoS.count) }
  static var count: Int { QoS.count + 1 }

  let index: Int

  var qos: QoS { QoS(index: index) }
}

/// A *client* of the pool is one queue's work at one quality of service.
struct PoolClient {
  struct ID: TrustedKey {
    /// The completion blocks that the pool has taken over from all queues.
    static var completions: ID { ID(queue: 0, qos: .default) }

    /// The queue's serial number. Those begin at 1.
    let queue: UInt64
    var qos: QoS
    /// The queue's quality when it first started work, which fixes its threads on Foundation.
    let queueQoS: QoS

    /// Without a `queueQoS`, the work has its queue's quality.
    init(queue: UInt64, qos: QoS, queueQoS: QoS? = nil) {
      (self.queue, self.qos, self.queueQoS) = (queue, qos, queueQoS ?? qos)
    }

    var bits: UInt64 { queue &* 32 &+ UInt64(truncatingIfNeeded: tier) }
  }

  var allowance: ThreadAllowance
  var requests = 0
  /// That of its latest request.
  var home: Home?
  var threads = ThreadCounts()
  /// Whether its last turn was spent blocked, so that the next is likely to be.
  var blocksOften = false
  /// Whether its work has been finishing without blocking. Then it can use every free core.
  var onlyComputes = false
  /// When a review last found its work blocked. Work that also computes is caught only now and then.
  var lastBlocked = Nanoseconds.min
  /// Until when it gives way to older work that it has passed, if it has since it was last idle.
  var yieldsUntil: Nanoseconds?
  /// Whether a review has priced a turn of its own on an extra thread since it was last idle.
  var hasBeenPriced = false
  /// Set when it has paused in vain for its completion blocks.
  var passesCompletionsUntil: Nanoseconds?
  /// The latest arrival when it first passed the oldest work, since work last began to pile up.
  var firstPass: Arrival?

  init(at now: Nanoseconds) {
    allowance = ThreadAllowance(at: now)
  }

  var isIdle: Bool { threads.all == 0 && requests == 0 }
  var hasNothingToRemember: Bool {
    allowance.threads == allowance.least && passesCompletionsUntil == nil && firstPass == nil
  }
  /// The threads that count against its allowance.
  var activeThreads: Int { threads.busy - threads.stuck }
  /// The threads that could be contending for something. A stuck one that has woken may be among them.
  var possibleContenders: Int { threads.busy - threads.dormant }
  var couldUseThread: Bool { activeThreads < allowance.threads || onlyComputes }

  func hasBlockedLately(at now: Nanoseconds) -> Bool {
    blocksOften || lastBlocked > now - .milliseconds(100)
  }

  mutating func recordFinishes(
    in result: TurnResult, of total: Int, on thread: BusyThread, at now: Nanoseconds
  ) {
    allowance.recordFinishes(
      result.finishes, of: total, taking: now - thread.began, inUse: activeThreads,
      wantsMore: (requests > 0 || result.hasAskedForMore) && threads.blocked > threads.stuck,
      at: now)
  }
}

/// How long a job may keep its thread while other requests are waiting.
struct TimeSlice {
  let length: Nanoseconds
  /// Whether that holds even while none is. The worker then does not idle either.
  var isStrict = false
}

/// What a thread got done in one turn.
struct TurnResult {
  /// The operations, closures and completion blocks that returned.
  var finishes = 0
  /// Whether it ended with as much spinning as is worthwhile.
  var hasSpunInVain = false
  /// Whether its queue was waiting for another thread. The line does not show that while one is on its way.
  var hasAskedForMore = false
}

/// What the pool knows of a thread that has a job.
struct BusyThread {
  enum Activity {
    case computing
    /// Granted beyond a CPU quota in the belief that it would block. No review has looked yet.
    case unseen
    /// In one body for so long that it may be spinning for work that has no thread.
    case longRunning
    /// Asleep while a child process computes for it.
    case awaitingChild
    /// Asleep in the user's code.
    case blocked
    /// Asleep in one of MiniOps' own waits, whose end the thread itself will report.
    case waiting

    var isBlocked: Bool { self == .blocked || self == .waiting }
    var isRunnable: Bool { self == .computing || self == .unseen || self == .longRunning }
    var takesCore: Bool { self == .computing || self == .awaitingChild }
  }

  var client: PoolClient.ID
  let home: Home
  /// Whether it was given to a known wait, which puts it outside the floor and the extra threads.
  let servesWait: Bool
  /// Whether the thread that waits is not one of the pool's.
  var servesOutsider = false
  /// When the work that it is running arrived.
  var arrival: Arrival
  var began: Nanoseconds
  let timeSlice: TimeSlice
  /// How many turns had ended in its home by then.
  let turnCount: Int
  var activity: Activity
  /// When it was last found to have gone from one activity to another.
  var activityBegan: Nanoseconds = 0
  var lastSeenComputing: Nanoseconds?
  /// Whether it is an extra thread whose work has yet to show what it costs.
  var isOnTrial = false
  /// Whether it was granted in the belief that its work would block.
  var isGuess = false
  /// Whether its turn is among the budget's priced ones.
  var isPriced = false
  /// The share of the budget that had been spent when it blocked, once a review has seen that.
  var spentWhenBlocked: Double?
  /// Whether it stayed blocked while later work of its queue finished. It may never return.
  var isStuck = false
  /// Whether it has been seen to wake in this turn.
  var hasWoken = false
  /// Whether it was found in work of another quality than it was granted for.
  var hasChangedQoS = false

  /// The part of its time on a core that reviews have seen. A sleep counts as computing until one looks.
  var timeSeenOnCore: Nanoseconds { lastSeenComputing.map { max(0, timeOnCore(at: $0)) } ?? 0 }

  /// For how long it has had a core without a break, unless it has slept unseen.
  func timeOnCore(at now: Nanoseconds) -> Nanoseconds {
    activity.isBlocked ? 0 : now - (activity == .longRunning ? began : max(began, activityBegan))
  }

  /// A guess that is not asleep in the user's code. One in a known wait may have lent a core.
  var isWrongGuess: Bool { isGuess && activity != .blocked }
}

/// The busy threads of a client, or of a tier.
struct ThreadCounts {
  private(set) var all = 0
  /// Those that serve no known wait.
  private(set) var busy = 0
  /// Those that use a core, directly or through a child process, save the long-running.
  private(set) var computing = 0
  /// Those of the busy that compute themselves.
  private(set) var busyComputing = 0
  private(set) var computingForWaits = 0
  private(set) var forOutsiders = 0
  private(set) var unseen = 0
  private(set) var longRunning = 0
  private(set) var blocked = 0
  private(set) var onTrial = 0
  private(set) var wrongGuesses = 0
  private(set) var stuck = 0
  /// Those of the stuck that have never woken.
  private(set) var dormant = 0
  private(set) var changedQoS = 0

  mutating func count(_ thread: BusyThread, by change: Int) {
    all += change
    if !thread.servesWait { busy += change }
    if thread.activity.takesCore { computing += change }
    if thread.activity == .computing && !thread.servesWait { busyComputing += change }
    if thread.activity.takesCore && thread.servesWait { computingForWaits += change }
    if thread.servesOutsider { forOutsiders += change }
    if thread.activity == .unseen { unseen += change }
    if thread.activity == .longRunning { longRunning += change }
    if thread.activity.isBlocked { blocked += change }
    if thread.isOnTrial { onTrial += change }
    if thread.isWrongGuess { wrongGuesses += change }
    if thread.isStuck { stuck += change }
    if thread.isStuck && !thread.hasWoken { dormant += change }
    if thread.hasChangedQoS { changedQoS += change }
  }
}

extension QoS {
  var home: Home { Home(index: index) }
}
