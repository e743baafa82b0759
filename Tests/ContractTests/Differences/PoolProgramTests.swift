#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  /// Ordinary programs that a pool which goes wide can starve, or make dear. Each has a process of
  /// its own, because all queues share the threads.
  @Suite(.spawning, .serialized) struct PoolProgramTests {
    @Test func aPipelineLoadsWhatALowerClassIsWaitingFor() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (readers, crowd) = (makeQueue(at: .utility), BlockedCrowd())
          crowd.fillPool(with: 300, in: readers)

          // A stage waits until its item is taken, so all three need a thread at once.
          let loader = makeQueue(at: .userInitiated, limit: 3)
          let (read, parsed, loaded) = (Rendezvous(), Rendezvous(), Gate())
          loader.addOperation { for _ in 0..<10 { read.give() } }
          loader.addOperation {
            for _ in 0..<10 {
              read.take()
              parsed.give()
            }
          }
          loader.addOperation {
            for _ in 0..<10 { parsed.take() }
            loaded.open()
          }
          try loaded.wait()
          crowd.release.open()
          try readers.drain()
        }
      }
    }

    /// Each gives readers and a loader the same quality, where Foundation has two sets of threads.
    @Test(arguments: ["readers", "loader", "loader's queue, after its first use"])
    func aQualityThatFoundationIgnoresTakesNoThreadFromAQueue(setOn place: String) async {
      await #expect(processExitsWith: .success) { [place = place as String] in
        try await onOwnThread {
          let (loaded, running) = (Gate(), Locked(0))
          let readers = (0..<600).map { _ in makeQueue(at: place == "readers" ? .default : .utility)
          }
          for queue in readers {
            let reader = BlockOperation {
              running.update { $0 += 1 }
              loaded.pass()
            }
            if place == "readers" { reader.qualityOfService = .utility }
            queue.addOperation(reader)
          }
          while !running.stays(running.value) {}

          let loader = BlockOperation { loaded.open() }
          let queue = makeQueue(at: place == "readers" ? .utility : .default)
          queue.addOperation {}
          try queue.drain()
          if place == "loader" {
            loader.qualityOfService = .utility
          } else {
            queue.qualityOfService = .utility
          }
          queue.addOperation(loader)
          try loaded.wait()
          for queue in readers { try queue.drain() }
        }
      }
    }

    /// Only a release build starts operations fast enough for a worker to think of napping.
    @Test func emptyOperationsKeepAThreadAwakeBesideAParkedOne() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, parked, lastRan) = (OperationQueue.make(limit: 3), BlockedCrowd(), Gate())
          parked.add(1, to: queue)
          try parked.running.wait { $0 == 1 }
          for _ in 0..<(hasSanitizer ? 30_000 : 600_000) {
            queue.addOperation {}
            Heartbeat.current.beat()
          }
          queue.addOperation { lastRan.open() }

          // A thread that waits for a core is runnable, so load does not pass for sleep.
          var (looks, idleLooks) = (0, 0)
          try eventually(progress: { queue.operationCount }) {
            looks += 1
            if ProcessProbe.runnableThreadCount == 1 { idleLooks += 1 }
            return lastRan.isOpen
          }
          #expect(idleLooks <= 20 + looks / 4, "Asleep at \(idleLooks) of \(looks) looks")
          parked.release.open()
          try queue.drain()
        }
      }
    }

    @Test func blockedCompletionBlocksDoNotHoldBackOtherQueues() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (lock, ran, completed) = (NSLock(), Locked(0), Locked(0))
          try lock.withLock {
            for _ in 0..<300 {
              let operation = BlockOperation { ran.increment() }
              operation.completionBlock = { lock.withLock { _ = completed.increment() } }
              makeQueue(at: .userInitiated).addOperation(operation)
            }
            try ran.wait { $0 == 300 }
          }
          try completed.wait { $0 == 300 }
        }
      }
    }
  }

  /// Hands an item from one thread to another, with no buffer between them.
  private struct Rendezvous {
    private let given = DispatchSemaphore(value: 0)
    private let taken = DispatchSemaphore(value: 0)

    func give() {
      given.signal()
      taken.wait()
    }

    func take() {
      given.wait()
      taken.signal()
    }
  }
#endif
