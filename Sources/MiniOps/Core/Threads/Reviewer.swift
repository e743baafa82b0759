#if os(Linux)
  /// Finds out for the policy what the pool's threads do, and what the process holds.
  struct Reviewer<Job: PoolJob> {
    private struct Subject {
      let thread: PoolThread<Job>
      let probe: ThreadProbe
      let jobCount: Int
      let inquiry: Inquiry
    }

    private var meter = UsageMeter()
    private var convoys = ConvoyDetector()
    /// The threads that count against the process's limit and are not the pool's, when last counted.
    private var programThreads = 0

    mutating func review(_ pool: ThreadPool<Job>) {
      let began = Platform.processorTimeOfThread
      let (subjects, needsUsage, poolThreads) = pool.lock.withLock {
        (Self.subjects(in: pool), pool.policy.needsUsage(at: .now), pool.threads.count)
      }
      let observations = observe(subjects)
      var usage: Resources?
      if needsUsage || observations.contains(where: { $0.activity == .blocked }) {
        var reading = meter.read()
        let children = subjects.map(\.thread.observer.children)
        reading.memory += children.reduce(0) { $0 + $1.memory }
        reading.threads += max(children.reduce(0) { $0 + $1.threadCount }, meter.threadsOfOthers)
        (usage, programThreads) = (reading, max(0, reading.threads - poolThreads))
      }
      let limits = Platform.poolLimits(programThreads: programThreads, quota: meter.readQuota())
      let cost = Platform.processorTimeOfThread - began

      let waiters = pool.update { now in
        pool.policy.limits = limits
        // What was seen of a thread says nothing of the job that it has begun since.
        let current = zip(subjects, observations).filter { $0.0.thread.jobCount == $0.0.jobCount }
        pool.policy.review(current.map(\.1), usage: usage, cost: cost, at: now)
        return pool.callWaiters(at: now)
      }
      for waiter in waiters { waiter.interrupt() }
    }

    /// The caller holds the pool's lock.
    private static func subjects(in pool: ThreadPool<Job>) -> [Subject] {
      pool.policy.threadsToObserve(at: .now).compactMap { inquiry in
        // A thread that has not woken for its job yet is asleep, but not blocked.
        guard let thread = pool.threads[inquiry.id], thread.job == nil, let probe = thread.probe
        else {
          return nil
        }
        return Subject(thread: thread, probe: probe, jobCount: thread.jobCount, inquiry: inquiry)
      }
    }

    private mutating func observe(_ subjects: [Subject]) -> [Observation] {
      let (wall, process) = (Nanoseconds.now, ThreadProbe.processorTimeOfProcess)
      var areBlocked = subjects.map {
        $0.thread.observer.isBlocked(
          $0.probe, wasBlocked: $0.inquiry.wasBlocked, wall: wall, process: process)
      }

      // A second look tells blocking from a brush with the allocator's lock.
      let newlyBlocked = subjects.indices.filter {
        areBlocked[$0] && !subjects[$0].inquiry.wasBlocked
      }
      if !newlyBlocked.isEmpty { Pause.nap(for: .microseconds(100)) }
      for index in newlyBlocked { areBlocked[index] = subjects[index].probe.isAsleep != false }

      convoys.beginReview(at: wall)
      for (subject, isBlocked) in zip(subjects, areBlocked) {
        subject.thread.observer.updateSleep(
          of: subject.probe, blockedIn: isBlocked ? subject.inquiry.suspect : nil, in: &convoys,
          at: wall)
      }

      let mayHaveChildren = areBlocked.contains(true) && ChildProcesses.exist
      return zip(subjects, areBlocked).map { subject, isBlocked in
        subject.thread.observer.updateChildren(of: subject.probe, mayExist: mayHaveChildren)
        let asleep: BusyThread.Activity =
          subject.thread.observer.children.areComputing ? .awaitingChild : .blocked
        let wakes = subject.thread.observer.countWakes(
          of: subject.probe, in: subject.inquiry.countsWakes ? subject.jobCount : nil,
          isBlocked: isBlocked)
        return Observation(
          thread: subject.thread.id, activity: isBlocked ? asleep : .computing,
          isInCompletionBlock: subject.probe.status.claimIfInCompletion(),
          isInConvoy: convoys.isInConvoy(subject.thread.observer.sleep), wakes: wakes,
          arrival: subject.probe.status.arrival, qos: subject.probe.status.qos)
      }
    }
  }

  /// What the reviews remember of one thread.
  struct ThreadObserver {
    private var detector: BlockingDetector?
    private var processorTime: Nanoseconds = 0
    /// Whether it may have started a process since its children were last looked for.
    private var hasRun = true
    private(set) var children = ChildProcesses()
    private(set) var sleep: ConvoyDetector.Sleep?
    /// The last count of its runs. Counting begins when a review finds it blocked.
    private var counted: (runs: Int, job: Int, processorTime: Nanoseconds)?

    fileprivate mutating func isBlocked(
      _ probe: ThreadProbe, wasBlocked: Bool, wall: Nanoseconds, process: Nanoseconds
    ) -> Bool {
      let now = BlockingDetector.Reading(wall: wall, thread: probe.processorTime, process: process)
      if now.thread != processorTime { (processorTime, hasRun) = (now.thread, true) }
      if detector == nil { detector = BlockingDetector(startingAt: now) }
      return detector?.isBlocked(at: now, wasBlocked: wasBlocked) { probe.isAsleep } == true
    }

    fileprivate mutating func updateSleep(
      of probe: ThreadProbe, blockedIn client: PoolClient.ID?, in convoys: inout ConvoyDetector,
      at now: Nanoseconds
    ) {
      convoys.update(&sleep, processorTime: processorTime, blockedIn: client, at: now) {
        probe.sleep
      }
    }

    /// The wakes since the last count. The `job` is nil if they are of no interest.
    fileprivate mutating func countWakes(of probe: ThreadProbe, in job: Int?, isBlocked: Bool)
      -> Int
    {
      if counted?.job != job { counted = nil }
      guard let job, isBlocked || counted != nil, processorTime != counted?.processorTime,
        let runs = probe.runCount
      else { return 0 }
      defer { counted = (runs, job, processorTime) }
      return runs - (counted?.runs ?? runs)
    }

    fileprivate mutating func updateChildren(of probe: ThreadProbe, mayExist: Bool) {
      guard hasRun || children.count > 0 else { return }
      children = mayExist ? probe.children : ChildProcesses()
      if mayExist { hasRun = false }
    }
  }
#endif
