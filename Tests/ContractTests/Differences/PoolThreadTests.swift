#if os(Linux)
  import Foundation
  import Synchronization
  import TestSupport
  import Testing

  /// How many threads work gets. Each test has a process of its own, because all queues share the
  /// threads, and they are one suite so that they do not load the machine for each other.
  @Suite(.spawning, .serialized) struct PoolThreadTests {
    // MARK: Width

    @Test func workThatQueuesOnOneLockStaysNarrow() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, database, gauge) = (OperationQueue(), DispatchQueue(label: "db"), Gauge())
          let gaps = Gaps()
          for _ in 0..<300 {
            queue.addOperation {
              gauge.measure { database.sync { _ = usleep(3_000) } }
              gaps.step()
            }
          }
          try queue.drain()
          // A loaded machine can pass for a short stall.
          #expect(
            gauge.peak <= max(48, 2 * ProcessProbe.usableCores) || gaps.longest > .milliseconds(100)
          )
        }
      }
    }

    /// A mutex is unfair, so some of the queues finish nothing for long.
    @Test(arguments: [2, 4]) func queuesThatShareAMutexStayNarrow(count: Int) async {
      await #expect(processExitsWith: .success) { [count = count as Int] in
        try await onOwnThread {
          let (queues, lock, gauge) = ((0..<count).map { _ in OperationQueue() }, NSLock(), Gauge())
          let (gaps, floor) = (Gaps(), Floor())
          for index in 0..<300 {
            queues[index % count].addOperation {
              gauge.measure { lock.withLock { compute(for: .milliseconds(4)) } }
              gaps.step()
            }
          }
          for queue in queues { try queue.drain() }
          // A loaded machine can pass for a short stall.
          #expect(
            gauge.peak <= floor.threads + 48 || gaps.longest > .milliseconds(40),
            "\(gauge.peak) at once")
        }
      }
    }

    @Test func independentSleepsGoWide() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, gauge) = (OperationQueue(), Gauge())
          // A sanitizer's memory for each thread soon spends the budget for extra ones.
          let width = hasSanitizer ? 12 : 32
          for _ in 0..<20_000 {
            queue.addOperation { if gauge.peak < width { gauge.measure { usleep(50_000) } } }
          }
          try queue.drain()
          // A loaded machine may gain nothing from more. The policy's own tests go all the way.
          #expect(gauge.peak >= width)
        }
      }
    }

    @Test func raisingTheLimitTakesEffectWhileOperationsKeepFinishing() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, database, gauge) = (OperationQueue(), DispatchQueue(label: "db"), Gauge())
          // A finish gives up its thread while no core looks free. On a slow machine, more frequent
          // ones could lose threads as fast as they are added. The floor alone would need 100 s.
          let finishes = Locked(0)
          for _ in 0..<1_200 {
            queue.addOperation {
              gauge.measure { database.sync { if gauge.peak < 100 { usleep(20_000) } } }
              finishes.increment()
            }
          }
          try finishes.wait { $0 >= 10 }
          queue.maxConcurrentOperationCount = 100
          try queue.drain()
          #expect(gauge.peak >= 100)
        }
      }
    }

    @Test func aSpinningBodyGetsTheWorkThatItSpinsFor() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let queue = OperationQueue()
          let isDone = Atomic(false)
          for _ in 0..<ProcessProbe.usableCores {
            queue.addOperation { while !isDone.load(ordering: .relaxed) {} }
          }
          for _ in 0..<2_000 { queue.addOperation { compute(for: .microseconds(100)) } }
          queue.addOperation { isDone.store(true, ordering: .relaxed) }
          try queue.drain()
        }
      }
    }

    // MARK: Quality of service

    @Test(arguments: [(true, -1), (false, -1), (true, 1_000)], [true, false])
    func urgentWorkPassesLowerWork(place: (isSameQueue: Bool, limit: Int), computes: Bool) async {
      await #expect(processExitsWith: .success) {
        [same = place.isSameQueue as Bool, limit = place.limit as Int, computes = computes as Bool]
        in
        try await onOwnThread {
          let (queue, crowd) = (OperationQueue.make(limit: limit), BlockedCrowd())
          let isReleased = Atomic(false)
          let qualities: [QualityOfService] = computes ? [.background, .utility] : [.background]
          for index in 0..<400 {
            let operation = BlockOperation {
              crowd.running.increment()
              while computes && !isReleased.load(ordering: .relaxed) {}
              crowd.release.pass()
            }
            operation.qualityOfService = qualities[index % qualities.count]
            operation.queuePriority = .veryHigh
            queue.addOperation(operation)
          }
          // A sanitizer's threads use up the budget before there are 200.
          let most = computes ? 4 * ProcessProbe.usableCores : hasSanitizer ? 64 : 200
          try crowd.running.wait { $0 >= most }
          let urgent = Operation()
          urgent.qualityOfService = .userInteractive
          (same ? queue : OperationQueue()).addOperation(urgent)
          try eventually { urgent.isFinished }
          isReleased.store(true, ordering: .relaxed)
          crowd.release.open()
          try queue.drain()
        }
      }
    }

    @Test func changingQualityStartsNoMoreThreads() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, threads) = (OperationQueue.make(limit: 1), Locked<Set<pthread_t>>([]))
          for index in 0..<2_000 {
            let operation = BlockOperation { threads.update { _ = $0.insert(pthread_self()) } }
            operation.qualityOfService = index % 2 == 0 ? .utility : .userInitiated
            queue.addOperation(operation)
          }
          try queue.drain()
          #expect(threads.value.count <= 2 * (ProcessProbe.usableCores + 1))
        }
      }
    }
  }
#endif
