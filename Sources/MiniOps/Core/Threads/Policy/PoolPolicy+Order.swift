// The order in which requests are served: round robin, or oldest first while work piles up.
extension PoolPolicy {
  @inline(__always)
  func servesOldestFirst(at now: Nanoseconds) -> Bool { pileUps.isPilingUp(at: now) }

  @inline(__always)
  mutating func enqueue(_ request: consuming Request<Job>, at now: Nanoseconds) {
    let (tier, isOldestFirst) = (request.client.tier, servesOldestFirst(at: now))
    if isOldestFirst { arrivalSupply.refill(after: latestArrival, at: now) }
    if !tiers[tier].requests.isEmpty { haveQueuesCompeted = true }
    tiers[tier].requests.append(request, breakingTiesByQueue: isOldestFirst)
  }

  /// How long a request may keep its thread while others wait.
  func timeSlice(for request: Request<Job>, at now: Nanoseconds) -> Nanoseconds {
    // A turn cannot end inside a body. So a request that has waited for long bodies may take as long
    // itself, or short operations would get a far smaller share of the cores.
    let longestBody =
      servesOldestFirst(at: now) ? 0 : tiers[request.client.tier].longestBody
    return max(
      PoolLimits.shortestTurn, min(longestBody, now - request.time, PoolLimits.longestTurn))
  }

  /// A thread has been found blocked. It may have been so for long, if no work was waiting.
  mutating func noteBodyThatBlocked(of thread: BusyThread, at now: Nanoseconds) {
    let tier = thread.client.tier
    guard !tiers[tier].requests.isEmpty else { return }
    let waited = now - tiers[tier].requests.first.time
    tiers[tier].noteBody(of: min(thread.timeOnCore(at: now), waited))
    countTimeOnCore(min(thread.timeSeenOnCore, waited), of: thread, at: now)
  }

  /// Whether a queue is waiting for threads that it shares with another, or has since the last reading.
  /// A producer whose waits are short could otherwise be missed by review after review.
  var doQueuesCompete: Bool {
    haveQueuesCompeted
      || usedTiers.contains { tier in
        tiers[tier].requests.count > 1
          || !tiers[tier].requests.isEmpty
            && clients[tiers[tier].requests.first.client]?.threads.busy != tiers[tier].threads.busy
      }
  }

  func pileUpsNeedUsage(at now: Nanoseconds) -> Bool {
    now >= pileUps.nextReading && doQueuesCompete
  }

  mutating func reviewPileUps(_ usage: Resources, cost: Nanoseconds, at now: Nanoseconds) {
    guard doQueuesCompete else { return }
    let wasOldestFirst = servesOldestFirst(at: now)
    if pileUps.record(usage, limits: limits.resources, at: now) { arrivalAtGain = latestArrival }
    if !wasOldestFirst && servesOldestFirst(at: now) {
      for tier in usedTiers { tiers[tier].requests.rebuild(breakingTiesByQueue: true) }
      for index in clients.indices { clients.values[index].firstPass = nil }
    }
    let interval = min(max(.milliseconds(16), cost * 100), .milliseconds(100))
    pileUps.nextReading = min(now + interval, pileUps.deadlineForReading)
  }
}
