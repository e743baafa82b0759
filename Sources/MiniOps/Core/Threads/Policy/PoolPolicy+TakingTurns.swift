/// Says when queues may take turns at the threads, and when the oldest work must go first.
///
/// On Foundation it always does, and programs come to rely on that. It keeps a producer close to its
/// consumer, and finishes one job before the next opens its files. Taking turns would let those pile up.
/// So it is suspended whenever the process grows much while queues compete.
struct TurnTaking {
  private static var memory: Int { 64_000_000 }

  /// What the process held when the queues began to compete.
  private var base = Resources()
  private var lastReading: Nanoseconds?
  fileprivate var nextReading = Nanoseconds.min
  /// The growth that suspends it, as a share of what is allowed at first.
  private var highWater = (memory: 1.0, descriptors: 1.0)
  /// It is resumed in case the growth had another cause, and suspended for longer each time.
  private var pause = Nanoseconds.milliseconds(60)
  private var suspendedUntil = Nanoseconds.min

  init(base: Resources = Resources(), lastReading: Nanoseconds? = nil) {
    (self.base, self.lastReading) = (base, lastReading)
  }

  func isSuspended(at now: Nanoseconds) -> Bool { now < suspendedUntil }

  /// Takes in what the process holds while queues compete.
  mutating func record(_ usage: Resources, limits: Resources, at now: Nanoseconds) {
    if lastReading.map({ now - $0 > .milliseconds(1_000) }) != false {
      self = TurnTaking(base: usage)
    }
    lastReading = now
    let descriptors = max(1, (limits.descriptors - base.descriptors) / 4)
    // Memory that has been given back was no pile. Descriptors can run out before the next reading,
    // so they get no second chance.
    if usage.memory - base.memory < Self.memory / 4 && highWater.descriptors == 1 {
      self = TurnTaking(base: base, lastReading: now)
    }
    func passes(_ mark: inout Double, growth: Int, allowed: Int) -> Bool {
      let share = Double(growth) / Double(allowed)
      guard share > mark else { return false }
      mark = share + 0.25
      return true
    }
    let hasGrown = [
      passes(&highWater.memory, growth: usage.memory - base.memory, allowed: Self.memory),
      passes(
        &highWater.descriptors, growth: usage.descriptors - base.descriptors, allowed: descriptors),
    ]
    guard hasGrown.contains(true) else { return }
    if !isSuspended(at: now) { pause *= 8 }
    suspendedUntil = now + pause
  }
}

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
