/// Every decision of the thread pool. It has no threads, locks or clocks.
///
/// Queues ask for threads, and are served in turn. Each quality of service may have one thread a
/// core computing. A thread that is blocked does not count, so another may take its core, as far as
/// its queue's ``ThreadAllowance`` goes. Backlogs stop at a ceiling. Past it, a queue with no thread
/// draws on a reserve, and a thread that is waiting for an operation runs that operation itself.
///
/// The pool reports an event, and then calls ``nextGrant(at:)`` until that returns nil. A `Job` is
/// whatever it wants a thread to run.
struct PoolPolicy<Job> {
  /// A request that has no thread yet.
  struct Request {
    let client: PoolClient.ID
    let job: Job
    let time: Nanoseconds
  }

  /// The order to run a job on a thread.
  struct Grant {
    let job: Job
    let thread: PoolThreadID
    let source: ThreadSource
    /// True if the thread must leave completion blocks alone, as those are stuck.
    let skipsCompletions: Bool
  }

  enum ThreadSource: Equatable {
    case idle
    /// A thread has to be started. An idle one may have to exit to make room for it.
    case new(isOrdinary: Bool, replacing: PoolThreadID?)
  }

  /// The requests and threads of one quality of service.
  struct Tier {
    var requests = FIFO<Request>()
    /// The last is the first to be used again. It is the most recently used, or one that is awake.
    var idle: [PoolThreadID] = []
    var resting = RestingThreads()
    var busy = 0
    /// Busy threads that use a core, other than those suspected of spinning.
    var computing = 0
    var spinning = 0
    var lastProgress: Nanoseconds = 0
    /// Whether a thread has just ended a turn during which it was blocked.
    var hasJustBlocked = false

    mutating func count(_ thread: BusyThread, by change: Int) {
      busy += change
      if thread.activity == .computing { computing += change }
      if thread.activity == .spinning { spinning += change }
    }

    mutating func takeIdleThread(oldest: Bool = false) -> PoolThreadID {
      let thread = oldest ? idle.removeFirst() : idle.removeLast()
      resting.forget(thread)
      return thread
    }
  }

  var limits: PoolLimits
  var tiers = [Tier](repeating: Tier(), count: QoS.allCases.count)
  var clients: [PoolClient.ID: PoolClient] = [:]
  var busyThreads: [PoolThreadID: BusyThread] = [:]
  var review = ReviewSchedule()
  /// Set when the system has refused a thread, to the time for trying again.
  var retryTime: Nanoseconds?
  private var lastThread: PoolThreadID = 0
  private var clientsBeforeForgetting = 64

  init(limits: PoolLimits) {
    self.limits = limits
  }

  var threadCount: Int { tiers.reduce(0) { $0 + $1.busy + $1.idle.count } }

  /// Whether blocked work has taken some quality of service well past one thread a core.
  var isCrowded: Bool { tiers.contains { $0.busy > 2 * limits.width } }

  func hasRequests(at qos: QoS) -> Bool { !tiers[qos.index].requests.isEmpty }

  /// A bit for each quality of service that has requests waiting.
  var qualitiesWithRequests: UInt8 {
    tiers.indices.reduce(0) { tiers[$1].requests.isEmpty ? $0 : $0 | 1 &<< $1 }
  }

  // MARK: Events

  /// A queue wants one more thread. `limit` is its explicit limit, or 0.
  mutating func submit(_ job: Job, for id: PoolClient.ID, limit: Int, at now: Nanoseconds) {
    if clients.count >= clientsBeforeForgetting { forgetIdleClients(at: now) }
    withClient(id, at: now) { client in
      if client.isIdle { client.allowance.resume(at: now) }
      client.allowance.limit = limit
      client.requests += 1
    }
    tiers[id.qos.index].requests.append(Request(client: id, job: job, time: now))
  }

  mutating func setLimit(_ limit: Int, ofQueue queue: UInt64) {
    for id in PoolClient.ID.all(ofQueue: queue) { clients[id]?.allowance.limit = limit }
  }

  /// Returns what was known of the thread.
  @discardableResult
  mutating func endTurn(of id: PoolThreadID, with result: TurnResult, at now: Nanoseconds)
    -> BusyThread?
  {
    guard let thread = busyThreads.removeValue(forKey: id) else { return nil }
    if result.finishes > 0 { tiers[thread.client.qos.index].lastProgress = now }
    vacate(thread, at: now) { $0.endTurn(of: thread, with: result, at: now) }
    tiers[thread.home.index].idle.append(id)
    tiers[thread.home.index].hasJustBlocked = thread.activity.isBlocked
    if thread.activity.isBlocked { review.noteChange(at: now) }
    return thread
  }

  mutating func setActivity(
    of id: PoolThreadID, to activity: BusyThread.Activity, at now: Nanoseconds
  ) {
    guard var thread = busyThreads[id], thread.activity != activity else { return }
    let before = thread
    thread.activity = activity
    busyThreads[id] = thread
    withClient(thread.client, at: now) { client in
      if activity == .blockedInCompletion && client.blockedInCompletions == 0 {
        client.lastCompletionProgress = now
      }
      client.count(before, by: -1)
      client.count(thread, by: 1)
    }
    tiers[thread.client.qos.index].count(before, by: -1)
    tiers[thread.client.qos.index].count(thread, by: 1)
  }

  /// The system would not start the thread of a grant. Its job goes back to the front.
  mutating func failToStart(_ id: PoolThreadID, job: Job, at now: Nanoseconds) {
    guard let thread = busyThreads.removeValue(forKey: id) else { return }
    let client = thread.client
    tiers[client.qos.index].requests.prepend(Request(client: client, job: job, time: now))
    vacate(thread, at: now) { $0.requests += 1 }
    retryTime = now + .milliseconds(20)
  }

  /// A thread has been idle for long. Returns false if it has been given a job meanwhile.
  mutating func retire(_ id: PoolThreadID, at now: Nanoseconds) -> Bool {
    guard let tier = tiers.firstIndex(where: { $0.idle.contains(id) }) else { return false }
    tiers[tier].idle.removeAll { $0 == id }
    tiers[tier].resting.forget(id)
    forgetIdleClients(at: now)
    return true
  }

  /// What was learnt about a queue lasts about as long as the threads that it led to.
  private mutating func forgetIdleClients(at now: Nanoseconds) {
    let cutoff = threadCount == 0 ? .max : now - .milliseconds(1_000)
    clients = clients.filter { !$1.isIdle || $1.allowance.lastFinish > cutoff }
    clientsBeforeForgetting = max(64, 2 * clients.count)
  }

  // MARK: Granting

  /// The next job that may have a thread, highest quality of service first.
  mutating func nextGrant(at now: Nanoseconds) -> Grant? {
    if let time = retryTime, time <= now { retryTime = nil }
    for index in tiers.indices.reversed() {
      let hasJustBlocked = tiers[index].hasJustBlocked
      if hasJustBlocked { tiers[index].hasJustBlocked = false }
      guard !tiers[index].requests.isEmpty, !leavesRequestsToNapper(in: index, at: now) else {
        continue
      }
      if let grant = nextGrant(in: index, hasJustBlocked: hasJustBlocked, at: now) { return grant }
      review.noteWaiting(at: now)
    }
    return nil
  }

  private mutating func nextGrant(in index: Int, hasJustBlocked: Bool, at now: Nanoseconds)
    -> Grant?
  {
    let hasCore = tiers[index].computing < limits.width
    // Work that keeps blocking keeps its thread. Otherwise each operation would count as computing
    // until the next review, and short sleeps could never go wide.
    let mayStayBlocked = hasJustBlocked && tiers[index].computing <= limits.width
    guard hasCore || mayStayBlocked, canSupplyThread else { return nil }

    for position in positionsWorthTrying(in: index) {
      let id = tiers[index].requests[position].client
      guard let client = clients[id] else { continue }
      let staysBlocked = mayStayBlocked && client.blocksOften
      let skips =
        client.isHeldUpByCompletions(at: now) && busyThreads.count < limits.ceilingWithReserve
      guard hasCore || staysBlocked,
        skips
          || isWithinAllowance(client, at: id.qos) && isWithinCeiling(client, at: id.qos)
      else { continue }

      let job = tiers[index].requests.remove(at: position).job
      let (thread, home, source) = takeThread(for: id.qos)
      let record = BusyThread(
        client: id, home: home, began: now, turnCount: tiers[index].resting.turnCount,
        activity: staysBlocked ? .blocked : .computing, skipsCompletions: skips)
      busyThreads[thread] = record
      tiers[index].count(record, by: 1)
      withClient(id, at: now) { client in
        client.count(record, by: 1)
        client.requests -= 1
        if skips { client.nextSkip = now + .milliseconds(100) }
      }
      if !staysBlocked { tiers[index].lastProgress = now }
      review.hasChanged = true
      return Grant(job: job, thread: thread, source: source, skipsCompletions: skips)
    }
    return nil
  }

  /// Only a queue that has threads is ever passed over, so a search of requests need go no further.
  func positionsWorthTrying(in index: Int) -> Range<Int> {
    0..<min(tiers[index].requests.count, busyThreads.count + 1)
  }

  /// A queue is held to its allowance only if it has blocked threads, and never while its quality
  /// of service has fewer threads than cores.
  func isWithinAllowance(_ client: PoolClient, at qos: QoS) -> Bool {
    client.blocked == 0 || tiers[qos.index].busy < limits.width
      || client.threads < client.allowance.threads
      || client.threads < client.allowance.cap && client.chargedThreads < client.allowance.threads
  }

  func isWithinCeiling(_ client: PoolClient, at qos: QoS) -> Bool {
    let total = busyThreads.count
    return total < limits.ceiling
      || client.threads == 0 && total < limits.ceilingWithReserve
      || tiers[qos.index].busy < limits.width && total < limits.hardLimit
  }

  var canSupplyThread: Bool {
    retryTime == nil || tiers.contains { !$0.idle.isEmpty }
  }

  private mutating func takeThread(for qos: QoS)
    -> (thread: PoolThreadID, home: QoS, source: ThreadSource)
  {
    if !tiers[qos.index].idle.isEmpty { return (tiers[qos.index].takeIdleThread(), qos, .idle) }
    let other = QoS.allCases.first { !tiers[$0.index].idle.isEmpty }
    // A thread's priority is fixed, but the wrong one is better than no thread.
    if retryTime != nil, let other { return (tiers[other.index].takeIdleThread(), other, .idle) }

    let mustMakeRoom = threadCount >= limits.ceiling
    let replaced = mustMakeRoom ? other.map { tiers[$0.index].takeIdleThread(oldest: true) } : nil
    let isOrdinary = tiers[qos.index].busy < limits.width
    lastThread += 1
    return (lastThread, qos, .new(isOrdinary: isOrdinary, replacing: replaced))
  }

  // MARK: Counting

  /// Makes several changes to a client with one look-up.
  @inline(__always)
  mutating func withClient<Result>(
    _ id: PoolClient.ID, at now: Nanoseconds, _ change: (inout PoolClient) -> Result
  ) -> Result {
    change(&clients[id, default: PoolClient(at: now)])
  }

  /// Stops counting a thread that is busy no longer, after a last `change` to its client.
  @inline(__always)
  private mutating func vacate(
    _ thread: BusyThread, at now: Nanoseconds, _ change: (inout PoolClient) -> Void
  ) {
    tiers[thread.client.qos.index].count(thread, by: -1)
    let isOver = withClient(thread.client, at: now) { client in
      change(&client)
      client.count(thread, by: -1)
      return client.isIdle && client.hasNothingToRemember
    }
    if isOver { clients[thread.client] = nil }
  }
}
