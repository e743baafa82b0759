// The order of requests: in turn, out of turn for blocked work, or oldest first.
extension PoolPolicy {
  /// Puts a request at the back of its line, or else by the age of its work.
  @inline(__always)
  mutating func enqueue(_ request: Request<Job>, at now: Nanoseconds) {
    let tier = request.client.qos.index
    var position = tiers[tier].requests.count
    if turnTaking.isSuspended(at: now) {
      arrivalSupply.refill(after: latestArrival, at: now)
      position = tiers[tier].requests.positionByArrival(of: request)
    }
    tiers[tier].requests.insert(request, at: position)
  }

  /// A request that need not wait for its turn. Those are new, so the search keeps to the back of the line.
  func positionOfPasser(
    in tier: Int, isAnyInTurn: Bool, at now: Nanoseconds, where isEligible: (PoolClient.ID) -> Bool
  ) -> Int? {
    let (count, isOldestFirst) = (tiers[tier].requests.count, turnTaking.isSuspended(at: now))
    // In a line that moves quickly there is nothing to gain.
    guard isOldestFirst || tiers[tier].threads.blocked > 0 && isLineSlow(in: tier, at: now) else {
      return nil
    }
    return (0..<count).suffix(64).first { position in
      let request = tiers[tier].requests[position]
      // A queue that was idle has piled nothing up, but a long line of those is itself a pile.
      let mayPass =
        request.isFromNewcomer
        ? isOldestFirst && (!isAnyInTurn || count < 16)
        : mayPassAsBlocked(request.client, isOldestFirst: isOldestFirst)
      return mayPass && isEligible(request.client)
    }
  }

  private func isLineSlow(in tier: Int, at now: Nanoseconds) -> Bool {
    now - tiers[tier].requests[0].time > .milliseconds(4)
  }

  /// A queue whose threads are all blocked would otherwise go wide by one thread each time round. While
  /// the oldest work goes first, it needs a budget of its own.
  private func mayPassAsBlocked(_ id: PoolClient.ID, isOldestFirst: Bool) -> Bool {
    guard let client = clients[id], client.threads.blocked >= max(1, client.threads.all) else {
      return false
    }
    return !isOldestFirst || hasOwnBudget(client)
  }

  /// How long a request may keep its thread while others wait.
  func timeSlice(for request: Request<Job>, at now: Nanoseconds) -> Nanoseconds {
    // A turn cannot end inside a body. So a request that has waited for long bodies may take as long
    // itself, or short operations would get a far smaller share of the cores.
    let longestBody =
      turnTaking.isSuspended(at: now) ? 0 : tiers[request.client.qos.index].longestBody
    return max(.milliseconds(1), min(longestBody, now - request.time, PoolLimits.longestTurn))
  }

  /// Whether a queue is waiting for threads that it shares with another.
  var doQueuesCompete: Bool {
    tiers.contains { tier in
      tier.requests.count > 1
        || !tier.requests.isEmpty
          && clients[tier.requests[0].client]?.threads.busy != tier.threads.busy
    }
  }

  func turnTakingNeedsUsage(at now: Nanoseconds) -> Bool {
    now >= turnTaking.nextReading && doQueuesCompete
  }

  mutating func reviewTurnTaking(_ usage: Resources, cost: Nanoseconds, at now: Nanoseconds) {
    guard doQueuesCompete else { return }
    let wasSuspended = turnTaking.isSuspended(at: now)
    turnTaking.record(usage, limits: limits.resources, at: now)
    turnTaking.nextReading = now + min(max(.milliseconds(16), cost * 100), .milliseconds(100))
    guard !wasSuspended && turnTaking.isSuspended(at: now) else { return }
    for tier in tiers.indices { tiers[tier].requests.sortByArrival() }
  }
}
