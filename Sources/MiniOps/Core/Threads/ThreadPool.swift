#if os(Linux)
  import Synchronization

  /// The threads that all queues share. It carries out the decisions of a ``PoolPolicy``.
  ///
  /// Dispatch's global queues would not do on Linux. They add one thread a second when theirs
  /// block, so blocked operations there would hold up each other and the whole program.
  ///
  /// Sendable because `lock` guards every variable.
  final class ThreadPool<Job: PoolJob>: @unchecked Sendable {
    let lock = Lock()
    @exclusivity(unchecked) var policy = PoolPolicy<Job>(limits: Platform.poolLimits())
    @exclusivity(unchecked) var threads: [PoolThreadID: PoolThread<Job>] = [:]
    @exclusivity(unchecked) var monitor = MonitorTasks<Job>()
    @exclusivity(unchecked) var borrowing = Borrowing<Job.RawRequest>()
    /// The known waits whose threads are asleep.
    @exclusivity(unchecked) var waits: [ObjectIdentifier: PoolWait] = [:]
    @exclusivity(unchecked) var searchAllowance = SearchAllowance()

    private let gap = CacheLineGap()
    /// What workers need to know at every step, to be read without the lock.
    private let signals = Atomic<UInt64>(0)
    /// A copy of the policy's.
    let completionsBeforeAsking = Atomic<Int>(0)
    /// A copy of the time at which `borrowing` resumes.
    let borrowingResumesAt = Synchronization.Atomic<Nanoseconds>(.min)
    /// That of the thread which started the monitor, and so of every new thread.
    let inheritedHandicap = Synchronization.Atomic<Int>(.min)
    /// The process that the monitor runs in, or 0 until it has been started.
    let processOfMonitor = Synchronization.Atomic<Int32>(0)
    private let otherGap = CacheLineGap()
    /// The completion blocks that workers are running.
    let runningCompletions = QoSCounter()
    /// The workers in work that overtook, of those that began it while the pool was crowded.
    let runningOvertakers = QoSCounter()
    /// About when an operation last finished on a global queue that could lend a thread.
    let timeOfCallback = Synchronization.Atomic<Nanoseconds>(.min)

    @inline(__always)
    var currentSignals: AllPoolSignals { AllPoolSignals(bits: signals.load(ordering: .relaxed)) }

    /// Tells the waits that are due to look again which clients are left waiting, and returns their
    /// latches. The caller holds `lock`.
    func callWaiters(at now: Nanoseconds) -> [Latch] {
      let due = waits.values.filter { $0.service.needsLooks && $0.nextLook <= now }
      let clients = due.isEmpty ? [] : policy.clientsLeftWaiting(at: now)
      guard !clients.isEmpty else { return [] }
      for wait in due { wait.clientsLeftWaiting = clients }
      return due.compactMap(\.latch)
    }

    /// Reports an event to the policy, and then wakes the threads that it calls for.
    func update<Result>(_ event: (_ now: Nanoseconds) -> Result) -> Result {
      lock.lock()
      let now = Nanoseconds.now
      policy.latestArrival = .latest
      let result = event(now)
      var sleepers = Sleepers<Job>()
      while let grant = policy.nextGrant(at: now) { assign(grant, waking: &sleepers) }
      // Other threads read these often, so they are written only when they change.
      policy.latestArrival.publish(least: policy.arrivalSupply.least(at: now))
      let latest = policy.signals(at: now)
      if currentSignals != latest { signals.store(latest.bits, ordering: .relaxed) }
      let completions = policy.completionsBeforeAsking(at: now)
      if completionsBeforeAsking.load(ordering: .relaxed) != completions {
        completionsBeforeAsking.store(completions, ordering: .relaxed)
      }
      let call = monitor.call(reviewDue: policy.review.due)
      lock.unlock()

      sleepers.wake()
      if let call { callMonitor(call) }
      return result
    }

    private func assign(
      _ grant: consuming PoolPolicy<Job>.Grant, waking sleepers: inout Sleepers<Job>
    ) {
      grant.job.wait?.service = .underWay
      switch grant.source {
      case .awake, .asleep:
        guard let thread = threads[grant.thread] else { return }
        if grant.source == .asleep {
          policy.waking.add(thread.id, for: grant.tier, from: grant.home)
        }
        (thread.job, thread.timeSlice) = (grant.job, grant.timeSlice)
        thread.jobCount &+= 1
        sleepers.append(thread)
      case .new(let replaced):
        let thread = PoolThread<Job>(id: grant.thread, qos: grant.home.qos)
        (thread.job, thread.timeSlice) = (grant.job, grant.timeSlice)
        threads[thread.id] = thread
        monitor.threadsToStart.append(thread)
        if let replaced, let old = threads.removeValue(forKey: replaced) { sleepers.append(old) }
      }
    }
  }

  /// The threads to wake after unlocking. A lone one, the usual case, needs no allocation.
  private struct Sleepers<Job: PoolJob> {
    private var first: PoolThread<Job>?
    private var others: [PoolThread<Job>] = []

    mutating func append(_ thread: consuming PoolThread<Job>) {
      if first == nil { first = thread } else { others.append(thread) }
    }

    func wake() {
      first?.wake()
      for thread in others { thread.wake() }
    }
  }
#endif
