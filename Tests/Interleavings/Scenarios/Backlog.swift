import Foundation
import MiniOps

extension Scenario {
  /// Bare closures, which run from their places in the line and are wrapped only on demand.
  static let backlog: [Scenario] = [
    Scenario("backlog-wait") {
      let backlog = Backlog()
      race({
        backlog.queue.waitUntilAllOperationsAreFinished()
        expect(backlog.log.get() == [1, 2, 3, 4], "The wait returned early.")
      })
    },
    Scenario("backlog-list") {
      let (backlog, listed) = (Backlog(), Shared<[Operation]>([]))
      race({ listed.set(backlog.queue.operations) })
      expect(listed.get().allSatisfy(\.isFinished), "An operation that was seen did not finish.")
      backlog.expectOrder([1, 2, 3, 4])
    },
    Scenario("backlog-add") {
      let backlog = Backlog()
      race({
        backlog.add(5)
        backlog.queue.addOperation(backlog.log.probe(6))
      })
      backlog.expectOrder([1, 2, 3, 4, 5, 6])
    },
    Scenario("backlog-barrier") {
      let backlog = Backlog()
      race({
        backlog.queue.addBarrierBlock { backlog.log.update { $0.append(5) } }
        backlog.queue.addOperation(backlog.log.probe(6))
      })
      backlog.expectOrder([1, 2, 3, 4, 5, 6])
    },
    Scenario("backlog-cancel-all") {
      let backlog = Backlog()
      race({ backlog.queue.cancelAllOperations() })
      backlog.expectOrder(Array([1, 2, 3, 4].prefix(backlog.log.get().count)))
    },
    Scenario("backlog-deinit-waits") {
      let backlog = Backlog()
      backlog.queue.addOperation { [waiter = WaitOnDeinit(backlog.queue)] in _ = waiter }
      for number in 5...6 { backlog.add(number) }
      race()
      backlog.expectOrder([1, 2, 3, 4, 5, 6])
    },
    Scenario("backlog-urgent") {
      let (queue, log) = (OperationQueue(limit: 1), Log([]))
      let urgent = log.probe(0)
      urgent.queuePriority = .high
      race({
        for number in 1...2 { queue.addOperation { log.update { $0.append(number) } } }
        queue.addOperation(urgent)
      })
      // The first closure had the slot from the moment that it was added.
      expect(log.get() == [1, 0, 2] || log.get() == [1, 2, 0], "The order was \(log.get()).")
    },
    Scenario("backlog-suspended") {
      let (queue, log) = (OperationQueue(limit: 1), Log([]))
      queue.isSuspended = true
      race(
        { for number in 1...3 { queue.addOperation { log.update { $0.append(number) } } } },
        { queue.isSuspended = false })
      expect(log.get() == [1, 2, 3], "The order was \(log.get()).")
    },
    Scenario("backlog-slot-comes-free") {
      let (queue, log) = (OperationQueue(limit: 1), Log([]))
      let holder = queue.addAndStart(Callback())
      race(
        { for number in 1...3 { queue.addOperation { log.update { $0.append(number) } } } },
        { holder.finish() })
      expect(log.get() == [1, 2, 3], "The order was \(log.get()).")
    },
    // The slot that the first frees is left for the second, until an event catches up.
    Scenario("backlog-slot-left-free", workers: .spinning) {
      let (queue, log) = (OperationQueue(limit: 1), Log([]))
      let probes = (1...3).map { log.probe($0) }
      queue.addOperations(probes, waitUntilFinished: false)
      race({ probes[2].queuePriority = .high })
      expect(log.get() == [1, 2, 3] || log.get() == [1, 3, 2], "The order was \(log.get()).")
    },
    Scenario("backlog-changing-quality", workers: .anyQuality) {
      let (queue, log) = (OperationQueue(limit: 1), Log([]))
      let probes = (1...3).map { log.probe($0) }
      (probes[0].qualityOfService, probes[2].qualityOfService) = (.utility, .userInitiated)
      race({ for probe in probes { queue.addOperation(probe) } })
      expect(log.get() == [1, 2, 3], "The order was \(log.get()).")
    },
    Scenario("backlog-dependents-and-completions") {
      let (queue, log, record) = (OperationQueue(limit: 1), Log([]), Record())
      let chain = (1...4).map { log.probe($0) }
      for (earlier, later) in zip(chain, chain.dropFirst()) { later.addDependency(earlier) }
      chain[1].completionBlock = record.completion
      queue.addOperations(chain, waitUntilFinished: false)
      race()
      expect(log.get() == [1, 2, 3, 4] && record.completions == 1, "The order was \(log.get()).")
    },
  ]
}

/// A serial queue with closures 1 to 4.
private struct Backlog {
  let queue = OperationQueue(limit: 1)
  let log = Log([])

  init() {
    for number in 1...4 { add(number) }
  }

  func add(_ number: Int) {
    queue.addOperation { [log] in log.update { $0.append(number) } }
  }

  func expectOrder(_ order: [Int]) {
    expect(log.get() == order && queue.operationCount == 0, "The order was \(log.get()).")
  }
}

private final class WaitOnDeinit: Sendable {
  private let queue: OperationQueue

  init(_ queue: OperationQueue) {
    self.queue = queue
  }

  deinit { queue.waitUntilAllOperationsAreFinished() }
}
