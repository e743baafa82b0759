#if os(Linux)
  import Dispatch
  import Synchronization

  // Carries out the decisions of `Borrowing`. The policy does not count the borrowed thread.
  extension SharedPool {
    private typealias Rules = Borrowing<WorkerRequest>

    func timeCallback(at qos: QoS) -> Bool {
      guard !TaskThreads.areReserved, Platform.isOnGlobalQueueThatLends(at: qos) else {
        return false
      }
      let (now, last) = (Nanoseconds.now, timeOfCallback.load(ordering: .relaxed))
      // Writing it at every callback would pass its memory between the cores.
      if now - Rules.patience > last { timeOfCallback.store(now, ordering: .relaxed) }
      return now - Rules.period < last && now >= borrowingResumesAt.load(ordering: .relaxed)
    }

    /// Returns false if the request needs one of the pool's own threads.
    @inline(never)
    func leaveToBorrowedThread(_ request: WorkerRequest) -> Bool {
      let (qos, now) = (request.queue.qos, Nanoseconds.now)
      guard !TaskThreads.areReserved, now - Rules.period < timeOfCallback.load(ordering: .relaxed)
      else { return false }
      let client = request.queue.poolClient(at: request.qos)
      let steps = lock.withLock {
        policy.mayBePassed(by: client, at: now) ? borrowing.accept(request, at: qos, now: now) : nil
      }
      guard let steps else { return false }
      // The check comes first, since Dispatch holds up a caller while the system refuses it a thread.
      if steps.schedulesCheck { update { now in scheduleCheck(after: now) } }
      if steps.sendsItem { qos.globalQueue.async { self.serveOnThread(borrowedAt: qos) } }
      return true
    }

    /// What the borrowed thread is about to wait for may be among the requests that are left to it.
    func takeBackRequests() {
      update { now in for request in borrowing.beginWait(at: now) { submit(request, at: now) } }
    }

    /// The caller holds `lock`.
    private func scheduleCheck(after now: Nanoseconds) {
      monitor.schedule(at: now + Rules.period) { [self] now in
        let (overdue, repeats) = borrowing.check(at: now)
        for request in overdue { submit(request, at: now) }
        if repeats { scheduleCheck(after: now) }
      }
    }

    private func serveOnThread(borrowedAt qos: QoS) {
      let (thread, began) = (ThreadState.current, Nanoseconds.now)
      var (now, leftOver) = (began, [WorkerRequest]())
      func takeNext() -> WorkerRequest? {
        if let request = borrowing.next(at: now) { return request }
        leftOver = borrowing.end()
        if borrowing.resumesAt > now {
          borrowingResumesAt.store(borrowing.resumesAt, ordering: .relaxed)
        }
        return nil
      }

      thread.borrowedAt = qos
      var next = lock.withLock {
        borrowing.begin(at: began)
        return takeNext()
      }
      // Each is let go of before the next is taken, since that may run its queue's `deinit`.
      while let request = next.take() {
        visit(consume request, on: thread, for: began + Rules.patience - now)
        now = .now
        next = lock.withLock { takeNext() }
      }
      thread.borrowedAt = nil
      guard !leftOver.isEmpty else { return }
      update { now in for request in leftOver { submit(request, at: now) } }
    }

    @inline(never)
    private func visit(
      _ request: consuming WorkerRequest, on thread: ThreadState, for time: Nanoseconds
    ) {
      var worker = Worker(request)
      worker.pool = .passUnretained(self)
      // The next callback may need this thread, so the worker must not idle.
      worker.takeTurn(on: thread, timeSlice: TimeSlice(length: time, isStrict: true)) {
        currentSignals
      }
    }
  }
#endif
