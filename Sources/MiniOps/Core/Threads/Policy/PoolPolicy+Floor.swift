/// The *floor* of one quality of service: the threads that Dispatch would have for it by now.
///
/// Foundation runs an operation on the threads of its queue's quality, even if it has one of its own.
/// Work from queues of different qualities never waits for each other there, so each has a *part*.
struct Floor {
  fileprivate struct Part {
    /// Its threads that serve no known wait.
    var busy = 0
    /// The threads that it is owed beyond one a core.
    var growth = 0
    var lastDemand: Nanoseconds = 0
    /// The periods since anything finished in which it was full, with a thread blocked and a core free.
    var stalledPeriods = 0
  }

  /// Dispatch looks at its threads once a second. After exactly that long, a body that began on the
  /// last new thread and slept for whole seconds would always be found awake.
  static var period: Nanoseconds { .milliseconds(999) }
  /// Work that waits this long for a core may be what the bodies there are spinning for.
  static var patience: Nanoseconds { .milliseconds(450) }
  /// How long further bodies must have lasted to be taken for spinners too.
  fileprivate static var longPatience: Nanoseconds { .milliseconds(10_000) }
  /// Dispatch's threads exit when they have been idle for this long.
  fileprivate static var idleTime: Nanoseconds { .milliseconds(5_000) }

  private var parts = [Part](repeating: Part(), count: QoS.count)
  /// That of all parts.
  fileprivate private(set) var growth = 0
  /// Since when reviews have found work waiting, and nothing has finished.
  fileprivate var stallBegan: Nanoseconds?
  /// Set when the floor grows, until the queue with the fewest running has had a thread for that.
  var hasNewThread = false

  fileprivate subscript(part: QoS) -> Part {
    @inline(__always) get { parts[part.index] }
    @inline(__always) set {
      growth += newValue.growth - parts[part.index].growth
      parts[part.index] = newValue
    }
  }

  mutating func count(_ thread: BusyThread, by change: Int) {
    if !thread.servesWait { self[thread.queueQoS].busy += change }
  }

  mutating func noteFinish(on thread: BusyThread) {
    (self[thread.queueQoS].stalledPeriods, stallBegan) = (0, nil)
  }

  mutating func noteReview(findingWork isWaiting: Bool, at now: Nanoseconds) {
    stallBegan = isWaiting ? stallBegan ?? now : nil
  }
}

// The first reason to have a thread. Foundation hands its operations to Dispatch, which runs the
// oldest on the threads that it has. So a program that finishes there needs no more than this.
extension PoolPolicy {
  /// The threads that no budget answers for. Its parts share one set of cores.
  func floorSize(in tier: Int) -> Int {
    min(limits.cores, limits.largestFloor) + tiers[tier].floor.growth
  }

  func floorSize(of part: QoS, in tier: Int) -> Int {
    min(limits.cores + tiers[tier].floor[part].growth, limits.largestFloor)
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

  /// The request for a part's oldest work, if Dispatch would be running that work. Threads that have
  /// gone to later work, for whatever reason, take nothing from it.
  func positionOwedByFloor(in tier: Int) -> Int? {
    tiers[tier].requests.positionOfOldestInTurn { isOwedByFloor(tiers[tier].requests[$0]) }
  }

  private func isOwedByFloor(_ request: Request<Job>) -> Bool {
    let (tier, part) = (request.client.qos.index, request.queueQoS)
    // Work that blocked for seconds on Dispatch, and grew its pool, may have taken no time here.
    // If every body then spins, the floor cannot catch up by growing, so it gets one more.
    let size = min(
      floorSize(of: part, in: tier) + (mayBodiesBeSpinning(in: tier) ? 1 : 0), limits.largestFloor)
    guard tiers[tier].floor[part].busy >= size else { return true }
    let arrival = request.arrival
    return busyThreads.values.count { $0.counts(against: part, in: tier) && $0.arrival <= arrival }
      < size
  }

  /// Whether the floor is full, and there is work besides, waiting or on extra threads.
  func exceedsFloor(in tier: Int) -> Bool {
    tiers[tier].threads.busy + min(1, tiers[tier].requests.count) > floorSize(in: tier)
  }

  private func exceedsFloor(of part: QoS, in tier: Int) -> Bool {
    let isWaiting = tiers[tier].requests.queueQualities.contains(part)
    return tiers[tier].floor[part].busy + (isWaiting ? 1 : 0) > floorSize(of: part, in: tier)
  }

  func floorCanGrow(in tier: Int) -> Bool {
    QoSSet.all.contains {
      exceedsFloor(of: $0, in: tier) && floorSize(of: $0, in: tier) < limits.largestFloor
    }
  }

  /// Dispatch's rule, applied once a period.
  mutating func growFloor(of part: QoS, in tier: Int) {
    let (size, isFull) = (floorSize(of: part, in: tier), exceedsFloor(of: part, in: tier))
    let isWaiting = tiers[tier].requests.queueQualities.contains(part)
    // Threads start one a core at a time, so work may wait beside a floor that Dispatch has filled.
    guard size < limits.largestFloor, isFull || isWaiting else { return }
    let runnable = threadsByAge(of: part, in: tier).prefix(size).count(where: \.activity.isRunnable)
    let isOwed = runnable == 0 || isFull && runnable < limits.cores && size < 2 * limits.cores
    guard isOwed || isFull && countStalledPeriod(of: part, in: tier) else { return }
    tiers[tier].floor[part].growth += 1
    tiers[tier].floor.hasNewThread = !tiers[tier].requests.isEmpty
  }

  /// A body that spins stops Dispatch's pool from growing too. But there it may have started only after
  /// the pool had grown. So a stall of blocked work gains a thread after 8, 16 and 32 periods, and so on.
  ///
  /// - Returns: Whether this period gains one.
  private mutating func countStalledPeriod(of part: QoS, in tier: Int) -> Bool {
    let threads = tiers[tier].threads
    guard threads.blocked > 0 && threads.computing < limits.width else { return false }
    tiers[tier].floor[part].stalledPeriods += 1
    let periods = tiers[tier].floor[part].stalledPeriods
    return periods >= 8 && periods.nonzeroBitCount == 1
  }

  /// Gives up the threads that Dispatch would have let go.
  mutating func shrinkFloor(of part: QoS, in tier: Int, at now: Nanoseconds) {
    let known = tiers[tier].floor[part]
    if now - known.lastDemand > Floor.idleTime {
      tiers[tier].floor[part].growth = min(known.growth, max(0, known.busy - limits.cores))
    }
    if tiers[tier].requests.queueQualities.contains(part) || exceedsFloor(of: part, in: tier) {
      tiers[tier].floor[part].lastDemand = now
    }
  }

  /// The first of these are on the floor, and the rest are extra.
  func threadsByAge(of part: QoS, in tier: Int) -> [BusyThread] {
    busyThreads.values.filter { $0.counts(against: part, in: tier) }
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
      $1.client.qos.index == tier && $1.activity == .computing
        && $1.timeOnCore(at: now) >= Floor.patience
    }
    // Bodies that share a CPU quota last that many times as long.
    let sharing = max(1, min(lasting.count, limits.cores) / limits.width)
    let patience = isFirstTime ? Floor.patience * Nanoseconds(sharing) : Floor.longPatience << added
    let long = lasting.filter { $1.timeOnCore(at: now) >= patience }
    guard long.count >= cores else { return }
    for id in long.keys.sorted().prefix(isFirstTime ? cores : long.count - cores + 1) {
      setActivity(of: id, to: .longRunning, at: now)
    }
  }
}

extension BusyThread {
  fileprivate func counts(against part: QoS, in tier: Int) -> Bool {
    client.qos.index == tier && queueQoS == part && !servesWait
  }
}
