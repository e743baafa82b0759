#if os(Linux)
  import Synchronization

  enum MonitorCall {
    case start
    case wake(MonotonicSemaphore)
  }

  /// What the pool's monitor thread has to do. The pool's lock guards it.
  struct MonitorTasks<Job: PoolJob> {
    var threadsToStart: [PoolThread<Job>] = []
    fileprivate(set) var wakeUp = MonotonicSemaphore()
    fileprivate var isRunning = false
    /// The threads that are waiting to take the monitor's place, each for its signal.
    fileprivate var successors: [MonotonicSemaphore] = []
    /// Events to report later, under the lock, by the time that they are due.
    private var delayed = IndexedHeap<Nanoseconds, (Nanoseconds) -> Void>()
    /// When the monitor will wake by itself. It is 0 while it is awake.
    fileprivate var alarm: Nanoseconds = 0

    mutating func schedule(at due: Nanoseconds, _ event: @escaping (_ now: Nanoseconds) -> Void) {
      delayed.insert(event, at: due) { _, _ in }
    }

    fileprivate mutating func takeEvent(dueBy now: Nanoseconds) -> ((Nanoseconds) -> Void)? {
      guard delayed.lowestKey ?? .max <= now else { return nil }
      defer { delayed.remove(at: 0) { _, _ in } }
      return delayed[0]
    }

    /// What the caller must do after unlocking, so that the monitor is in time for its tasks.
    mutating func call(reviewDue: Nanoseconds?) -> MonitorCall? {
      let due = nextDue(reviewDue: reviewDue)
      guard due < (isRunning ? alarm : .max) else { return nil }
      defer { (isRunning, alarm) = (true, 0) }
      return isRunning ? .wake(wakeUp) : .start
    }

    fileprivate func nextDue(reviewDue: Nanoseconds?) -> Nanoseconds {
      guard threadsToStart.isEmpty && successors.isEmpty else { return 0 }
      return min(reviewDue ?? .max, delayed.lowestKey ?? .max)
    }
  }

  // The monitor starts threads, so that adding an operation never waits for that, and holds the
  // reviews. It runs no user code and asks nothing of Dispatch, so nothing can hold it up. With
  // nothing to do it sleeps, and has no timer.
  extension ThreadPool {
    func callMonitor(_ call: MonitorCall) {
      if case .wake(let wakeUp) = call { return wakeUp.signal() }
      let handicap = SystemThread.handicap
      inheritedHandicap.store(handicap, ordering: .relaxed)
      processOfMonitor.store(SystemThread.process, ordering: .relaxed)
      // Nobody else could try again.
      while !SystemThread.start(at: .userInteractive, { self.runMonitor(inheriting: handicap) }) {
        Pause.nap(for: .milliseconds(10))
      }
    }

    /// Sees to it that the monitor can start threads as good as the calling one. That takes a few system
    /// calls, so a thread should ask only now and then.
    @inline(never)
    func checkMonitor() {
      if isMonitorInParentProcess { return forgetThreadsOfParentProcess() }
      let handicap = SystemThread.handicap
      if handicap < inheritedHandicap.load(ordering: .relaxed) {
        replaceMonitor(inheriting: handicap)
      }
    }

    private var isMonitorInParentProcess: Bool {
      let process = processOfMonitor.load(ordering: .relaxed)
      return process != 0 && process != SystemThread.process
    }

    /// A forked child has none of them. Its next event starts a monitor, as the first one did. Doing this at
    /// the fork could deadlock a child that only means to `exec`.
    private func forgetThreadsOfParentProcess() {
      lock.withLock {
        guard isMonitorInParentProcess else { return }
        processOfMonitor.store(0, ordering: .relaxed)
        inheritedHandicap.store(.min, ordering: .relaxed)
        // The old semaphore still counts the parent's monitor as waiting, and would signal that.
        (monitor.isRunning, monitor.successors, monitor.wakeUp) = (false, [], MonotonicSemaphore())
        policy.waking = WakingThreads()
        for thread in threads.values { _ = retire(thread, at: .now) }
      }
    }

    /// A monitor with a handicap makes way for one from a better thread, and the threads that it has
    /// started exit.
    private func replaceMonitor(inheriting handicap: Int) {
      let turn = MonotonicSemaphore()
      let isStarted = SystemThread.start(at: .userInteractive) {
        turn.wait()
        self.runMonitor(inheriting: handicap)
      }
      guard isStarted else { return }
      let dismissed = update { now in
        inheritedHandicap.store(handicap, ordering: .relaxed)
        monitor.successors.append(turn)
        return threads.values.filter { retire($0, at: now) }
      }
      for thread in dismissed { thread.wake() }
    }

    private func runMonitor(inheriting handicap: Int) {
      var reviewer = Reviewer<Job>()
      while true {
        #if MINIOPS_INTERLEAVINGS
          if ExploredSystem.current.isEnding { return }
        #endif
        var successor: MonotonicSemaphore?
        let (newThreads, isReviewDue): ([PoolThread<Job>], Bool) = update { now in
          monitor.alarm = 0
          if !monitor.successors.isEmpty {
            successor = monitor.successors.removeFirst()
            return ([], false)
          }
          while let event = monitor.takeEvent(dueBy: now) { event(now) }
          defer { monitor.threadsToStart = [] }
          return (monitor.threadsToStart, policy.review.due ?? .max <= now)
        }
        if let successor { return successor.signal() }
        for thread in newThreads { start(thread, inheriting: handicap) }
        if isReviewDue { reviewer.review(self) }
        sleep()
      }
    }

    private func sleep() {
      let (alarm, wakeUp) = lock.withLock {
        monitor.alarm = monitor.nextDue(reviewDue: policy.review.due)
        return (monitor.alarm, monitor.wakeUp)
      }
      if alarm == .max {
        wakeUp.wait()
      } else if alarm > .now {
        _ = wakeUp.wait(until: alarm)
      }
    }

    private func start(_ thread: PoolThread<Job>, inheriting handicap: Int) {
      if SystemThread.start(at: thread.qos, { self.serve(as: thread, inheriting: handicap) }) {
        return
      }
      let waiter: Latch? = update { now in
        threads[thread.id] = nil
        guard let job = thread.job.take() else { return nil }
        policy.failToStart(thread.id, job: job, at: now)
        guard let wait = job.wait else { return nil }
        wait.service = .refused
        return wait.latch
      }
      waiter?.interrupt()
    }
  }
#endif
