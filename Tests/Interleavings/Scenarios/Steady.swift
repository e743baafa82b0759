import MiniOps

extension Scenario {
  /// A backlog on the steady path, where closures are lazy and run in a reused operation.
  static let steady: [Scenario] = [
    Scenario("steady-wait", workers: .steady) {
      let backlog = Backlog()
      race({
        backlog.queue.waitUntilAllOperationsAreFinished()
        expect(backlog.log.get() == [1, 2, 3, 4], "The wait returned early.")
      })
    },
    Scenario("steady-list", workers: .steady) {
      let (backlog, listed) = (Backlog(), Shared<[Operation]>([]))
      race({ listed.set(backlog.queue.operations) })
      expect(listed.get().allSatisfy(\.isFinished), "An operation that was seen did not finish.")
      backlog.expectOrder([1, 2, 3, 4])
    },
    Scenario("steady-add", workers: .steady) {
      let backlog = Backlog()
      race({
        backlog.add(5)
        backlog.queue.addOperation(backlog.log.probe(6))
      })
      backlog.expectOrder([1, 2, 3, 4, 5, 6])
    },
    Scenario("steady-barrier", workers: .steady) {
      let backlog = Backlog()
      race({
        backlog.queue.addBarrierBlock { backlog.log.update { $0.append(5) } }
        backlog.queue.addOperation(backlog.log.probe(6))
      })
      backlog.expectOrder([1, 2, 3, 4, 5, 6])
    },
    Scenario("steady-cancel-all", workers: .steady) {
      let backlog = Backlog()
      race({ backlog.queue.cancelAllOperations() })
      backlog.expectOrder(Array([1, 2, 3, 4].prefix(backlog.log.get().count)))
    },
    Scenario("steady-deinit-waits", workers: .steady) {
      let backlog = Backlog()
      backlog.queue.addOperation { [waiter = WaitOnDeinit(backlog.queue)] in _ = waiter }
      for number in 5...6 { backlog.add(number) }
      race()
      backlog.expectOrder([1, 2, 3, 4, 5, 6])
    },
    Scenario("steady-dependents-and-completions", workers: .steady) {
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
