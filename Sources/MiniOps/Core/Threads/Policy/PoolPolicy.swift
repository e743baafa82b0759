import Synchronization

/// Every decision of the thread pool. It has no threads, locks or clocks.
///
/// Each ``Tier`` has its own line of requests and its own threads. One of those may compute for
/// each core. There are three reasons to have a thread, each in a file of its own:
///
/// 1. The **floor** is what Dispatch would give. It alone is why programs finish.
/// 2. **Extra threads** make blocked work faster, while they are of use and cheap.
/// 3. A **known wait** gets a thread for the work that it needs.
///
/// The pool reports an event, and then calls ``nextGrant(at:)`` until that returns nil. A `Job` is
/// whatever it wants a thread to run.
struct PoolPolicy<Job>: ~Copyable {
  /// The order to run a job on a thread.
  struct Grant {
    let job: Job
    let thread: PoolThreadID
    let tier: Int
    let home: Home
    let source: ThreadSource
    let timeSlice: TimeSlice
  }

  enum ThreadSource: Equatable {
    /// An idle thread, which may have yet to fall asleep.
    case awake, asleep
    /// A thread has to be started. An idle one of another quality may have to exit for it.
    case new(replacing: PoolThreadID?)
  }

  /// The requests and the busy threads of one quality of service, from queues of one quality.
  struct Tier {
    var requests = RequestLine<Job>()
    var floor = Floor()
    var threads = ThreadCounts()
    /// How long the longest recent body kept a core. It fades with each turn.
    var longestBody: Nanoseconds = 0
    var oldestShare = OldestShare()
    var quotaAllowance = QuotaAllowance()
    /// Why the last request got its thread, guesses aside.
    var lastReason = Reason.floor
    /// Set by a review, until a guess has been made or none can be.
    var mayGuess = false

    /// A body has kept a core for this long, and has then returned or blocked.
    mutating func noteBody(of time: Nanoseconds) { longestBody = max(longestBody, time) }
  }

  var limits: PoolLimits
  var tiers = FixedArray(repeating: Tier(), count: TierSet.capacity)
  /// The tiers that have ever had a request or a thread. Most programs use one or two.
  var usedTiers = TierSet()
  var homes = FixedArray(repeating: RestingThreads(), count: Home.count)
  /// The pool keeps this up to date.
  var waking = WakingThreads()
  var clients: [PoolClient.ID: PoolClient] = [:]
  var busyThreads: [PoolThreadID: BusyThread] = [:]
  var budget = Budget()
  var pileUps = PileUpDetector()
  /// Whether two requests have been in one line since the last reading of what the process holds.
  var haveQueuesCompeted = false
  /// The latest arrival when `pileUps` last found that the process had gained too much.
  var arrivalAtGain: Arrival = 0
  var completions = CompletionBacklog<Job>()
  var jobsOfWaits: [JobOfWait<Job>] = []
  var outsidersBudget = Budget()
  var wakeMeters: [PoolClient.ID: WakeMeter] = [:]
  var review = ReviewSchedule()
  /// Set when the system has refused a thread, to the time for trying again.
  var retryTime: Nanoseconds?
  /// Queues take numbers too, so the pool brings this up to date for each event.
  var latestArrival: Arrival = 0
  var arrivalSupply = ArrivalSupply()
  /// Set from the end of a turn for work that blocks until the next grant or refusal in its tier.
  var justBlocked = TierSet()
  var threadsStarted = 0
  private(set) var blockedWork = BlockedWork()
  private var clientsBeforeForgetting = 64
  /// Never used. As in ``Scheduler``, it keeps Swift from copying the whole value for each call.
  private let anchor = Synchronization.Atomic<Bool>(false)

  init(limits: PoolLimits) {
    self.limits = limits
  }

  var threadCount: Int { busyThreads.count + homes.sum { $0.idle.count } }
  var busyClients: Set<PoolClient.ID> { Set(busyThreads.values.lazy.map(\.client)) }
  var isAnyRequestInLine: Bool { usedTiers.contains { !tiers[$0].requests.isEmpty } }
  var canSupplyThread: Bool { retryTime == nil || homes.contains { !$0.idle.isEmpty } }

  func hasFreeCore(in tier: Int) -> Bool { tiers[tier].threads.computing < limits.width }

  mutating func takeArrival(at now: Nanoseconds) -> Arrival {
    latestArrival = latestArrival.successor(noLessThan: arrivalSupply.least(at: now))
    return latestArrival
  }

  // MARK: Events

  /// A queue wants one more thread.
  ///
  /// - Parameters:
  ///   - job: What to run on it.
  ///   - id: The queue, and the quality of its work.
  ///   - home: That of the queue's present quality, which sets the thread's nice value.
  ///   - limit: Its explicit limit, or 0.
  ///   - arrival: When that work became able to start.
  ///   - newestArrival: When the last of its waiting work did, if that was later.
  ///   - now: The time.
  mutating func submit(
    _ job: consuming Job?, for id: PoolClient.ID, home: Home? = nil, limit: Int, arrival: Arrival,
    newestArrival: Arrival? = nil, at now: Nanoseconds
  ) {
    let hasShrunk = clientsBeforeForgetting > max(retainedCapacity, 16 * clients.count)
    if clients.count >= clientsBeforeForgetting || hasShrunk { forgetIdleClients(at: now) }
    let wasIdle = withClient(id, at: now) { client in
      let wasIdle = client.isIdle
      if wasIdle {
        client.allowance.resume(at: now)
        (client.hasBeenPriced, client.onlyComputes, client.yieldsUntil) = (false, false, nil)
      }
      client.allowance.limit = limit
      client.home = home
      client.requests += 1
      return wasIdle
    }
    if wasIdle && !wakeMeters.isEmpty { wakeMeters[id] = nil }
    review.hasChanged = true
    usedTiers[id.tier] = true
    let request = Request(
      client: id, job: job, arrival: arrival, time: now, home: home ?? id.queueQoS.home,
      isFromNewcomer: wasIdle, newestArrival: newestArrival ?? arrival)
    guard mustWaitForCompletions(id, at: now) else {
      return enqueue(request, at: now)
    }
    completions.holdBack(request)
    review.noteWaiting(at: now)
  }

  mutating func setLimit(_ limit: Int, ofQueue queue: UInt64, at now: Nanoseconds) {
    for id in possibleClients(ofQueue: queue) {
      clients[id]?.allowance.limit = limit
      releaseIfCaughtUp(id, at: now)
    }
  }

  /// Returns what was known of the thread.
  @discardableResult
  mutating func endTurn(of id: PoolThreadID, with result: TurnResult, at now: Nanoseconds)
    -> BusyThread?
  {
    guard let thread = busyThreads.removeValue(forKey: id) else { return nil }
    let tier = thread.client.tier
    if tiers[tier].threads.busy > floorSize(in: tier) { noteEndOfExtraTurn(thread, at: now) }
    if thread.client == .completions {
      completions.noteTurn(of: result.finishes, taking: now - thread.began, at: now)
    }
    if result.finishes > 0 { tiers[tier].floor.noteFinish() }
    // A worker that was moved to the completion blocks did the rest of its work for its queue.
    var own = result
    if thread.client == .completions { own.finishes = min(1, own.finishes) }
    var hasBlocked = thread.activity.isBlocked
    if hasBlocked && own.finishes > 0 {
      blockedWork = BlockedWork(finishes: blockedWork.finishes + own.finishes, lastFinish: now)
    }
    // While bodies begin without a review, a turn that none has seen is no sign of computing.
    let isUnknown = thread.lastSeenComputing == nil && mostUnseen(in: tier, at: now) > 0
    vacate(thread, at: now) { [total = blockedWork.finishes] client in
      guard own.finishes > 0 else { return }
      client.recordFinishes(in: own, of: total, on: thread, at: now)
      client.blocksOften = hasBlocked
      hasBlocked = client.hasBlockedLately(at: now)
      client.onlyComputes = !hasBlocked && (client.onlyComputes || !isUnknown)
    }
    let timeOnCore = hasBlocked ? thread.timeSeenOnCore : thread.timeOnCore(at: now)
    countTimeOnCore(timeOnCore, of: thread, at: now)
    homes[thread.home.index].add(id)
    justBlocked[tier] = hasBlocked
    tiers[tier].longestBody /= 2
    if !hasBlocked {
      tiers[tier].noteBody(of: (now - thread.began) / Nanoseconds(max(1, result.finishes)))
    }
    if thread.activity.isBlocked { review.noteChange(at: now) }
    return thread
  }

  mutating func setActivity(
    of id: PoolThreadID, to activity: BusyThread.Activity, at now: Nanoseconds
  ) {
    guard busyThreads[id]?.activity != activity else { return }
    change(id, at: now) { $0.activity = activity }
    review.hasChanged = true
  }

  /// The system would not start the thread of a grant. Unless a wait needed the job, and can run it
  /// itself, it goes back into line.
  mutating func failToStart(_ id: PoolThreadID, job: Job, at now: Nanoseconds) {
    guard let thread = busyThreads.removeValue(forKey: id) else { return }
    retryTime = now + .milliseconds(20)
    vacate(thread, at: now) { _ in }
    guard !thread.servesWait else { return }
    guard thread.client != .completions else { return enqueueCompletion(job, from: nil, at: now) }
    withClient(thread.client, at: now) { $0.requests += 1 }
    let request = Request(
      client: thread.client, job: job, arrival: thread.arrival, time: now, home: thread.home)
    enqueue(request, at: now)
  }

  /// Returns false if the thread is not idle.
  mutating func retire(_ id: PoolThreadID, at now: Nanoseconds) -> Bool {
    guard homes.indices.contains(where: { homes[$0].remove(id) }) else { return false }
    forgetIdleClients(at: now)
    return true
  }

  /// What was learnt about a queue lasts about as long as the threads that it led to.
  private mutating func forgetIdleClients(at now: Nanoseconds) {
    let cutoff = threadCount == 0 ? .max : now - .milliseconds(1_000)
    clients = clients.filter { !$1.isIdle || $1.allowance.lastFinish > cutoff }
    clientsBeforeForgetting = max(64, 2 * clients.count)
  }

  // MARK: Counting

  /// Makes several changes to a client with one look-up.
  @inline(__always)
  mutating func withClient<Result>(
    _ id: PoolClient.ID, at now: Nanoseconds, _ change: (inout PoolClient) -> Result
  ) -> Result {
    change(&clients[id, default: PoolClient(at: now)])
  }

  /// Changes what is known of a busy thread, and keeps the counts in step.
  mutating func change(_ id: PoolThreadID, at now: Nanoseconds, _ body: (inout BusyThread) -> Void)
  {
    guard let old = busyThreads[id] else { return }
    var new = old
    body(&new)
    if new.activity != old.activity { (new.activityBegan, new.spentWhenBlocked) = (now, nil) }
    busyThreads[id] = new
    withClient(new.client, at: now) { $0.threads.count(new, by: 1) }
    countInTiers(new, by: 1)
    vacate(old, at: now) { _ in }
  }

  @inline(__always)
  mutating func countInTiers(_ thread: BusyThread, by change: Int) {
    usedTiers[thread.client.tier] = true
    tiers[thread.client.tier].threads.count(thread, by: change)
    if thread.activity.takesCore { homes[thread.home.index].computingCount += change }
  }

  /// Stops counting a thread, after a last `change` to its client.
  @inline(__always)
  private mutating func vacate(
    _ thread: BusyThread, at now: Nanoseconds, _ change: (inout PoolClient) -> Void
  ) {
    countInTiers(thread, by: -1)
    let isOver = withClient(thread.client, at: now) { client in
      change(&client)
      client.threads.count(thread, by: -1)
      return client.isIdle && client.hasNothingToRemember
    }
    if isOver { clients[thread.client] = nil }
  }
}
