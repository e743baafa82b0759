#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  // Operations that block for work which they have passed, and which Foundation would have run first.
  extension PoolProgramTests {
    @Test(.disabled(if: hasSanitizer, "Sanitizers spend the budget for extra threads."))
    func dependentsMayBlockForAllThatWasReadyBeforeThem() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, index) = (OperationQueue(), DispatchGroup())
          let pairs = (0..<2_000).flatMap { _ in
            index.enter()
            let (parse, link) = (BlockOperation { index.leave() }, BlockOperation { index.wait() })
            link.addDependency(parse)
            return [parse, link]
          }
          queue.addOperations(pairs, waitUntilFinished: false)
          try queue.drain()
          #expect(pairs.allSatisfy { $0.isFinished })
        }
      }
    }

    /// Few of these queues reach their own bound before they have taken every thread between them.
    @Test(.disabled(if: hasSanitizer, "Sanitizers spend the budget for extra threads."))
    func blockedDependentsInManyQueuesLeaveThreadsForWhatTheyPassed() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queues, gauge) = ((0..<20).map { _ in OperationQueue() }, Gauge())
          for queue in queues {
            let table = DispatchGroup()
            table.enter()
            let pairs = (0..<50).flatMap { _ in
              let (header, render) = (
                Operation(), BlockOperation { gauge.measure { table.wait() } }
              )
              render.addDependency(header)
              return [header, render]
            }
            queue.addOperations(
              pairs + [BlockOperation { table.leave() }], waitUntilFinished: false)
          }
          for queue in queues { try queue.drain() }
          #expect(gauge.peak < 200 + 2 * ProcessInfo.processInfo.activeProcessorCount)
        }
      }
    }
  }
#endif
