/// The threads that have been woken for a job, and have yet to begin it.
///
/// Each tier has cores of its own. So work that is dealt to many tiers would wake a thread for almost every
/// operation, and more than the machine could run. Instead, a tier's requests wait for the threads that
/// others are waking. Those may well serve them too, and otherwise wake more as they begin.
struct WakingThreads {
  private var threads: [(id: PoolThreadID, tier: Int, home: Home)] = []
  /// Whether a request has had to wait for them since the last release.
  var isAnyAwaited = false
  /// When the requests that had waited were last let go.
  private var lastRelease = Nanoseconds.min

  var isEmpty: Bool { threads.isEmpty }

  mutating func add(_ id: PoolThreadID, for tier: Int, from home: Home) {
    threads.append((id, tier, home))
  }

  /// A thread has begun a job. Returns whether it must go on to ``releaseRequests(at:)``.
  mutating func remove(_ id: PoolThreadID) -> Bool {
    guard let position = threads.firstIndex(where: { $0.id == id }) else { return false }
    threads.remove(at: position)
    return isAnyAwaited
  }

  mutating func releaseRequests(at now: Nanoseconds) { (lastRelease, isAnyAwaited) = (now, false) }

  /// How many a request that was made at this `time` has to wait for.
  ///
  /// It waits for other homes only once, or a busy one could keep it waiting. And it does not wait for
  /// the background's, whose threads may get no core for a long time.
  fileprivate func count(aheadOf tier: Int, in home: Home, since time: Nanoseconds) -> Int {
    threads.count {
      $0.tier != tier
        && ($0.home.index == home.index || time > lastRelease && $0.home.qos != .background)
    }
  }
}

extension PoolPolicy {
  /// Whether a tier's requests wait for the threads that are waking. A thread that is awake may serve them.
  @inline(__always)
  func leavesRequestsToWakingThreads(in tier: Int, at now: Nanoseconds) -> Bool {
    guard !waking.isEmpty && !tiers[tier].requests.isEmpty else { return false }
    let (home, time) = (tiers[tier].requests.first.home, tiers[tier].requests.first.time)
    // Those that are at work, and the one that adds, may need the other half of the cores.
    return waking.count(aheadOf: tier, in: home, since: time) >= max(1, limits.width / 2)
      && !homes[home.index].isAnyAwake(at: now)
  }
}
