/// The balance of time on the cores between one tier's oldest work and all that is later.
struct OldestShare {
  /// What the oldest work is owed. Below zero, it has had more than the rest.
  fileprivate var owed: Nanoseconds = 0
  /// Until when a crowd of new queues gives way to the oldest work. It has a deadline of its own, since
  /// `owed` falls slowly if that work also blocks.
  fileprivate var crowdYieldsUntil = Nanoseconds.min
  /// When the oldest work arrived.
  private var arrival: Arrival = 0
  private var timeOfShortTurns: Nanoseconds = 0

  /// Short turns are sampled, or they would tip the balance at every turn. One in each millisecond of
  /// them stands for all of it, and for the others this is nil.
  @inline(__always)
  fileprivate mutating func sample(_ time: Nanoseconds) -> Nanoseconds? {
    guard time < PoolLimits.shortestTurn else { return time }
    timeOfShortTurns += time
    guard timeOfShortTurns >= PoolLimits.shortestTurn else { return nil }
    timeOfShortTurns -= PoolLimits.shortestTurn
    return PoolLimits.shortestTurn
  }

  /// Counts the `time` of some `work`, while the `oldest` waits. It takes the balance no further from zero
  /// than if every core had run such a turn.
  fileprivate mutating func count(
    _ time: Nanoseconds, of work: Arrival, oldest: Arrival, cores: Int
  ) {
    // Work that has become the oldest does not answer for what earlier work had.
    if oldest != arrival { (arrival, owed) = (oldest, max(0, owed)) }
    let most = work < oldest ? 0 : time * Nanoseconds(cores)
    owed = work > oldest ? min(owed + time, max(owed, most)) : max(owed - time, min(owed, -most))
  }
}

// Foundation gives the oldest work all the cores. If queues only took turns, later ones could slow it
// without bound, by their number or by the length of their bodies. So the oldest goes first while later
// work has had more time than it, which leaves it about half of the cores.
extension PoolPolicy {
  /// A thread has kept a core for this `time`, and has then returned or blocked.
  @inline(__always)
  mutating func countTimeOnCore(_ time: Nanoseconds, of thread: BusyThread, at now: Nanoseconds) {
    let tier = thread.client.tier
    guard !tiers[tier].requests.isEmpty, !thread.servesWait, thread.client != .completions,
      // A body that ran for hours must not hold others back for as long.
      let counted = tiers[tier].oldestShare.sample(min(time, .milliseconds(60_000)))
    else { return }
    let oldest = tiers[tier].requests[tiers[tier].requests.positionOfOldest].arrival
    tiers[tier].oldestShare.count(counted, of: thread.arrival, oldest: oldest, cores: limits.width)
    guard thread.arrival > oldest && time >= PoolLimits.shortestTurn else { return }
    // Together, all in line then get at most a third of a core, which leaves time to pay what is owed.
    let yieldTime = 3 * counted * Nanoseconds(tiers[tier].requests.count + 1)
    clients[thread.client]?.yieldsUntil = now + yieldTime
    let crowdsTime = tiers[tier].oldestShare.crowdYieldsUntil
    tiers[tier].oldestShare.crowdYieldsUntil = max(crowdsTime, now + counted)
  }

  /// The request for the oldest work, if that can use a core and is due one: while it is owed time, and
  /// rather than a new queue that has more cores already.
  @inline(__always)
  func favoredOldest(in context: ChoiceContext) -> (position: Int, client: PoolClient.ID)? {
    let (tier, now) = (context.tier, context.now)
    let isOwed = tiers[tier].oldestShare.owed > 0
    let rivalCores = clients[tiers[tier].requests.first.client]?.coresWhileNew(at: now) ?? 0
    guard isOwed || rivalCores > 0, !servesOldestFirst(at: now) else { return nil }
    let position = tiers[tier].requests.positionOfOldest
    let id = tiers[tier].requests[position].client
    guard isOwed || rivalCores > clients[id]?.threads.computing ?? 0 else { return nil }
    // No core may be kept idle for it.
    let couldUseCore =
      hasFreeCore(in: tier) ? getsExtraThread(id, in: context) : clients[id]?.couldUseThread == true
    return couldUseCore ? (position, id) : nil
  }

  /// Whether a client must leave the cores to the oldest work. One whose turns are short never does so
  /// for long.
  @inline(__always)
  func yieldsToOldest(_ id: PoolClient.ID, in context: ChoiceContext) -> Bool {
    guard let oldest = context.favoredOldest?.client, oldest != id, id != .completions,
      let client = clients[id]
    else { return false }
    if client.coresWhileNew(at: context.now) > clients[oldest]?.threads.computing ?? 0 {
      return true
    }
    guard tiers[context.tier].oldestShare.owed > 0 else { return false }
    if let time = client.yieldsUntil { return context.now < time }
    // Its bodies may be of any length, and a crowd of such queues would take every other turn.
    return tiers[context.tier].requests.isLong && !client.allowance.hasFinishedSinceIdle
      && client.threads.blocked == 0
      && context.now < tiers[context.tier].oldestShare.crowdYieldsUntil
  }
}

extension PoolClient {
  /// A body's time shows only once it has ended, so a new queue is judged by the cores that it has. That
  /// is over after a while, or one long body would hold up the rest of its queue.
  @inline(__always)
  fileprivate func coresWhileNew(at now: Nanoseconds) -> Int {
    let isNew = !allowance.hasFinishedSinceIdle && now - allowance.lastFinish < Floor.patience
    return isNew ? threads.computing : 0
  }
}
