#if os(Linux)
  import Dispatch

  // Carries out the decisions of `Borrowing`.
  extension SharedPool {
    private typealias Rules = Borrowing<WorkerRequest>

    /// Returns false if the request needs one of the pool's own threads.
    func leaveToBorrowedThread(_ request: WorkerRequest) -> Bool {
      let qos = request.queue.qos
      let steps = lock.withLock {
        let now = Nanoseconds.now
        if request.lastCallback == .justNow { borrowing.noteCallback(at: now) }
        // The item serves requests as they come, and knows nothing of older work.
        return currentSignals.servesOldestFirst ? nil : borrowing.accept(request, at: qos, now: now)
      }
      guard let steps else { return false }
      // The check comes first, since Dispatch holds up a caller while the system refuses it a thread.
      if steps.schedulesCheck { update { now in scheduleCheck(after: now) } }
      if steps.sendsItem { qos.globalQueue.async { self.serveOnBorrowedThread() } }
      return true
    }

    /// The caller holds `lock`.
    private func scheduleCheck(after now: Nanoseconds) {
      monitor.schedule(at: now + Rules.period) { [self] now in
        let (overdue, repeats) = borrowing.check(at: now)
        for request in overdue { submit(request, at: now) }
        if repeats { scheduleCheck(after: now) }
      }
    }

    private func serveOnBorrowedThread() {
      let began = Nanoseconds.now
      var leftOver: [WorkerRequest] = []
      func takeNext(at now: Nanoseconds) -> WorkerRequest? {
        if let request = borrowing.next(at: now) { return request }
        leftOver = borrowing.end(at: now)
        return nil
      }

      var next = lock.withLock {
        borrowing.begin(at: began)
        return takeNext(at: began)
      }
      // Each is let go of before the next is taken, since that may run its queue's `deinit`.
      while let request = next.take() {
        visit(consume request, until: began + Rules.patience)
        next = lock.withLock { takeNext(at: .now) }
      }
      if !leftOver.isEmpty {
        update { now in for request in leftOver { submit(request, at: now) } }
      }
    }

    /// The worker never idles, since the callback that it would wait for may need this thread.
    @inline(never)
    private func visit(_ request: consuming WorkerRequest, until deadline: Nanoseconds) {
      let (thread, options) = (ThreadState.current, WorkerOptions(cores: Int32(Platform.coreCount)))
      var worker = Worker(request)
      repeat {
        worker.state.qualities = currentSignals.qualitiesOpenToAll.union(QoSSet(worker.state.qos))
        guard worker.perform(worker.nextAssignment(options), on: thread) else { return }
      } while Nanoseconds.now < deadline
      worker.leave(on: thread)
    }
  }
#endif
