import Foundation
import MiniOps
import MiniOpsCore

extension Scenario {
  /// The real pool. Each run also checks that it ends with no thread, request or timer.
  static let pool: [Scenario] = [
    Scenario("pool-idle-time-out", on: ExploredSystem()) {
      addOne(to: queueWithIdleThread())
    },
    // At the ceiling, an idle thread has to exit to make room for one of another quality.
    Scenario("pool-idle-thread-replaced", on: ExploredSystem(threads: 2)) {
      let queue = queueWithIdleThread()
      queue.qualityOfService = .utility
      addOne(to: queue)
    },
    // The monitor has yet to run, so it goes to sleep during the race.
    Scenario("pool-wake-monitor", on: ExploredSystem()) {
      addOne(to: OperationQueue())
    },
    // Dispatch's thread comes just as the monitor gives up on it.
    Scenario("pool-late-dispatch", on: ExploredSystem(dispatchDelay: 2_000_000)) {
      let queue = OperationQueue()
      settle()
      addOne(to: queue)
    },
    // The plain thread that should take the place of Dispatch's is refused.
    Scenario("pool-refused-fallback", on: ExploredSystem(dispatchDelay: 2_000_000)) {
      let (queue, operation) = (OperationQueue(), Probe())
      queue.addOperation(operation)
      pass(milliseconds: 1)
      ExploredSystem.current.refusalsLeft = 1
      race()
      expect(operation.hasRunOnce, "It did not run.")
    },
    Scenario("pool-refused-thread", on: ExploredSystem()) {
      let queue = OperationQueue()
      settle()
      ExploredSystem.current.refusalsLeft = 2
      addOne(to: queue)
    },
    Scenario("pool-refused-monitor", on: ExploredSystem(refusals: 2)) {
      addOne(to: OperationQueue())
    },
    Scenario("pool-refused-waiter-helps", on: ExploredSystem()) {
      let (queue, operation) = (OperationQueue(), Probe { ExploredSystem.current.refusalsLeft = 0 })
      ExploredSystem.current.refusalsLeft = .max
      queue.addOperation(operation)
      race({ operation.waitUntilFinished() })
      expect(operation.hasRunOnce, "It did not run.")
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
    Scenario("pool-blocked-thread", on: ExploredSystem()) {
      let (queue, semaphore) = (queueWithIdleThread(), Semaphore(value: 0))
      queue.addOperation { semaphore.wait() }
      race({ queue.addOperation { semaphore.signal() } })
      expect(queue.operationCount == 0, "An operation is stuck.")
    },
    // The ceiling is one thread, so only the waiter can run what it waits for.
    Scenario("pool-waiter-helps", on: ExploredSystem(threads: 2)) {
      let (queue, inner) = (queueWithIdleThread(), Probe())
      queue.addOperation { inner.waitUntilFinished() }
      race({ queue.addOperation(inner) })
      expect(inner.hasRunOnce && queue.operationCount == 0, "An operation is stuck.")
    },
  ]
}

private func addOne(to queue: OperationQueue) {
  let operation = Probe()
  race({ queue.addOperation(operation) })
  expect(operation.hasRunOnce, "It did not run.")
}

private func queueWithIdleThread() -> OperationQueue {
  let queue = OperationQueue()
  queue.addOperation {}
  pass(milliseconds: 100)
  return queue
}
