#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  // Work that one of MiniOps' own waits needs.
  extension PoolThreadTests {
    @Test(arguments: [-1, 500]) func jobsThatWaitForASerialWriterFinish(limit: Int) async {
      await #expect(processExitsWith: .success) { [limit = limit as Int] in
        try await onOwnThread {
          let (jobs, writer) = (OperationQueue.make(limit: limit), OperationQueue.make(limit: 1))
          (jobs.qualityOfService, writer.qualityOfService) = (.utility, .userInitiated)
          let (gauge, writes, floor, gaps) = (Gauge(), Locked(0), Floor(), Gaps())
          for _ in 0..<500 {
            jobs.addOperation {
              gauge.measure {
                for _ in 0..<2 {
                  let write = BlockOperation {
                    usleep(300)
                    writes.increment()
                    gaps.step()
                  }
                  writer.addOperations([write], waitUntilFinished: true)
                }
              }
            }
          }
          try jobs.drain()
          #expect(writes.value == 1_000)
          let isNarrow = limit == -1 && gaps.longest < .milliseconds(200)
          #expect(gauge.peak <= floor.threads + (isNarrow ? 64 : 200), "\(gauge.peak) at once")
        }
      }
    }

    @Test(arguments: [false, true]) func forkAndJoinFinishes(queueEach: Bool) async {
      await #expect(processExitsWith: .success) { [queueEach = queueEach as Bool] in
        try await onOwnThread {
          let (shared, leaves, heartbeat) = (OperationQueue(), Locked(0), Heartbeat.current)
          let (gauge, floor) = (Gauge(), Floor())
          @Sendable func fork(_ depth: Int) {
            heartbeat.beat()
            guard depth > 0 else { return leaves.update { $0 += 1 } }
            let children = (0..<2).map { _ in BlockOperation { fork(depth - 1) } }
            let queue = queueEach ? OperationQueue() : shared
            gauge.measure { queue.addOperations(children, waitUntilFinished: true) }
          }
          // Thread Sanitizer's cost for each lock grows with the number of threads.
          let depth = hasThreadSanitizer ? 9 : 12
          try withDeadline { fork(depth) }
          #expect(leaves.value == 1 << depth)
          // Each thread goes depth first. Breadth first, thousands would be waiting at once.
          #expect(gauge.peak <= depth * (floor.threads + 16), "\(gauge.peak) at once")
        }
      }
    }

    @Test func threadsThatEachWaitForAQueueOfTheirOwnDoNotAllCompute() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (gauge, floor, start, ended) = (Gauge(), Floor(), Gate(), Locked(0))
          let count = 40 + 8 * ProcessProbe.usableCores
          for _ in 0..<count {
            Thread.detachNewThread {
              start.pass()
              let work = BlockOperation { gauge.measure { compute(for: .milliseconds(20)) } }
              OperationQueue().addOperations([work], waitUntilFinished: true)
              ended.increment()
            }
          }
          start.open()
          try ended.wait { $0 == count }
          #expect(gauge.peak <= 2 * floor.threads, "\(gauge.peak) at once")
        }
      }
    }

    @Test func awaitedOperationsBehindABlockedBacklogAllMeet() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, crowd, met, allMet) = (OperationQueue(), BlockedCrowd(), Locked(0), Gate())
          // A hundred of a sanitizer's threads are dear enough to spend the budget.
          let count = hasSanitizer ? 12 : 100
          crowd.add(BlockedCrowd.tooMany, to: queue)
          for _ in 0..<count {
            Thread.detachNewThread {
              let meeting = BlockOperation {
                if met.increment() == count { allMet.open() }
                allMet.pass()
              }
              queue.addOperations([meeting], waitUntilFinished: true)
            }
          }
          try allMet.wait()
          crowd.release.open()
          try queue.drain()
          #expect(met.value == count)
        }
      }
    }

    @Test func aWaitFindsTheFarEndOfAChainBehindABlockedBacklog() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, crowd, ran) = (OperationQueue(), BlockedCrowd(), Locked(0))
          crowd.add(BlockedCrowd.tooMany, to: queue)
          // A waiter pauses for a hundred times its search, which a sanitizer slows a great deal.
          let chain = (0..<(hasSanitizer ? 4_000 : 20_000)).map { _ in
            BlockOperation { ran.increment() }
          }
          for (earlier, later) in zip(chain, chain.dropFirst()) { later.addDependency(earlier) }
          queue.addOperations(chain, waitUntilFinished: false)
          try withDeadline { chain[chain.count - 1].waitUntilFinished() }
          #expect(ran.value == chain.count)
          crowd.release.open()
          try queue.drain()
        }
      }
    }

    @Test func aWaitInLineForOneQualityGoesOnToAnother() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, crowd, done) = (OperationQueue(), BlockedCrowd(), Gate())
          crowd.add(BlockedCrowd.tooMany, to: queue)
          /// Returns once it is computing, in a queue of its own.
          func compute(until end: Gate, isAwaited: Bool = false) throws {
            let (began, low) = (Gate(), makeQueue(at: .utility))
            let body = BlockOperation {
              began.open()
              while !end.isOpen {}
            }
            Thread.detachNewThread { low.addOperations([body], waitUntilFinished: isAwaited) }
            try began.wait()
          }
          // The cores are full, and so is the one place for a wait beside them.
          // Each has a gate of its own, since bodies that shared one would block on its lock.
          let ends = (0...ProcessProbe.usableCores).map { _ in Gate() }
          for end in ends { try compute(until: end, isAwaited: end === ends.last) }

          let (first, second) = (BlockOperation {}, BlockOperation { done.open() })
          second.addDependency(first)
          makeQueue(at: .utility).addOperation(first)
          queue.addOperation(second)
          Thread.detachNewThread {
            // The wait asks for a thread only once its work has been left waiting for a while.
            for _ in 0..<4 { _ = done.staysClosed() }
            ends[0].open()
          }
          try withDeadline { second.waitUntilFinished() }
          #expect(done.isOpen)
          for end in ends { end.open() }
          crowd.release.open()
          try queue.drain()
        }
      }
    }

    @Test func backlogsThatAreWaitedForTakeTurnsWithOtherQueues() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (jobs, count) = (OperationQueue(), 2 * ProcessProbe.usableCores)
          let (waiting, allWaiting, stop) = (Locked(0), Gate(), Gate())
          @Sendable func refill(_ queue: OperationQueue) {
            if !stop.isOpen { queue.addOperation { refill(queue) } }
          }
          for _ in 0..<count {
            jobs.addOperation {
              if waiting.increment() == count { allWaiting.open() }
              allWaiting.pass()
              let queue = OperationQueue()
              refill(queue)
              queue.waitUntilAllOperationsAreFinished()
            }
          }
          try allWaiting.wait()
          // This lets the waits begin. A slow machine can only hide a fault.
          usleep(50_000)
          OperationQueue().addOperation { stop.open() }
          try stop.wait()
          try jobs.drain()
        }
      }
    }

    @Test(arguments: [false, true]) func waitsInALoopDoNotStarveOtherWork(inOperations: Bool) async
    {
      await #expect(processExitsWith: .success) { [inOperations = inOperations as Bool] in
        try await onOwnThread {
          let count = (inOperations ? 1 : 8) * ProcessProbe.usableCores
          let (jobs, stop, looping, ended) = (OperationQueue(), Gate(), Locked(0), Locked(0))
          @Sendable func loop() {
            let queue = OperationQueue()
            for round in 0... {
              let step = BlockOperation { compute(for: .milliseconds(20)) }
              queue.addOperations([step], waitUntilFinished: true)
              if round == 1 { looping.increment() }
              if stop.isOpen { break }
            }
            ended.increment()
          }
          for _ in 0..<count {
            if inOperations { jobs.addOperation(loop) } else { Thread.detachNewThread(loop) }
          }
          try looping.wait { $0 == count }
          OperationQueue().addOperation { stop.open() }
          try ended.wait { $0 == count }
        }
      }
    }

    @Test func aWaitGetsAThreadOnlyForWhatItNeedsIncludingDependencies() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, crowd, log) = (OperationQueue(), BlockedCrowd(), EventLog())
          let first = log.operation("first")
          let second = log.operation("second", after: [first])
          let (began, isFull, floor) = (Gate(), Gate(), Floor())
          queue.addOperation {
            began.open()
            isFull.pass()
            second.waitUntilFinished()
            log.record("returned")
            crowd.release.pass()
          }
          try began.wait()
          crowd.fillPool(with: BlockedCrowd.tooMany, in: queue)
          queue.add(second, first)
          isFull.open()
          try log.wait(for: "returned")
          #expect(log.events == ["first", "second", "returned"])
          #expect(!crowd.running.satisfies(within: 0.2) { $0 > 200 + floor.threads })
          crowd.release.open()
          try queue.drain()
        }
      }
    }

    @Test func aWaitOfTheProgramsOwnGetsItsWorkRunButNotOnItsThread() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, crowd, runner) = (OperationQueue(), BlockedCrowd(), Locked<pthread_t?>(nil))
          let floor = Floor()
          crowd.add(BlockedCrowd.tooMany, to: queue)
          let key = BlockOperation { runner.value = pthread_self() }
          queue.addOperations([key], waitUntilFinished: true)
          #expect(runner.value != pthread_self())
          #expect(crowd.running.value <= 200 + floor.threads)
          crowd.release.open()
          try queue.drain()
        }
      }
    }

    @Test func aWaiterMayHoldALockThatAnEarlierOperationTakes() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (others, crowd) = (makeQueue(at: .utility), BlockedCrowd())
          crowd.fillPool(with: 300, in: others)

          let (pair, lock) = (OperationQueue.make(limit: 2), NSLock())
          let (firstBegan, secondBegan) = (Gate(), Gate())
          let holder = BlockOperation {
            lock.withLock {
              pair.addOperation {
                firstBegan.open()
                secondBegan.pass()
              }
              firstBegan.pass()
              pair.addOperation {
                secondBegan.open()
                lock.withLock {}
              }
              pair.addOperations([Operation()], waitUntilFinished: true)
            }
          }
          OperationQueue().addOperation(holder)
          try holder.join()
          crowd.release.open()
          try pair.drain()
          try others.drain()
        }
      }
    }

    @Test(arguments: [0, 500]) func awaitedWorkNeverRunsOnTheWaitersThread(blocked: Int) async {
      await #expect(processExitsWith: .success) { [blocked = blocked as Int] in
        try await onOwnThread {
          let (queue, crowd, began, isFull) = (OperationQueue(), BlockedCrowd(), Gate(), Gate())
          let runsOnWaiter = Locked<[Bool]>([])
          @Sendable func waitForWork(in queue: OperationQueue) {
            let waiter = UInt(pthread_self())
            let work = (0..<2).map { _ in
              BlockOperation { runsOnWaiter.update { $0.append(UInt(pthread_self()) == waiter) } }
            }
            work[1].addDependency(work[0])
            queue.addOperations(work, waitUntilFinished: false)
            work[1].waitUntilFinished()
          }
          let waiter = BlockOperation {
            began.open()
            isFull.pass()
            waitForWork(in: queue)
            waitForWork(in: OperationQueue())
          }
          queue.addOperation(waiter)
          try began.wait()
          crowd.fillPool(with: blocked, in: queue)
          isFull.open()
          try waiter.join()
          try withDeadline { waitForWork(in: queue) }
          #expect(runsOnWaiter.value == Array(repeating: false, count: 6), "\(runsOnWaiter.value)")
          crowd.release.open()
          try queue.drain()
        }
      }
    }
  }
#endif
