#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  // Completion blocks that are slow.
  extension PoolThreadTests {
    @Test(arguments: [(1, false), (2, false), (-1, false), (1, true)])
    func completionBlocksKeepPace(limit: Int, mixesQualities: Bool) async {
      await #expect(processExitsWith: .success) {
        [limit = limit as Int, mixesQualities = mixesQualities as Bool] in
        try await onOwnThread {
          let (queue, database) = (OperationQueue.make(limit: limit), DispatchQueue(label: "db"))
          let (counts, gaps) = (Locked((waiting: 0, peak: 0, done: 0)), Gaps())
          for _ in 0..<600 {
            let operation = BlockOperation {
              counts.update { $0 = ($0.waiting + 1, max($0.peak, $0.waiting + 1), $0.done) }
            }
            operation.completionBlock = {
              database.sync { _ = usleep(500) }
              counts.update { $0 = ($0.waiting - 1, $0.peak, $0.done + 1) }
              gaps.step()
            }
            if mixesQualities {
              // The worker for this one must not go on to the next while that is being held back.
              queue.addOperation(Operation())
              operation.qualityOfService = .utility
            }
            queue.addOperation(operation)
          }
          try counts.wait { $0.done == 600 }
          // After 80 ms with no block returning, the queue must stop waiting for them.
          #expect(counts.value.peak <= 100 || gaps.longest > .milliseconds(70))
        }
      }
    }

    @Test(arguments: [false, true])
    func aCompletionBlockDoesNotWaitBehindALowerQualitysSlowOnes(sharesQueue: Bool) async {
      await #expect(processExitsWith: .success) { [sharesQueue = sharesQueue as Bool] in
        try await onOwnThread {
          let (queue, begun, over) = (OperationQueue(), Locked(0), Gate())
          defer { over.open() }
          queue.qualityOfService = .userInitiated
          let held = try (0..<50 * ProcessProbe.usableCores).map { _ in
            let operation = HeldOperation()
            operation.qualityOfService = .utility
            operation.completionBlock = {
              begun.increment()
              while !over.isOpen { compute(for: .milliseconds(1)) }
            }
            queue.addOperation(operation)
            try operation.started.wait()
            return operation
          }
          for operation in held { operation.finish() }
          try begun.wait { $0 > ProcessProbe.usableCores }

          let (urgent, other) = (Operation(), sharesQueue ? queue : OperationQueue())
          other.qualityOfService = .userInitiated
          urgent.completionBlock = { over.open() }
          other.addOperation(urgent)
          try over.wait()
        }
      }
    }

    @Test(arguments: [true, false])
    func aCompletionBlockDoesNotWaitForTheDispatchThreadsOfItsQuality(isQueued: Bool) async {
      await #expect(processExitsWith: .success) { [isQueued = isQueued as Bool] in
        try await onOwnThread {
          let (operation, completed) = (Operation(), Gate())
          let (utility, queue) = (DispatchQueue.global(qos: .utility), OperationQueue())
          operation.qualityOfService = .utility
          operation.completionBlock = { completed.open() }
          for _ in 0..<600 { utility.async { completed.pass() } }
          queue.underlyingQueue = DispatchQueue(label: "own")
          if isQueued { queue.addOperation(operation) } else { operation.start() }
          try completed.wait()
        }
      }
    }

    @Test func aCallbacksCompletionBlockDoesNotWaitForComputingOfItsQuality() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, completed, computing) = (OperationQueue(), Gate(), Locked(0))
          queue.qualityOfService = .utility
          let watchdog = try HeldOperation.executing(in: queue)
          let other = OperationQueue()
          other.qualityOfService = .utility
          let (most, peak) = (2 * ProcessProbe.usableCores, Locked(0))
          for _ in 0..<10 * most {
            other.addOperation {
              computing.increment()
              while !completed.isOpen { compute(for: .milliseconds(1)) }
            }
          }
          try computing.wait { $0 >= most }
          watchdog.completionBlock = {
            peak.value = computing.value
            completed.open()
          }
          let before = computing.value
          watchdog.finish()
          try completed.wait()
          // Otherwise it would have had to wait its turn, behind a request for one more of those.
          #expect(peak.value == before)
          try other.drain()
        }
      }
    }

    @Test func callbacksCompletionBlocksKeepPaceWhileTheDefaultQualityIsFull() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (other, computing, over) = (OperationQueue(), Locked(0), Gate())
          for _ in 0..<20 * ProcessProbe.usableCores {
            other.addOperation {
              computing.increment()
              while !over.isOpen { compute(for: .milliseconds(1)) }
            }
          }
          try computing.wait { $0 >= ProcessProbe.usableCores }
          let (queue, completed) = (OperationQueue.make(limit: 1), Locked(0))
          queue.qualityOfService = .utility
          for _ in 0..<300 {
            let operation = try HeldOperation.executing(in: queue)
            operation.completionBlock = { completed.increment() }
            operation.finish()
          }
          #expect(completed.value >= 200)
          over.open()
          try other.drain()
        }
      }
    }

    @Test(arguments: [(1, false), (-1, false), (-1, true)])
    func moreCompletionBlocksThanThreadsMayWaitForALaterOperation(limit: Int, ownWait: Bool) async {
      await #expect(processExitsWith: .success) { [limit = limit as Int, own = ownWait as Bool] in
        try await onOwnThread {
          // A sanitizer's memory looks like work that piles up. The queue may then run only one
          // operation a second, so there are fewer of them, and each counts as progress.
          let (count, heartbeat) = (hasSanitizer ? 100 : 400, Heartbeat.current)
          let (queue, done) = (OperationQueue.make(limit: limit), Locked(0))
          let (lastRan, signal) = (Gate(), Operation())
          if limit != 1 { queue.addOperation { lastRan.pass() } }
          for _ in 0..<count {
            let operation = BlockOperation {
              usleep(1_500)
              if hasSanitizer { heartbeat.beat() }
            }
            operation.completionBlock = {
              if own { signal.waitUntilFinished() } else { lastRan.pass() }
              done.increment()
            }
            queue.addOperation(operation)
          }
          queue.addOperation {
            signal.start()
            lastRan.open()
          }
          try done.wait { $0 == count }
        }
      }
    }
  }
#endif
