/// The completion blocks that wait for a thread of the pool's, and the queues that wait for those.
struct CompletionBacklog<Job> {
  fileprivate static var longBacklog: Int { 32 }

  /// A queue that has blocks in the backlog.
  fileprivate struct Source {
    var count = 0
    /// Set once the blocks have been found stuck, so that the queue no longer keeps their pace.
    var isPassing = false
    var heldRequests: [Request<Job>] = []
  }

  /// While there are any, one request is in line for them.
  fileprivate var blocks = FIFO<(job: Job, arrival: Arrival, source: PoolClient.ID?)>()
  fileprivate var sources: [PoolClient.ID: Source] = [:]
  fileprivate var heldSources: Set<PoolClient.ID> = []
  /// When a block last returned, or the backlog began.
  var lastProgress: Nanoseconds = 0

  var isHoldingBack: Bool { !heldSources.isEmpty }

  /// A queue is held back while it has a fair part of a long backlog, or results would pile up.
  func mustWait(_ id: PoolClient.ID) -> Bool {
    guard blocks.count >= Self.longBacklog, let source = sources[id] else { return false }
    return source.count >= 8 && !source.isPassing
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
  var completionsBeforeAdopting: Int { completions.blocks.isEmpty ? limits.width : 0 }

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
    if let source { completions.sources[source, default: .init()].count += 1 }
    guard completions.blocks.count == 1 else { return }
    completions.lastProgress = now
    requestThreadForCompletions(at: now)
  }

  /// The backlog's request has been granted.
  mutating func takeFirstCompletion(at now: Nanoseconds) -> Job {
    defer { if !completions.blocks.isEmpty { requestThreadForCompletions(at: now) } }
    return removeFirstCompletion()
  }

  private mutating func removeFirstCompletion() -> Job {
    let (job, _, source) = completions.blocks.remove(at: 0)
    if completions.blocks.count == CompletionBacklog<Job>.longBacklog - 1 {
      for id in completions.heldSources { release(id) }
    }
    guard let source else { return job }
    completions.sources[source]?.count -= 1
    if !completions.mustWait(source) { release(source) }
    if completions.sources[source]?.count == 0 { completions.sources[source] = nil }
    return job
  }

  /// Blocks that hold a queue back do not wait for a core, or that queue would be waiting for other work
  /// of the default quality. They get one thread beside it.
  func completionsThatHoldBack(in tier: Int, at now: Nanoseconds) -> (
    position: Int, reason: Reason
  )? {
    guard completions.isHoldingBack, tier == QoS.default.index,
      clients[.completions]?.threads.computing == 0, getsExtraThread(.completions, at: now)
    else { return nil }
    return (0..<tiers[tier].requests.count).last { tiers[tier].requests[$0].client == .completions }
      .map { ($0, .extra) }
  }

  /// Blocks that do not return may be waiting for a later operation.
  ///
  /// - Returns: When to look again.
  mutating func letOperationsPassStuckCompletions(at now: Nanoseconds) -> Nanoseconds {
    var nextLook = Nanoseconds.max
    for id in completions.heldSources {
      // Foundation's one line of work paces a queue of the default quality to within its limit.
      let limit = id.qos == .default ? clients[id]?.allowance.limit ?? 0 : 0
      let isPacedByFoundation = limit > 0 && completions.sources[id]?.count ?? 0 >= limit
      let time = completions.lastProgress + .milliseconds(isPacedByFoundation ? 2_000 : 80)
      if now < time {
        nextLook = min(nextLook, time)
      } else {
        completions.sources[id]?.isPassing = true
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
    submit(nil, for: .completions, limit: 0, arrival: completions.blocks[0].arrival, at: now)
  }
}
