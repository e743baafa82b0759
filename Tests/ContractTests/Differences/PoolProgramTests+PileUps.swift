#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  // Programs that stay small, or finish, on Foundation only because it runs the oldest work first.
  extension PoolProgramTests {
    @Test(
      .disabled(if: hasSanitizer, "Sanitizers multiply the memory."),
      arguments: ["plain", "dependency", "limit", "lock", "blocking"])
    func aProducerDoesNotRunFarAheadOfItsConsumer(kind: String) async {
      await #expect(processExitsWith: .success) { [kind = kind as String] in
        try await onOwnThread {
          let (producer, consumer) = (OperationQueue.make(limit: 1), OperationQueue())
          let (items, lock, isLinked) = (Holdings(), NSLock(), kind == "dependency")
          if kind == "limit" {
            consumer.maxConcurrentOperationCount = 2 * Affinity.current.coreCount
          }
          let blocks = kind == "blocking"
          if blocks { producer.maxConcurrentOperationCount = Affinity.current.coreCount + 14 }
          for _ in 0..<400 {
            let pages = Locked(0)
            let consume = BlockOperation {
              (kind == "lock" ? lock : NSLock()).withLock { compute(for: .milliseconds(8)) }
              items.free(pages.value)
            }
            let produce = BlockOperation {
              if blocks { Thread.sleep(forTimeInterval: 0.005) }
              pages.value = items.allocate()
              if !isLinked { consumer.addOperation(consume) }
            }
            if isLinked {
              consume.addDependency(produce)
              consumer.addOperation(consume)
            }
            producer.addOperation(produce)
          }
          try eventually(progress: { items.count }) {
            producer.operationCount + consumer.operationCount == 0
          }
          #expect(items.peak <= 150 + 2 * Affinity.current.coreCount)
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers multiply the memory."))
    func downloadsThatFinishInCallbacksDoNotRunFarAheadOfTheirDecoder() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (downloads, decoder) = (OperationQueue.make(limit: 1), OperationQueue())
          let (network, items) = (DispatchQueue(label: "network"), Holdings())
          for _ in 0..<400 {
            let download = TwoFlagsOperation { finish in
              network.asyncAfter(deadline: .now() + .milliseconds(1)) {
                let pages = items.allocate()
                for tile in 1...8 {
                  decoder.addOperation {
                    compute(for: .milliseconds(3))
                    if tile == 8 { items.free(pages) }
                  }
                }
                finish()
              }
            }
            downloads.addOperation(download)
          }
          try eventually(progress: { items.count }) {
            downloads.operationCount + decoder.operationCount == 0
          }
          #expect(items.peak <= 150 + 2 * Affinity.current.coreCount)
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers need descriptors of their own."))
    func jobsWithAQueueEachDoNotAllOpenTheirFiles() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let limit = 400 + 4 * Affinity.current.coreCount
          try #require(ProcessProbe.setLimit(RLIMIT_NOFILE, to: limit))
          let (failures, jobsLeft) = (Locked(0), Locked(limit + 100))
          for _ in 0..<jobsLeft.value {
            let (queue, job) = (OperationQueue(), Locked((file: Int32(-1), stepsLeft: 4)))
            for _ in 0..<4 {
              queue.addOperation {
                job.update { if $0.file < 0 { $0.file = open("/dev/null", O_RDONLY) } }
                compute(for: .milliseconds(1))
                let (file, stepsLeft) = job.update {
                  $0.stepsLeft -= 1
                  return $0
                }
                if file < 0 { failures.increment() }
                guard stepsLeft == 0 else { return }
                close(file)
                jobsLeft.update { $0 -= 1 }
              }
            }
          }
          try eventually(progress: { jobsLeft.value }) { jobsLeft.value == 0 }
          #expect(failures.value == 0)
        }
      }
    }
  }

  /// Counts blocks of 2 MB. Unlike `malloc`, it gives their pages back at once.
  private struct Holdings {
    private static let size = 2 << 20
    private let counts = Locked((now: 0, peak: 0))

    var count: Int { counts.value.now }
    var peak: Int { counts.value.peak }

    /// Returns the block's address.
    func allocate() -> Int {
      counts.update { $0 = ($0.now + 1, max($0.peak, $0.now + 1)) }
      let pages = mmap(nil, Self.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)!
      memset(pages, 1, Self.size)
      return Int(bitPattern: pages)
    }

    func free(_ address: Int) {
      munmap(UnsafeMutableRawPointer(bitPattern: address), Self.size)
      counts.update { $0.now -= 1 }
    }
  }
#endif
