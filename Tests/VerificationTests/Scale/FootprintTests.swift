#if os(Linux)
  @testable import BenchKit
  import Foundation
  import MiniOps
  import TestSupport
  import Testing

  /// Each runs in a process of its own. Sanitizers hold on to freed memory, so they are left out.
  @Suite(.spawning, .serialized, .disabled(if: hasSanitizer)) struct FootprintTests {
    @Test func memoryStaysFlatWhileTenMillionStreamThrough() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread(within: Settings.timeLimit) {
          let queue = OperationQueue()
          // One that never leaves, so that the queue cannot rely on ever being empty.
          let lodger = Operation()
          let never = Operation()
          lodger.addDependency(never)
          queue.addOperation(lodger)

          func stream(_ count: Int) {
            for _ in 0..<count / 1_000 {
              queue.addOperations((0..<1_000).map { _ in Operation() }, waitUntilFinished: true)
              Heartbeat.current.beat()
            }
          }
          stream(100_000)
          let before = Meter.heapBytes
          stream(Settings.million * 10)
          #expect(Meter.heapBytes - before < 600_000)
          #expect(queue.operations == [lodger])
        }
      }
    }

    /// glibc takes a slower path for a block of over 1,000 bytes, which a program that makes a queue for
    /// each batch pays for every one.
    @Test func aQueueIsASmallAllocation() async {
      await #expect(processExitsWith: .success) {
        typealias Function = @convention(c) (UnsafeRawPointer) -> Int
        let size = unsafeBitCast(try #require(dlsym(nil, "malloc_usable_size")), to: Function.self)
        // The allocator may round up a block that it reuses.
        let queues = (0..<100).map { _ in OperationQueue() }
        let sizes = queues.map { size(Unmanaged.passUnretained($0).toOpaque()) }
        #expect(sizes.contains { $0 <= 1_000 })
        withExtendedLifetime(queues) {}
      }
    }

    @Test func aQueueGivesBackTheBuffersOfABurst() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread(within: Settings.timeLimit) {
          let queue = OperationQueue()
          func burst(_ count: Int) throws {
            queue.isSuspended = true
            let never = Operation()
            let operations = (0..<count).map { _ in Operation() }
            let latecomers = operations.prefix(count / 2)
            for operation in latecomers { operation.addDependency(never) }
            queue.addOperations(operations, waitUntilFinished: false)
            // These become ready out of order, which fills the heap as well as the lines.
            never.start()
            queue.maxConcurrentOperationCount = count
            queue.isSuspended = false
            try Background { queue.waitUntilAllOperationsAreFinished() }
              .join(progress: { queue.operationCount })
          }
          try burst(1_000)
          let before = Meter.heapBytes
          try burst(Settings.million)
          try eventually { Meter.heapBytes - before < 600_000 }
          withExtendedLifetime(queue) {}
        }
      }
    }

    @Test func aQueueInUseGivesBackTheMemoryOfABurstOfClosures() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread(within: Settings.timeLimit) {
          let (queue, release) = (OperationQueue(), Gate())
          queue.addOperation { release.pass() }
          let before = Meter.heapBytes
          queue.isSuspended = true
          for _ in 0..<Settings.million { queue.addOperation {} }
          queue.isSuspended = false
          try eventually(progress: { queue.operationCount }) { queue.operationCount == 1 }
          #expect(Meter.heapBytes - before < 600_000)
          release.open()
        }
      }
    }

    /// Foundation's takes 1,440 bytes.
    @Test func aQueueWithOneClosureIsSmall() async {
      await #expect(processExitsWith: .success) {
        let before = Meter.heapBytes
        let queues = (0..<2_000).map { _ in OperationQueue() }
        for queue in queues {
          queue.isSuspended = true
          queue.addOperation {}
        }
        #expect(Meter.heapBytes - before < 1_600 * queues.count)
      }
    }

    @Test func manyQueuesHoldLittleOnceTheyAreIdle() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread(within: Settings.timeLimit) {
          let (queues, runs) = ((0..<2_000).map { _ in OperationQueue() }, Locked(0))
          for (index, queue) in queues.enumerated() {
            queue.maxConcurrentOperationCount = [-1, 1, 3][index % 3]
            if index % 5 == 0 { queue.underlyingQueue = .global() }
          }
          let before = Meter.heapBytes
          // The second round begins with the buffers freed.
          for round in 1...2 {
            for queue in queues {
              for priority in [Operation.QueuePriority.low, .normal, .high] {
                let operation = Operation()
                (operation.queuePriority, operation.qualityOfService) = (priority, .utility)
                operation.completionBlock = { runs.increment() }
                queue.addOperation(operation)
                for _ in 0..<3 { queue.addOperation { runs.increment() } }
              }
            }
            try eventually(progress: { runs.value }) { runs.value == round * 12 * queues.count }
            try eventually { Meter.heapBytes - before < 1_000 * queues.count }
          }
        }
      }
    }

    @Test func aQueueGivesBackTheBuffersOfABurstOfClosuresAndBarriers() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread(within: Settings.timeLimit) {
          let queue = OperationQueue()
          func burst(_ count: Int) throws {
            queue.isSuspended = true
            for _ in 0..<count {
              queue.addOperation {}
              queue.addBarrierBlock {}
            }
            queue.isSuspended = false
            try Background { queue.waitUntilAllOperationsAreFinished() }
              .join(progress: { queue.operationCount })
          }
          try burst(100)
          let before = Meter.heapBytes
          try burst(100_000)
          try eventually { Meter.heapBytes - before < 600_000 }
          withExtendedLifetime(queue) {}
        }
      }
    }
  }
#endif
