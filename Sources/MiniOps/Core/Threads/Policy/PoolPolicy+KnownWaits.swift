// The third reason to have a thread. A thread in one of MiniOps' own waits finds the work that it
// needs, and asks for a thread to run just that. Recursive fork and join thus goes depth first, and
// needs about as many threads as it is deep.
extension PoolPolicy {
  /// Long enough for the queues ahead to have had their turns.
  private static var turnPatience: Nanoseconds { .milliseconds(5) }
  /// A wait that needs more operations than this is for a backlog, which must take turns.
  private static var longestFork: Int { 32 }

  /// A thread is about to sleep in a wait. Reviews pass over it, so it says what they would see.
  mutating func beginWait(
    on id: PoolThreadID, arrival: Arrival, isInCompletionBlock: Bool, at now: Nanoseconds
  ) {
    setActivity(of: id, to: .waiting, at: now)
    change(id, at: now) { $0.arrival = max($0.arrival, arrival) }
    if isInCompletionBlock { moveToCompletions(id, at: now) }
  }

  mutating func endWait(on id: PoolThreadID, at now: Nanoseconds) {
    if busyThreads[id]?.activity == .waiting { noteWakes(1, of: id, at: now) }
    setActivity(of: id, to: .computing, at: now)
  }

  /// Whether a wait gets a thread for work of this client: it does if the client is left waiting,
  /// unless its own computing is what fills the cores. `waiter` is about to free its core.
  func waitGetsThread(for id: PoolClient.ID, from waiter: PoolThreadID? = nil, at now: Nanoseconds)
    -> Bool
  {
    guard let client = clients[id], client.requests > 0, !mustWaitForCompletions(id, at: now) else {
      return false
    }
    if lendsCore(waiter, to: id) { return true }
    let tier = id.tier
    // In these cases the tier is about to be served anyway.
    if leavesRequestsToNapper(in: tier, at: now) { return false }
    if leavesRequestsToWakingThreads(in: tier, at: now) && choose(in: tier, at: now) != nil {
      return false
    }
    return hasFreeCore(in: tier)
      || client.threads.computing == 0 && now - client.allowance.lastFinish >= Self.turnPatience
  }

  /// Whether a thread that is about to wait has a core that this client's work can use. It lends that
  /// to the wait's thread, and gets it back. Left free in between, the core would go to new work, and
  /// each piece of that can begin another chain of waits.
  func lendsCore(_ waiter: PoolThreadID?, to id: PoolClient.ID) -> Bool {
    guard let waiter = waiter.flatMap({ busyThreads[$0] }) else { return false }
    return waiter.client.tier == id.tier && waiter.activity.takesCore
  }

  /// The clients near the front of the line for whose work a wait would get a thread.
  func clientsLeftWaiting(at now: Nanoseconds) -> Set<PoolClient.ID> {
    Set(clientsNearFront.filter { waitGetsThread(for: $0, at: now) })
  }

  /// With none, a waiter need not search for what it needs.
  func isAnyClientLeftWaiting(at now: Nanoseconds) -> Bool {
    clientsNearFront.contains { waitGetsThread(for: $0, at: now) }
  }

  private var clientsNearFront: [PoolClient.ID] {
    usedTiers.flatMap { tier in
      positionsWorthTrying(in: tier).map { tiers[tier].requests[$0].client }
    }
  }

  /// A wait's thread has run its `count`th operation. Returns whether it may go on to the next.
  mutating func continueWait(
    on id: PoolThreadID, after count: Int, hasWaitersCore: Bool, at now: Nanoseconds
  ) -> Bool {
    guard let thread = busyThreads[id] else { return false }
    let ownRequests = withClient(thread.client, at: now) { [total = blockedWork.finishes] client in
      client.recordFinishes(in: TurnResult(finishes: 1), of: total, on: thread, at: now)
      return client.requests
    }
    change(id, at: now) { ($0.began, $0.activity) = (now, .computing) }
    let tier = thread.client.tier
    tiers[tier].floor.noteFinish()
    let fitsCores = tiers[tier].threads.computing <= limits.width
    return count < Self.longestFork
      ? fitsCores || hasWaitersCore : fitsCores && tiers[tier].requests.count <= ownRequests
  }
}
