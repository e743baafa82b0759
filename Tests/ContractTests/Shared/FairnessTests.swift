import Foundation
import TestSupport
import Testing

/// A test of threads has a process of its own, because all queues share them.
@Suite(.spawning, .serialized) struct FairnessTests {
  @Test(arguments: [-1, 1])
  func endlessBacklogsDoNotShutOutAnotherQueue(limit: Int) async {
    await #expect(processExitsWith: .success) { [limit = limit as Int] in
      try await onOwnThread {
        let cores = ProcessInfo.processInfo.activeProcessorCount
        let busy = (0..<3 * cores).map { _ in OperationQueue.make(limit: limit) }
        let (runs, newcomerRan) = (Locked(0), Gate())
        @Sendable func replenish(_ queue: OperationQueue) {
          if !newcomerRan.isOpen { queue.addOperation { replenish(queue) } }
          runs.increment()
        }
        for queue in busy { for _ in 0..<100 { replenish(queue) } }
        try eventually { runs.value > 200 * busy.count }
        OperationQueue().addOperation { newcomerRan.open() }
        try newcomerRan.wait()
        for queue in busy { try queue.drain() }
      }
    }
  }

  /// A raw value of nil stands for closures.
  @Test(arguments: [(8, 4), (4, nil), (nil, -4), (-4, -8)] as [(Int?, Int?)], [false, true])
  func endlessStreamDoesNotShutOutLowerPrioritiesAtTheDefaultLimit(
    priorities: (stream: Int?, others: Int?), hasUnderlyingQueue: Bool
  ) throws {
    let underlying = hasUnderlyingQueue ? DispatchQueue(label: "one") : nil
    let (queue, left) = (OperationQueue.make(suspended: true, on: underlying), Locked(100))
    @Sendable func add(at priority: Int?, _ body: @escaping @Sendable () -> Void) {
      guard let priority else { return queue.addOperation(body) }
      let operation = BlockOperation(block: body)
      operation.queuePriority = Operation.QueuePriority(rawValue: priority)!
      queue.addOperation(operation)
    }
    @Sendable func replenish() { if left.value > 0 { add(at: priorities.stream, replenish) } }
    for _ in 0..<300 { replenish() }
    for _ in 0..<100 { add(at: priorities.others) { left.update { $0 -= 1 } } }
    defer { withExtendedLifetime(underlying) { left.value = 0 } }
    try queue.resumeAndDrain()
    #expect(left.value == 0)
  }

  #if os(Linux)
    @Test(.enabled(if: ProcessProbe.usableCores > 1), arguments: [-1, 2])
    func readyWorkTakesAnIdleCoreFromBehindAComputingOperation(limit: Int) async {
      await #expect(processExitsWith: .success) { [limit = limit as Int] in
        try await onOwnThread {
          let (queue, gauge) = (OperationQueue.make(limit: limit), Gauge())
          queue.addOperation {
            gauge.measure {
              queue.addOperation { gauge.measure {} }
              let deadline = ContinuousClock.now + .seconds(15)
              while gauge.peak < 2, ContinuousClock.now < deadline {}
            }
          }
          try queue.drain()
          #expect(gauge.peak == 2)
        }
      }
    }
  #endif
}
