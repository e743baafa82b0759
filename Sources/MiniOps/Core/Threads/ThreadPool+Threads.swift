#if os(Linux)
  import Synchronization

  // The life of one of the pool's threads.
  extension ThreadPool {
    private static var idleTime: Nanoseconds { .milliseconds(2_000) }

    /// Makes the calling thread serve as `thread`. It was started with this `handicap`.
    func serve(as thread: PoolThread<Job>, inheriting handicap: Int) {
      let probe = ThreadProbe()
      lock.withLock { thread.probe = probe }
      while let result = runJob(of: thread, status: probe.status) {
        thread.wasSignalled.store(false, ordering: .relaxed)
        let rest: Rest? = update { now in
          let rest = policy.endTurnAndRest(of: thread.id, with: result, at: now)
          let isOutdated = handicap > inheritedHandicap.load(ordering: .relaxed)
          return isOutdated && retire(thread, at: now) ? nil : rest
        }
        guard let rest, waitForJob(as: thread, after: rest) else { break }
      }
    }

    /// A function of its own, because letting go of the job can run a `deinit`, and the thread must
    /// still count as busy then.
    @inline(never)
    private func runJob(of thread: PoolThread<Job>, status: ThreadStatus) -> TurnResult? {
      status.begin(nil, arrival: 0)
      var job: Job?
      let (timeSlice, isAwaited) = lock.withLock {
        swap(&job, &thread.job)
        return (thread.timeSlice, policy.waking.remove(thread.id))
      }
      // The job may take any time, so the requests that have waited for this thread need others.
      if isAwaited { update { now in policy.waking.releaseRequests(at: now) } }
      return job.take()?.run(in: self, on: thread.id, timeSlice: timeSlice)
    }

    /// Returns false if the thread has been idle for long enough to exit.
    private func waitForJob(as thread: PoolThread<Job>, after firstRest: Rest) -> Bool {
      var rest = firstRest
      if rest == .spin { _ = Pause.spinBriefly { thread.wasSignalled.load(ordering: .relaxed) } }
      while case .nap(let length) = rest {
        if thread.wakeUp.wait(until: .now + length) { return true }
        rest = update { now in policy.endNap(of: thread.id, at: now) }
      }
      if thread.wakeUp.wait(until: .now + Self.idleTime) { return true }
      let isRetired = update { now in retire(thread, at: now) }
      // Otherwise a job, or the order to exit, came just as the time ran out.
      if !isRetired { thread.wakeUp.wait() }
      return !isRetired
    }

    /// Takes a thread off the books, or returns false if it is not idle. The caller holds `lock`.
    func retire(_ thread: PoolThread<Job>, at now: Nanoseconds) -> Bool {
      policy.retire(thread.id, at: now) && threads.removeValue(forKey: thread.id) != nil
    }
  }
#endif
