/// The completion blocks that wait for a thread of the pool's, and the queues that wait for those.
struct CompletionBacklog<Job> {
  fileprivate static var longBacklog: Int { 32 }

  /// A queue that has blocks in the backlog.
  fileprivate struct Source {
    var count = 0
    /// The queue does not keep their pace once these blocks have been found stuck.
    var wasStuck = false
    var heldRequests: [Request<Job>] = []
  }

  /// While there are any, one request is in line for them.
  fileprivate var blocks = FIFO<(job: Job, arrival: Arrival, source: PoolClient.ID?)>()
  fileprivate var sources: [PoolClient.ID: Source] = [:]
  /// How many of the blocks are of operations of each quality.
  fileprivate var counts = [Int](repeating: 0, count: QoS.count)
  fileprivate var heldSources: Set<PoolClient.ID> = []
  /// How many were blocked when the last was handed out.
  fileprivate var blockedCount = 0
  /// When a block last returned, or the backlog began.
  fileprivate var lastProgress: Nanoseconds = 0
  /// For each quality of service, until when its next block is expected to block.
  fileprivate var blockingEnds = [Nanoseconds](repeating: .min, count: QoS.count)
  /// The latest of those.
  fileprivate var allBlockingEnds = Nanoseconds.min

  var isHoldingBack: Bool { !heldSources.isEmpty }

  func isHoldingBack(_ id: PoolClient.ID) -> Bool { heldSources.contains(id) }

  /// A review has found a block asleep. The next may come only after a long body.
  mutating func noteBlocked(at qos: QoS, now: Nanoseconds) {
    allBlockingEnds = now + .milliseconds(1_000)
    blockingEnds[qos.index] = allBlockingEnds
  }

  /// A turn of blocks is over. Quick ones cost more to hand over than to run, so they cut that short.
  mutating func noteTurn(of count: Int, taking time: Nanoseconds, at now: Nanoseconds) {
    lastProgress = now
    guard time < .microseconds(100 * count) else { return }
    allBlockingEnds = min(allBlockingEnds, now + .milliseconds(100))
    for index in blockingEnds.indices {
      blockingEnds[index] = min(blockingEnds[index], allBlockingEnds)
    }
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
  /// Whether to take over a block, while workers are running `others` of its quality of service.
  ///
  /// Were there no bound on those, every extra thread could begin one, at any cost. A block that blocks
  /// would idle its worker's core until a review saw it. Other queues' backlog does not count, or
  /// quick blocks would wait behind slow ones, and their queue with them.
  func wantsCompletion(from source: PoolClient.ID, beside others: Int, at now: Nanoseconds) -> Bool
  {
    others >= limits.width || completions.sources[source] != nil
      || now < completions.blockingEnds[source.qos.index]
  }

  /// With fewer others than this it wants no block of any queue, so a worker need not ask.
  func completionsBeforeAsking(at now: Nanoseconds) -> Int {
    completions.blocks.isEmpty && now >= completions.allBlockingEnds ? limits.width : 0
  }

  /// Takes over the block of an operation of `source`, whose queue has this explicit limit or 0.
  /// Returns whether its worker's turn must end.
  @discardableResult
  mutating func adoptCompletion(
    _ job: Job, from source: PoolClient.ID, limit: Int = 0, at now: Nanoseconds
  ) -> Bool {
    enqueueCompletion(job, from: source, at: now)
    withClient(source, at: now) { $0.allowance.limit = limit }
    return mustWaitForCompletions(source, at: now)
  }

  /// A worker has been found in a completion block.
  mutating func moveToCompletions(_ id: PoolThreadID, at now: Nanoseconds) {
    guard let thread = busyThreads[id], thread.client != .completions else { return }
    // Its turn will end in another tier, but its operation has finished in this one.
    tiers[thread.client.tier].floor.noteFinish()
    let arrival = takeArrival(at: now)
    change(id, at: now) { ($0.client, $0.arrival, $0.isStuck) = (.completions, arrival, false) }
  }

  /// Another block for a thread that has got through some quickly. The last is left to the request.
  mutating func nextCompletion(for id: PoolThreadID, at now: Nanoseconds) -> Job? {
    guard completions.blocks.count > 1, let thread = busyThreads[id],
      now - thread.began < thread.timeSlice.length
    else { return nil }
    completions.lastProgress = now
    return removeFirstCompletion(at: now)
  }

  mutating func enqueueCompletion(_ job: Job, from source: PoolClient.ID?, at now: Nanoseconds) {
    completions.blocks.append((job, takeArrival(at: now), source))
    if let source {
      completions.sources[source, default: .init()].count += 1
      completions.counts[source.qos.index] += 1
    }
    guard completions.blocks.count == 1 else { return }
    completions.lastProgress = now
    requestThreadForCompletions(at: now)
  }

  /// A queue is held back while it has a fair part of a long backlog, or results would pile up. One that
  /// Foundation would pace may be ahead only by its limit, and by one for each block that is asleep.
  func mustWaitForCompletions(_ id: PoolClient.ID, at now: Nanoseconds) -> Bool {
    guard !completions.blocks.isEmpty, let source = completions.sources[id], !source.wasStuck,
      now >= clients[id]?.passesCompletionsUntil ?? .min
    else { return false }
    return source.count - completions.blockedCount >= leadOnFoundation(of: id)
      || source.count >= 8 && completions.blocks.count >= CompletionBacklog<Job>.longBacklog
  }

  /// Foundation's one line of work keeps a queue of the default quality within its limit of its blocks.
  /// Work of a higher quality keeps to that only while it would not be waiting for a lower one's blocks.
  private func leadOnFoundation(of id: PoolClient.ID) -> Int {
    if id.qos.index > QoS.default.index
      && completions.counts[..<id.qos.index].contains(where: { $0 > 0 })
    {
      return .max
    }
    let limit = id.queueQoS == .default ? clients[id]?.allowance.limit ?? 0 : 0
    return limit > 0 ? limit : .max
  }

  /// The backlog's request has been granted.
  mutating func takeFirstCompletion(at now: Nanoseconds) -> Job {
    completions.blockedCount = clients[.completions]?.threads.blocked ?? 0
    defer { if !completions.blocks.isEmpty { requestThreadForCompletions(at: now) } }
    return removeFirstCompletion(at: now)
  }

  private mutating func removeFirstCompletion(at now: Nanoseconds) -> Job {
    let (job, _, source) = completions.blocks.removeFirst()
    if completions.blocks.count == CompletionBacklog<Job>.longBacklog - 1 {
      for id in completions.heldSources { releaseIfCaughtUp(id, at: now) }
    }
    guard let source else { return job }
    completions.sources[source]?.count -= 1
    completions.counts[source.qos.index] -= 1
    releaseIfCaughtUp(source, at: now)
    if completions.sources[source]?.count == 0 { completions.sources[source] = nil }
    return job
  }

  /// Operations and completion blocks share the default quality's cores, but neither may shut the other
  /// out. Operations would not get to their next sleep, and blocks would hold their queues back.
  func chooseBesideBusyCores(in context: ChoiceContext) -> Choice? {
    let tier = context.tier
    guard tier == PoolClient.ID.completions.tier,
      let blocks = clients[.completions]?.threads.computing,
      blocks == 0 ? completions.isHoldingBack : blocks == tiers[tier].threads.computing
    else { return nil }
    let requests = tiers[tier].requests
    let position =
      blocks == 0 ? requests.positionOfCompletions : positionToOverlapBlocks(in: context)
    guard let position, getsExtraThread(requests[position].client, in: context) else {
      return nil
    }
    return (position, .extra)
  }

  private func positionToOverlapBlocks(in context: ChoiceContext) -> Int? {
    let requests = tiers[context.tier].requests
    let oldest = servesOldestFirst(at: context.now) ? requests.positionOfOldest : nil
    // A queue that waits for its blocks is out of line, and its backlog may be the pile.
    if oldest != nil && completions.isHoldingBack { return nil }
    if let oldest, mayGainFromOverlap(requests[oldest].client) { return oldest }
    return positionsWorthTrying(in: context.tier).first { mayGainFromOverlap(requests[$0].client) }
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
      let isPacedByFoundation = completions.sources[id]?.count ?? 0 >= leadOnFoundation(of: id)
      let time = completions.lastProgress + .milliseconds(isPacedByFoundation ? 2_000 : 80)
      if now < time {
        nextLook = min(nextLook, time)
      } else {
        completions.sources[id]?.wasStuck = true
        // Its next batch may be the same, so such pauses are held to a tenth of its time.
        if !isPacedByFoundation { clients[id]?.passesCompletionsUntil = now + .milliseconds(800) }
        releaseIfCaughtUp(id, at: now)
      }
    }
    return nextLook
  }

  /// Puts a queue's requests back in line, unless it must go on waiting for its blocks.
  mutating func releaseIfCaughtUp(_ id: PoolClient.ID, at now: Nanoseconds) {
    guard completions.isHoldingBack(id), !mustWaitForCompletions(id, at: now) else { return }
    completions.heldSources.remove(id)
    for request in completions.sources[id]?.heldRequests ?? [] { enqueue(request, at: now) }
    completions.sources[id]?.heldRequests = []
  }

  private mutating func requestThreadForCompletions(at now: Nanoseconds) {
    let home = clients[.completions]?.hasBlockedLately(at: now) == true ? Home.slowCompletions : nil
    let (first, last) = (completions.blocks[0], completions.blocks[completions.blocks.count - 1])
    submit(
      nil, for: .completions, home: home, limit: 0, arrival: first.arrival,
      newestArrival: last.arrival, at: now)
  }
}
