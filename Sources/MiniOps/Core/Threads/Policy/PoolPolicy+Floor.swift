/// The *floor* of one tier: the threads that Dispatch would have for it by now.
struct Floor {
  /// Dispatch looks at its threads once a second. After exactly that long, a body that began on the
  /// last new thread and slept for whole seconds would always be found awake.
  static var period: Nanoseconds { .milliseconds(999) }
  /// Work that waits this long for a core may be what the bodies there are spinning for.
  static var patience: Nanoseconds { .milliseconds(450) }
  /// How long further bodies must have lasted to be taken for spinners too.
  fileprivate static var longPatience: Nanoseconds { .milliseconds(10_000) }
  /// Dispatch's threads exit when they have been idle for this long.
  fileprivate static var idleTime: Nanoseconds { .milliseconds(5_000) }

  /// The threads beyond one a core.
  fileprivate var growth = 0
  fileprivate var lastDemand: Nanoseconds = 0
  /// The periods since anything finished in which it was full, with a thread blocked and a core free.
  fileprivate var stalledPeriods = 0
  /// Since when reviews have found work waiting, and nothing has finished.
  fileprivate var stallBegan: Nanoseconds?
  /// Set when the floor grows, until the queue with the fewest running has had a thread for that.
  var hasNewThread = false

  mutating func noteFinish() { (stalledPeriods, stallBegan) = (0, nil) }

  mutating func noteReview(findingWork isWaiting: Bool, at now: Nanoseconds) {
    stallBegan = isWaiting ? stallBegan ?? now : nil
  }
}

// The first reason to have a thread. Foundation hands its operations to Dispatch, which runs the
// oldest on the threads that it has. So a program that finishes there needs no more than this.
extension PoolPolicy {
  func floorSize(in tier: Int) -> Int {
    min(limits.cores + tiers[tier].floor.growth, limits.largestFloor)
  }

  /// Whether a turn would add no extra thread. One that is on trial stays extra, since in the place of a
  /// thread that had left it would seem to cost nothing.
  func floorHasRoom(in tier: Int) -> Bool {
    tiers[tier].threads.busy - tiers[tier].threads.onTrial < floorSize(in: tier)
  }

  /// Whether another of its threads could get anywhere. Like Dispatch, it knows of no child process.
  /// Nor does it count the threads of waits, since waits in a loop would keep the cores for ever.
  ///
  /// Dispatch waits for no core at all, so after a stall the floor does not either.
  func floorHasCore(in tier: Int, at now: Nanoseconds) -> Bool {
    tiers[tier].threads.busyComputing < limits.width || mayBodiesBeSpinning(in: tier)
      || now - (tiers[tier].floor.stallBegan ?? now) >= Floor.patience
  }

  /// The request for the oldest work, if Dispatch would be running that work. Threads that have
  /// gone to later work, for whatever reason, take nothing from it.
  func positionOwedByFloor(in tier: Int) -> Int? {
    let position = tiers[tier].requests.positionOfOldest
    // Work that blocked for seconds on Dispatch, and grew its pool, may have taken no time here.
    // If every body then spins, the floor cannot catch up by growing, so it gets one more.
    let size = min(
      floorSize(in: tier) + (mayBodiesBeSpinning(in: tier) ? 1 : 0), limits.largestFloor)
    if tiers[tier].threads.busy < size { return position }
    let arrival = tiers[tier].requests[position].arrival
    let ahead = busyThreads.values.count {
      $0.client.tier == tier && !$0.servesWait && $0.arrival <= arrival
    }
    return ahead < size ? position : nil
  }

  /// Whether the floor is full, and there is work besides, waiting or on extra threads.
  func exceedsFloor(in tier: Int) -> Bool {
    tiers[tier].threads.busy + min(1, tiers[tier].requests.count) > floorSize(in: tier)
  }

  func floorCanGrow(in tier: Int) -> Bool {
    exceedsFloor(in: tier) && floorSize(in: tier) < limits.largestFloor
  }

  /// Dispatch's rule, applied once a period.
  mutating func growFloor(in tier: Int) {
    let (size, isFull) = (floorSize(in: tier), exceedsFloor(in: tier))
    // Threads start one a core at a time, so work may wait beside a floor that Dispatch has filled.
    guard size < limits.largestFloor, isFull || !tiers[tier].requests.isEmpty else { return }
    let runnable = threadsByAge(in: tier).prefix(size).count(where: \.activity.isRunnable)
    let isOwed = runnable == 0 || isFull && runnable < limits.cores && size < 2 * limits.cores
    guard isOwed || isFull && countStalledPeriod(in: tier) else { return }
    tiers[tier].floor.growth += 1
    tiers[tier].floor.hasNewThread = !tiers[tier].requests.isEmpty
  }

  /// A body that spins stops Dispatch's pool from growing too. But there it may have started only after
  /// the pool had grown. So a stall of blocked work gains a thread after 8, 16 and 32 periods, and so on.
  ///
  /// - Returns: Whether this period gains one.
  private mutating func countStalledPeriod(in tier: Int) -> Bool {
    let threads = tiers[tier].threads
    guard threads.blocked > 0 && threads.computing < limits.width else { return false }
    tiers[tier].floor.stalledPeriods += 1
    let periods = tiers[tier].floor.stalledPeriods
    return periods >= 8 && periods.nonzeroBitCount == 1
  }

  /// Gives up the threads that Dispatch would have let go.
  mutating func shrinkFloor(in tier: Int, at now: Nanoseconds) {
    if now - tiers[tier].floor.lastDemand > Floor.idleTime {
      let inUse = max(0, tiers[tier].threads.busy - limits.cores)
      tiers[tier].floor.growth = min(tiers[tier].floor.growth, inUse)
    }
    if !tiers[tier].requests.isEmpty || exceedsFloor(in: tier) {
      tiers[tier].floor.lastDemand = now
    }
  }

  /// The first of these are on the floor, and the rest are extra.
  func threadsByAge(in tier: Int) -> [BusyThread] {
    busyThreads.values.filter { $0.client.tier == tier && !$0.servesWait }
      .sorted { ($0.arrival, $0.began) < ($1.arrival, $1.began) }
  }

  // MARK: Bodies that spin

  /// Whether so many bodies may be spinning that the floor should fill without regard to the cores.
  func mayBodiesBeSpinning(in tier: Int) -> Bool { tiers[tier].threads.longRunning >= limits.width }

  /// If every core has been in one body for long, those stop counting, which allows two a core.
  ///
  /// Dispatch may have more, from an earlier stall that took no time here. So further bodies stop
  /// counting too, to free one core at a time and ever more slowly, since they may only be long.
  mutating func discountSpinners(in tier: Int, at now: Nanoseconds) {
    let (threads, isFirstTime) = (tiers[tier].threads, !mayBodiesBeSpinning(in: tier))
    let cores = isFirstTime ? limits.width - threads.longRunning : limits.width
    guard threads.computing >= cores else { return }
    let usual = max(2 * limits.width, floorSize(in: tier) + 1)
    let added = min(max(threads.longRunning + threads.computing - usual, 0), 20)
    let lasting = busyThreads.filter {
      $1.client.tier == tier && $1.activity == .computing
        && $1.timeOnCore(at: now) >= Floor.patience
    }
    // Bodies that share the cores last that many times as long, be it under a CPU quota or with
    // their quality's work from other queues.
    let sharers = min(lasting.count, limits.cores) + computing(beside: tier)
    let sharing = max(1, sharers / limits.width)
    let firstPatience = min(Floor.patience * Nanoseconds(sharing), Floor.longPatience)
    let patience = isFirstTime ? firstPatience : Floor.longPatience << added
    let long = lasting.filter { $1.timeOnCore(at: now) >= patience }
    guard long.count >= cores else { return }
    for id in long.keys.sorted().prefix(isFirstTime ? cores : long.count - cores + 1) {
      setActivity(of: id, to: .longRunning, at: now)
    }
  }
}
