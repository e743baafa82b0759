#if os(Linux)
  import Synchronization

  /// A waiting thread, as of one look.
  private struct Waiter {
    var thread: PoolThreadID?
    var latch: Latch?
    var service = PoolWait.Service.none
    var clientsLeftWaiting: Set<PoolClient.ID> = []

    /// To find the client that it is already in line for is to search in vain.
    func wouldAsk(for client: PoolClient.ID) -> Bool { service != .inLine(client) }
  }

  // MiniOps' own waits. The pool hears of these at once, and gives them threads for what they need.
  extension SharedPool {
    func block(until latch: Latch, awaiting awaited: Awaited) {
      let state = ThreadState.current
      let thread = state.poolThread
      if state.borrowedAt != nil { takeBackRequests() }
      let wait = state.batchWait(including: awaited) ?? KnownWait(for: awaited)
      // It looks less often the longer it has found nothing.
      var lastFind = Nanoseconds.now
      // The later operations of a batch come here one by one, and keep the first one's pace.
      var mayLook = lock.withLock { wait.nextLook <= lastFind }
      while !latch.isOpen {
        let waiter = lock.withLock {
          defer { wait.clientsLeftWaiting = [] }
          return Waiter(
            thread: thread, latch: latch, service: wait.service,
            clientsLeftWaiting: wait.clientsLeftWaiting)
        }
        if waiter.service == .refused {
          if let thread { update { policy.setActivity(of: thread, to: .computing, at: $0) } }
          serveOnThisThread(wait)
          continue
        }
        let lookBegan = Nanoseconds.now
        let (client, cost) =
          waiter.service.needsLooks && mayLook ? look(for: wait, as: waiter) : (nil, 0)
        let maySleep = update { now in
          guard wait.service == waiter.service else { return false }
          if let client {
            // A waiter that was held up during a short look has not earned a long turn.
            let searchTime = min(now - lookBegan, 16 * cost)
            standInLine(wait, for: client, from: thread, after: searchTime, at: now)
            lastFind = now
          }
          if let thread {
            policy.noteWork(of: thread, at: state.status.qos, now: now)
            policy.beginWait(
              on: thread, arrival: state.status.arrival,
              isInCompletionBlock: state.status.claimIfInCompletion(), at: now)
          }
          // Looking takes a small part of a waiter's time, however much it waits for.
          let pause = min(max(.milliseconds(1), (now - lastFind) / 4), .milliseconds(1_000))
          if mayLook { wait.nextLook = max(wait.nextLook, now + max(pause, cost * 100)) }
          (waits[ObjectIdentifier(wait)], wait.latch) = (wait, latch)
          return true
        }
        mayLook = true
        guard maySleep else { continue }
        latch.sleep()
        lock.withLock { (waits[ObjectIdentifier(wait)], wait.latch) = (nil, nil) }
      }
      lock.withLock { leaveLine(wait) }
      if state.batch?.wait !== wait { wait.end() }
      if let thread { update { now in policy.endWait(on: thread, at: now) } }
    }

    /// Whether a wait will run some work, or be given a thread for it, when it next looks.
    var isAnyWaitAboutToBeServed: Bool {
      lock.withLock { waits.values.map { ($0, $0.service) } }.contains { wait, service in
        guard service.needsLooks, let wait = wait as? KnownWait else { return service == .refused }
        let waiter = Waiter(service: service)
        var left = Int.max
        return mayServe(waiter)
          && client(neededBy: wait, of: waiter, examining: &left).map(waiter.wouldAsk) == true
      }
    }

    /// The caller holds `lock`, and has yet to report that `waiter` sleeps.
    private func standInLine(
      _ wait: KnownWait, for client: PoolClient.ID, from waiter: PoolThreadID?,
      after searchTime: Nanoseconds, at now: Nanoseconds
    ) {
      leaveLine(wait)
      (wait.service, wait.searchTime) = (.inLine(client), searchTime)
      wait.lender = policy.lendsCore(waiter, to: client) ? waiter : nil
      policy.submitForWait(
        .serve(wait, client.qos), for: client, from: waiter, hasWaitersCore: wait.lender != nil,
        at: now)
    }

    /// The caller holds `lock`.
    private func leaveLine(_ wait: KnownWait) {
      guard case .inLine = wait.service else { return }
      policy.withdrawJobOfWait { $0.wait === wait }
      wait.service = .none
    }

    /// Whether any work at all could get a thread for this waiter. If not, it need not search.
    private func mayServe(_ waiter: Waiter) -> Bool {
      guard waiter.clientsLeftWaiting.isEmpty else { return true }
      return currentSignals.isAnyContended
        && (waiter.thread != nil || lock.withLock { policy.isAnyClientLeftWaiting(at: .now) })
    }

    /// A client to serve, and the processor time that it took to find. The clock on the wall would make
    /// a waiter that had lost its core pause for seconds.
    private func look(for wait: KnownWait, as waiter: Waiter) -> (PoolClient.ID?, Nanoseconds) {
      guard mayServe(waiter) else { return (nil, 0) }
      let began = Platform.processorTimeOfThread
      return (search(for: wait, as: waiter), Platform.processorTimeOfThread - began)
    }

    /// Searches ever further, for as long as the ``SearchAllowance`` lasts.
    private func search(for wait: KnownWait, as waiter: Waiter) -> PoolClient.ID? {
      repeat {
        let length = wait.searchLength
        var left = length
        let client = client(neededBy: wait, of: waiter, examining: &left)
        if let client, waiter.wouldAsk(for: client) { return client }
        if length - left < SearchAllowance.firstLength { break }
        let goesFurther = left == 0 && client == nil
        if goesFurther { wait.searchLength *= 4 }
        let mustPause = lock.withLock {
          let now = Nanoseconds.now
          wait.nextLook = searchAllowance.pay(for: length - left, among: waits.count + 1, at: now)
          return wait.nextLook > now
        }
        if mustPause || !goesFurther { break }
      } while mayServe(waiter)
      return nil
    }

    /// The first client that has work which the wait needs, and would be given a thread for it.
    private func client(neededBy wait: KnownWait, of waiter: Waiter, examining left: inout Int)
      -> PoolClient.ID?
    {
      var found: PoolClient.ID?
      wait.forEachNeed(examining: &left, until: waiter.latch) { queue, operation in
        guard let qos = queue.qosOfWork(neededBy: operation) else { return true }
        let client = queue.poolClient(at: qos)
        let getsThread =
          waiter.clientsLeftWaiting.contains(client)
          || lock.withLock { policy.waitGetsThread(for: client, from: waiter.thread, at: .now) }
        if getsThread { found = client }
        return found == nil
      }
      return found
    }

    /// Runs the work of one quality that `wait` needs, on one of the pool's threads.
    func serve(_ wait: KnownWait, at qos: QoS, on thread: PoolThreadID) {
      var count = 0
      let began = Nanoseconds.now
      let isExhausted = wait.runNeeds(at: qos) { queue in
        count += 1
        // A completion block could wait for anything, and must not keep the wait from its thread.
        let mustYield = queue.takeCompletion(at: qos).map { adopt($0, of: queue) }
        let mayGoOn = update { now in
          policy.continueWait(on: thread, after: count, hasWaitersCore: wait.lender != nil, at: now)
            // The next turn needs another search, so this one must be worth that.
            || wait.isDearToSearch && now - began < 10 * wait.searchTime
        }
        return mayGoOn && mustYield != true
      }
      let latch: Latch? = update { now in
        wait.service = .none
        // Otherwise a waiter for a large batch could search all of it for each operation.
        guard isExhausted || !wait.isDearToSearch else { return nil }
        wait.nextLook = 0
        // A waiter that has a latch is about to wake, and will then say what it does.
        if isExhausted, wait.latch != nil, let lender = wait.lender {
          policy.setActivity(of: lender, to: .computing, at: now)
        }
        return wait.latch
      }
      if let latch, !latch.isOpen { latch.interrupt() }
    }

    /// The last resort, since the work sees this thread's locks and thread-local values.
    private func serveOnThisThread(_ wait: KnownWait) {
      for qos in QoS.allCases.reversed() { wait.runNeeds(at: qos) { _ in true } }
      lock.withLock { wait.service = .none }
    }
  }
#endif
