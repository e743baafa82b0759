#if os(Linux)
  import Synchronization

  /// The pool that runs the workers of all queues.
  typealias SharedPool = ThreadPool<QueueJob>

  /// What queues give the pool's threads to do.
  enum QueueJob: PoolJob {
    typealias RawRequest = WorkerRequest

    /// Be a worker.
    case visit(WorkerRequest, madeAt: Nanoseconds)
    /// Run a finished operation's completion block.
    case complete(DueCompletion)
    /// Run the work of one quality that a wait needs.
    case serve(KnownWait, QoS)

    var wait: PoolWait? {
      if case .serve(let wait, _) = self { wait } else { nil }
    }

    consuming func run(in pool: SharedPool, on id: PoolThreadID, timeSlice: TimeSlice)
      -> TurnResult
    {
      let thread = ThreadState.current
      thread.poolThread = id
      switch consume self {
      case .visit(let request, let time):
        var worker = Worker(request, madeAt: time)
        worker.pool = .passUnretained(pool)
        _ = thread.notes.serve(worker.queue)
        worker.takeTurn(on: thread, timeSlice: timeSlice) { pool.currentSignals }
        withExtendedLifetime(worker) { _ = thread.notes.serve(nil) }
        return worker.result
      case .complete(let block): return pool.runCompletions(from: consume block, on: id)
      case .serve(let wait, let qos):
        pool.serve(wait, at: qos, on: id)
        // The waiter is waking up, and spinning would keep it from this core.
        return TurnResult(hasSpunInVain: true)
      }
    }
  }

  extension SharedPool: QueueExecutor {
    var kind: ExecutorKind { .pool }

    func send(_ request: WorkerRequest) {
      if request.followsQuickCallbacks && leaveToBorrowedThread(request) { return }
      if ThreadState.withCurrent({ $0.takeMonitorCheck() }) { checkMonitor() }
      update { now in submit(request, at: now) }
    }

    func send(_ request: WorkerRequest, after delay: Nanoseconds) {
      update { now in monitor.schedule(at: now + delay) { self.submit(request, at: $0) } }
    }

    func limitDidChange(of queue: OperationQueue) {
      update { policy.setLimit(queue.poolLimit, ofQueue: queue.serial, at: $0) }
    }

    var needsCallersCore: Bool {
      currentSignals.isAnyContended && ThreadState.current.poolThread != nil
    }

    /// The caller holds `lock`. The limit is read under it so that the latest change wins.
    func submit(_ request: WorkerRequest, at now: Nanoseconds) {
      let client = request.queue.poolClient(at: request.qos)
      policy.submit(
        .visit(request, madeAt: now), for: client, home: request.queue.qos.home,
        limit: request.queue.poolLimit, arrival: request.arrivals.next,
        newestArrival: request.arrivals.newest, at: now)
    }
  }

  extension OperationQueue {
    final func poolClient(at qos: QoS) -> PoolClient.ID {
      PoolClient.ID(queue: serial, qos: qos, queueQoS: firstQoS)
    }

    /// The explicit limit or 0, and small enough to add to.
    final var poolLimit: Int { min(limit ?? 0, 1 << 20) }
  }
#endif
