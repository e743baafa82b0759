#if os(Linux)
  import Dispatch
  import Synchronization

  /// The threads that all queues share. It carries out the decisions of a ``PoolPolicy``.
  ///
  /// Dispatch's global queues would not do on Linux. They add one thread a second when theirs
  /// block, so blocked operations there would hold up each other and the whole program.
  ///
  /// Sendable because `lock` guards every variable.
  final class ThreadPool: QueueExecutor, @unchecked Sendable {
    static var idleTime: Nanoseconds { .milliseconds(2_000) }

    let lock = Lock()
    @exclusivity(unchecked) var policy = PoolPolicy<Worker>(limits: Platform.poolLimits)
    @exclusivity(unchecked) var threads: [PoolThreadID: PoolThread] = [:]
    @exclusivity(unchecked) var monitor = MonitorTasks()
    /// The threads that are asleep in MiniOps' own waits.
    @exclusivity(unchecked) var waiters: [ObjectIdentifier: Latch] = [:]
    let monitorWakeUp = DispatchSemaphore(value: 0)

    private let gap = CacheLineGap()
    /// A copy of the policy's `qualitiesWithRequests`, to be read without the lock.
    private let contendedQualities = Atomic<UInt8>(0)

    init() {
      let isRunning = SystemThread.start(at: .userInteractive) { self.runMonitor() }
      lock.withLock { monitor.isRunning = isRunning }
    }

    var isShared: Bool { true }

    func send(_ worker: Worker) {
      update { now in submit(worker, at: now) }
    }

    func send(_ worker: Worker, after delay: Nanoseconds) {
      update { now in monitor.delay(worker, until: now + delay) }
    }

    func limitDidChange(of queue: OperationQueue) {
      update { _ in policy.setLimit(queue.poolLimit, ofQueue: queue.serial) }
    }

    /// The caller holds `lock`. The limit is read under it so that the latest change wins.
    func submit(_ worker: Worker, at now: Nanoseconds) {
      let client = PoolClient.ID(
        queue: worker.queue.serial, qos: worker.state.qos)
      policy.submit(worker, for: client, limit: worker.queue.poolLimit, at: now)
    }

    /// Reports an event to the policy, and then wakes the threads that it calls for.
    func update<Result>(_ event: (_ now: Nanoseconds) -> Result) -> Result {
      lock.lock()
      let now = Nanoseconds.now
      let result = event(now)
      var sleepers = Sleepers()
      while let grant = policy.nextGrant(at: now) { assign(grant, waking: &sleepers) }
      let contended = policy.qualitiesWithRequests
      // Every worker reads it at every step, so it is written only when it changes.
      if contendedQualities.load(ordering: .relaxed) != contended {
        contendedQualities.store(contended, ordering: .relaxed)
      }
      let call = monitor.call(reviewDue: policy.review.due)
      lock.unlock()

      sleepers.wake()
      if let call { callMonitor(call) }
      return result
    }

    private func assign(_ grant: PoolPolicy<Worker>.Grant, waking sleepers: inout Sleepers) {
      var worker = grant.job
      worker.state.skipsCompletions = grant.skipsCompletions
      switch grant.source {
      case .idle:
        guard let thread = threads[grant.thread] else { return }
        thread.job = worker
        sleepers.append(thread)
      case .new(let isOrdinary, let replaced):
        let thread = PoolThread(id: grant.thread, qos: worker.state.qos)
        thread.job = worker
        threads[thread.id] = thread
        if isOrdinary, let spare = monitor.spare.take() {
          spare.role = thread
          sleepers.append(spare.wakeUp)
        } else {
          monitor.threadsToStart.append((thread, isOrdinary))
        }
        if let replaced, let old = threads.removeValue(forKey: replaced) {
          sleepers.append(old.wakeUp)
        }
      }
    }

    // MARK: The life of a thread

    /// Makes the calling thread serve as `thread`, unless another already does.
    func serve(as thread: PoolThread) {
      guard thread.claim() else { return }
      let (state, probe) = (ThreadState.current, ThreadProbe())
      lock.withLock { thread.probe = probe }
      state.poolThread = thread
      while let result = runJob(of: thread, on: state) {
        thread.wasSignalled.store(false, ordering: .relaxed)
        let rest = update { now in policy.endTurnAndRest(of: thread.id, with: result, at: now) }
        guard waitForJob(as: thread, after: rest) else { break }
      }
      state.poolThread = nil
    }

    /// A function of its own, because letting go of the worker can run a queue's `deinit`, and the
    /// thread must still count as busy then.
    @inline(never)
    private func runJob(of thread: PoolThread, on state: ThreadState) -> TurnResult? {
      guard var worker = lock.withLock({ thread.job.take() }) else { return nil }
      let bit = worker.state.qos.bit
      state.notes.serve(worker.queue)
      worker.takeTurn(on: state) { contendedQualities.load(ordering: .relaxed) & bit != 0 }
      withExtendedLifetime(worker) { state.notes.serve(nil) }
      return worker.result
    }

    /// Returns false if the thread has been idle for long enough to exit.
    private func waitForJob(as thread: PoolThread, after firstRest: Rest) -> Bool {
      var rest = firstRest
      if rest == .spin { _ = Spinning.briefly { thread.wasSignalled.load(ordering: .relaxed) } }
      while case .nap(let length) = rest {
        if thread.wakeUp.wait(until: .now + length) { return true }
        rest = update { now in policy.endNap(of: thread.id, at: now) }
      }
      if thread.wakeUp.wait(until: .now + Self.idleTime) { return true }
      let isRetired = update { now in
        policy.retire(thread.id, at: now) && threads.removeValue(forKey: thread.id) != nil
      }
      // Otherwise a job, or the order to exit, came just as the time ran out.
      if !isRetired { thread.wakeUp.wait() }
      return !isRetired
    }
  }

  /// The threads to wake after unlocking. A lone one, the usual case, needs no allocation.
  private struct Sleepers {
    private var first: PoolThread?
    private var others: [DispatchSemaphore] = []

    mutating func append(_ thread: PoolThread) {
      if first == nil { first = thread } else { append(thread.wakeUp) }
    }

    mutating func append(_ wakeUp: DispatchSemaphore) { others.append(wakeUp) }

    func wake() {
      first?.wake()
      for wakeUp in others { wakeUp.signal() }
    }
  }

  extension DispatchSemaphore {
    /// Returns false if the deadline came before a signal.
    func wait(until deadline: Nanoseconds) -> Bool {
      wait(timeout: DispatchTime(uptimeNanoseconds: UInt64(deadline))) == .success
    }
  }

  extension OperationQueue {
    /// The explicit limit or 0, and small enough to add to.
    fileprivate var poolLimit: Int { min(limit ?? 0, 1 << 20) }
  }
#endif
