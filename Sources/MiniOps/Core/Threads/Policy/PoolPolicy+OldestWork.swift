// Foundation gives the oldest work all the cores. If queues only took turns, later ones could slow it
// without bound, by their number or by the length of their bodies. So after later work has had a core,
// the oldest goes first for as long, which leaves it about half of them.
extension PoolPolicy {
  /// A thread has kept a core for this `time` over so many `bodies`, and has then returned or blocked.
  @inline(__always)
  mutating func chargeForOvertaking(
    _ thread: BusyThread, time: Nanoseconds, bodies: Int, at now: Nanoseconds
  ) {
    let tier = thread.client.qos.index
    // Finding the oldest may take a search, which a shorter turn is not worth.
    guard time >= PoolLimits.shortestTurn, !tiers[tier].requests.isEmpty, !thread.servesWait,
      thread.client != .completions
    else { return }
    let oldest = tiers[tier].requests.positionOfOldest()
    guard tiers[tier].requests[oldest].arrival < thread.arrival else { return }
    // A body that ran for hours must not hold others back for as long.
    let time = min(time, .milliseconds(60_000))
    let end = max(tiers[tier].oldestGoesFirstUntil, now)
    tiers[tier].oldestGoesFirstUntil = min(
      end + time / Nanoseconds(limits.width), max(end, now + time))
    // That is time for each in line to run such a body, and for the oldest to match them all.
    let round = 2 * time / Nanoseconds(max(1, bodies)) * Nanoseconds(tiers[tier].requests.count + 1)
    clients[thread.client]?.yieldsUntil = now + round
  }

  /// The request for the oldest work, if that is owed time and can use it.
  @inline(__always)
  mutating func favoredOldest(in context: ChoiceContext) -> (position: Int, client: PoolClient.ID)?
  {
    let (tier, now) = (context.tier, context.now)
    guard now < tiers[tier].oldestGoesFirstUntil, !turnTaking.isSuspended(at: now) else {
      return nil
    }
    let position = tiers[tier].requests.positionOfOldest()
    let id = tiers[tier].requests[position].client
    // No core may be kept idle for it.
    let couldUseCore =
      hasFreeCore(in: tier) ? getsExtraThread(id, in: context) : clients[id]?.couldUseThread == true
    return couldUseCore ? (position, id) : nil
  }

  /// Whether a client must leave the cores to the oldest work. One whose bodies are short hardly ever
  /// must, so it is still delayed only by milliseconds.
  @inline(__always)
  func yieldsToOldest(_ id: PoolClient.ID, in context: ChoiceContext) -> Bool {
    guard let oldest = context.favoredOldest?.client, oldest != id, id != .completions,
      let client = clients[id]
    else { return false }
    if let time = client.yieldsUntil { return context.now < time }
    // Its bodies may be of any length, and a crowd of such queues would take every other turn.
    return tiers[context.tier].requests.isLong && !client.allowance.hasFinishedSinceIdle
      && client.threads.blocked == 0
  }
}
