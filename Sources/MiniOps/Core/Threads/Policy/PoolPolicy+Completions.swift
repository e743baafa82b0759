/// The completion blocks that wait for a thread of the pool's, and the queues that wait for those.
struct CompletionBacklog<Job> {
  fileprivate static var longBacklog: Int { 32 }

  /// A queue that has blocks in the backlog.
  fileprivate struct Source {
    var count = 0
    /// Foundation's one line of work paces a queue of the default quality to within its limit.
    var limit = Int.max
    /// The queue does not keep their pace once these blocks have been found stuck, nor just after
    /// earlier ones were.
    var wasStuck = false
    var followsStuckBlocks = false
    var heldRequests: [Request<Job>] = []
  }

  /// While there are any, one request is in line for them.
  fileprivate var blocks = FIFO<(job: Job, arrival: Arrival, source: PoolClient.ID?)>()
  fileprivate var sources: [PoolClient.ID: Source] = [:]
  fileprivate var heldSources: Set<PoolClient.ID> = []
  /// How many were blocked when the last was handed out.
  fileprivate var blockedCount = 0
  /// When a block last returned, or the backlog began.
  var lastProgress: Nanoseconds = 0
  var lastBlocked = LastBlocked()

  var isHoldingBack: Bool { !heldSources.isEmpty }

  /// A queue is held back while it has a fair part of a long backlog, or results would pile up. One that
  /// Foundation would pace may be ahead only by its limit, and by one for each block that is asleep.
  func mustWait(_ id: PoolClient.ID) -> Bool {
    guard !blocks.isEmpty, let source = sources[id], !source.wasStuck, !source.followsStuckBlocks
    else { return false }
    return source.count - blockedCount >= source.limit
      || source.count >= 8 && blocks.count >= Self.longBacklog
  }

  /// Keeps the request of a queue that must wait out of line.
  mutating func holdBack(_ request: Request<Job>) {
    sources[request.client]?.heldRequests.append(request)
    heldSources.insert(request.client)
  }
}

// A worker runs its queue's completion blocks itself, which costs nothing while they are few and
// short. Otherwise they become one client of the default quality, which is where Foundation runs
// them. So they take no thread from any other floor.
extension PoolPolicy {
  /// While this many completion blocks are running, workers hand theirs to
  /// ``adoptCompletion(_:from:at:)``. Otherwise every extra thread could begin one, at any cost.
  ///
  /// While blocks have been blocking, workers begin none. Each would idle a core until a review saw it.
  func completionsBeforeAdopting(at now: Nanoseconds) -> Int {
    completions.blocks.isEmpty && !completions.lastBlocked.isRecent(at: now) ? limits.width : 0
  }

  /// Takes over a completion block. Returns whether `thread` must now end its turn.
  @discardableResult
  mutating func adoptCompletion(_ job: Job, from thread: PoolThreadID, at now: Nanoseconds) -> Bool
  {
    guard let source = busyThreads[thread]?.client, source != .completions else {
      enqueueCompletion(job, from: nil, at: now)
      return true
    }
    enqueueCompletion(job, from: source, at: now)
    return completions.mustWait(source)
  }

  /// A worker has been found in a completion block.
  mutating func moveToCompletions(_ id: PoolThreadID, at now: Nanoseconds) {
    guard let thread = busyThreads[id], thread.client != .completions else { return }
    let arrival = nextArrival(at: now)
    change(id, at: now) { ($0.client, $0.arrival, $0.isOvertaken) = (.completions, arrival, false) }
  }

  /// Another block for a thread that has got through some quickly. The last is left to the request.
  mutating func nextCompletion(for id: PoolThreadID, at now: Nanoseconds) -> Job? {
    guard completions.blocks.count > 1, let thread = busyThreads[id],
      now - thread.began < thread.timeSlice
    else { return nil }
    completions.lastProgress = now
    return removeFirstCompletion()
  }

  mutating func enqueueCompletion(_ job: Job, from source: PoolClient.ID?, at now: Nanoseconds) {
    completions.blocks.append((job, nextArrival(at: now), source))
    if let source {
      completions.sources[source, default: .init()].count += 1
      updatePace(of: source, at: now)
    }
    guard completions.blocks.count == 1 else { return }
    completions.lastProgress = now
    requestThreadForCompletions(at: now)
  }

  /// Brings what decides whether a queue must wait for its blocks up to date.
  mutating func updatePace(of id: PoolClient.ID, at now: Nanoseconds) {
    guard let client = clients[id] else { return }
    let isPaced = id.qos == .default && client.allowance.limit > 0
    completions.sources[id]?.limit = isPaced ? client.allowance.limit : .max
    completions.sources[id]?.followsStuckBlocks = now < client.passesCompletionsUntil ?? .min
    if completions.isHoldingBack && !completions.mustWait(id) { release(id) }
  }

  /// The backlog's request has been granted.
  mutating func takeFirstCompletion(at now: Nanoseconds) -> Job {
    completions.blockedCount = clients[.completions]?.threads.blocked ?? 0
    defer { if !completions.blocks.isEmpty { requestThreadForCompletions(at: now) } }
    return removeFirstCompletion()
  }

  private mutating func removeFirstCompletion() -> Job {
    let (job, _, source) = completions.blocks.remove(at: 0)
    if completions.blocks.count == CompletionBacklog<Job>.longBacklog - 1 {
      for id in completions.heldSources where !completions.mustWait(id) { release(id) }
    }
    guard let source else { return job }
    completions.sources[source]?.count -= 1
    if !completions.mustWait(source) { release(source) }
    if completions.sources[source]?.count == 0 { completions.sources[source] = nil }
    return job
  }

  /// Operations and completion blocks share the default quality's cores, but neither may shut the other
  /// out. Operations would not get to their next sleep, and blocks would hold their queues back.
  func chooseBesideBusyCores(in tier: Int, at now: Nanoseconds) -> Choice? {
    guard tier == QoS.default.index, let blocks = clients[.completions]?.threads.computing,
      blocks == 0 ? completions.isHoldingBack : blocks == tiers[tier].threads.computing
    else { return nil }
    let requests = tiers[tier].requests
    // The blocks have one request, which is most often near the back.
    let position =
      blocks == 0
      ? (0..<requests.count).last { requests[$0].client == .completions }
      : positionsWorthTrying(in: tier).first { mayGainFromOverlap(requests[$0].client) }
    guard let position, getsExtraThread(requests[position].client, at: now) else {
      return nil
    }
    return (position, .extra)
  }

  /// Operations that have been seen only to compute would just make results sooner.
  private func mayGainFromOverlap(_ id: PoolClient.ID) -> Bool {
    id != .completions && clients[id].map { $0.hasBeenPriced && $0.onlyComputes } == false
  }

  /// Blocks that do not return may be waiting for a later operation.
  ///
  /// - Returns: When to look again.
  mutating func letOperationsPassStuckCompletions(at now: Nanoseconds) -> Nanoseconds {
    var nextLook = Nanoseconds.max
    for id in completions.heldSources {
      let isPacedByFoundation = completions.sources[id].map { $0.count >= $0.limit } == true
      let time = completions.lastProgress + .milliseconds(isPacedByFoundation ? 2_000 : 80)
      if now < time {
        nextLook = min(nextLook, time)
      } else {
        completions.sources[id]?.wasStuck = true
        // Its next batch may be the same, so such pauses are held to a tenth of its time.
        if !isPacedByFoundation { clients[id]?.passesCompletionsUntil = now + .milliseconds(800) }
        release(id)
      }
    }
    return nextLook
  }

  private mutating func release(_ id: PoolClient.ID) {
    guard completions.heldSources.remove(id) != nil else { return }
    for request in completions.sources[id]?.heldRequests ?? [] {
      tiers[id.qos.index].requests.append(request)
    }
    completions.sources[id]?.heldRequests = []
  }

  private mutating func requestThreadForCompletions(at now: Nanoseconds) {
    let home = clients[.completions]?.hasBlockedLately(at: now) == true ? Home.slowCompletions : nil
    submit(
      nil, for: .completions, home: home, limit: 0, arrival: completions.blocks[0].arrival, at: now)
  }
}
