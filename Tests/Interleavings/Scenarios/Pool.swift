import Foundation
import MiniOps
import MiniOpsCore

extension Scenario {
  /// The real pool. Each run also checks that it ends with no thread, request or timer.
  static let pool: [Scenario] = [
    Scenario("pool-idle-time-out", on: ExploredSystem()) {
      addOne(to: queueWithIdleThread())
    },
    // One quality has more idle threads than cores, so one exits when another quality needs a thread.
    Scenario("pool-idle-thread-replaced", on: ExploredSystem()) {
      let (queue, semaphore) = (OperationQueue(), Semaphore(value: 0))
      queue.addOperation { semaphore.wait() }
      queue.addOperation { semaphore.signal() }
      pass(milliseconds: 100)
      queue.qualityOfService = .utility
      addOne(to: queue)
    },
    // One starts the monitor, which goes to sleep while the other calls it.
    Scenario("pool-first-adds", on: ExploredSystem()) {
      let (first, second) = (Probe(), Probe())
      race({ OperationQueue().addOperation(first) }, { OperationQueue().addOperation(second) })
      expect(first.hasRunOnce && second.hasRunOnce, "One did not run.")
    }.limited(toPreemptions: 1),
    Scenario("pool-wake-monitor", on: ExploredSystem()) {
      addOne(to: queueWithOnlyMonitor())
    },
    Scenario("pool-refused-thread", on: ExploredSystem()) {
      let queue = queueWithOnlyMonitor()
      ExploredSystem.current.refusalsLeft = 2
      addOne(to: queue)
    },
    Scenario("pool-refused-monitor", on: ExploredSystem(refusals: 2)) {
      addOne(to: OperationQueue())
    },
    // There is one core, so the second queue gets the thread that the first gives up.
    Scenario("pool-two-queues", on: ExploredSystem()) {
      let (queue, first) = (queueWithIdleThread(), Probe())
      queue.addOperation(first)
      addOne(to: OperationQueue())
      expect(first.hasRunOnce, "The first queue's operation did not run.")
    },
    // Turns take no time here, so a thread naps as soon as another ends a turn during its own.
    Scenario("pool-resting-threads", on: ExploredSystem(cores: 2)) {
      let queues = [queueWithIdleThread(), OperationQueue(), OperationQueue()]
      let semaphore = Semaphore(value: 0)
      for queue in queues { queue.addOperation {} }
      pass(milliseconds: 100)
      for queue in queues.dropFirst() { queue.addOperation {} }
      queues[0].addOperation { semaphore.wait() }
      race({ OperationQueue().addOperation { semaphore.signal() } })
      expect(queues.allSatisfy { $0.operationCount == 0 }, "An operation is stuck.")
    }.limited(toPreemptions: 1),
    // The second request is left to the thread that is waking, whose job then blocks for it.
    Scenario("pool-waking-thread-blocks", on: ExploredSystem()) {
      let (first, second, semaphore) = (
        queueWithIdleThread(), OperationQueue(), Semaphore(value: 0)
      )
      second.qualityOfService = .utility
      second.addOperation {}
      pass(milliseconds: 100)
      first.addOperation { semaphore.wait() }
      race({ second.addOperation { semaphore.signal() } })
      expect(first.operationCount + second.operationCount == 0, "An operation is stuck.")
    }.limited(toPreemptions: 1),
    Scenario("pool-blocked-thread", on: ExploredSystem()) {
      let (queue, semaphore) = (queueWithIdleThread(), Semaphore(value: 0))
      queue.addOperation { semaphore.wait() }
      race({ queue.addOperation { semaphore.signal() } })
      expect(queue.operationCount == 0, "An operation is stuck.")
    },
  ]
}

private func addOne(to queue: OperationQueue) {
  let operation = Probe()
  race({ queue.addOperation(operation) })
  expect(operation.hasRunOnce, "It did not run.")
}

/// The pool's only thread has exited, and its monitor is asleep.
func queueWithOnlyMonitor() -> OperationQueue {
  let queue = OperationQueue()
  queue.addOperation {}
  settle()
  return queue
}

func queueWithIdleThread() -> OperationQueue {
  let queue = OperationQueue()
  queue.addOperation {}
  pass(milliseconds: 100)
  return queue
}
