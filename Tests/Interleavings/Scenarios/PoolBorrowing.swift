import Foundation
import MiniOps
import MiniOpsCore

extension Scenario {
  /// The thread that the real pool borrows from Dispatch after quick callbacks.
  static let poolBorrowing: [Scenario] = [
    // A request comes just as the borrowed thread finds none left.
    Scenario("pool-borrowed-thread-leaves", on: .lending) {
      let (queues, probes) = (queuesAfterCallbacks(), [Probe(), Probe()])
      queues[0].addOperation(probes[0])
      race({ queues[1].addOperation(probes[1]) })
      expect(probes.allSatisfy(\.hasRunOnce), "An operation did not run.")
    }.limited(toPreemptions: 1),
    // The pool must take over a request that waits behind a blocked body.
    Scenario("pool-borrowed-thread-blocks", on: .lending) {
      let (queues, semaphore) = (queuesAfterCallbacks(), Semaphore(value: 0))
      queues[0].addOperation { semaphore.wait() }
      race({ queues[1].addOperation { semaphore.signal() } })
      expect(queues.allSatisfy { $0.operationCount == 0 }, "An operation is stuck.")
    }.limited(toPreemptions: 1),
  ]
}

/// Two serial queues whose last operations have only just finished in callbacks.
private func queuesAfterCallbacks() -> [OperationQueue] {
  let (queues, callbacks) = (
    [OperationQueue(limit: 1), OperationQueue(limit: 1)], [Callback(), Callback()]
  )
  for (queue, callback) in zip(queues, callbacks) { queue.addOperation(callback) }
  pass(milliseconds: 100)
  for callback in callbacks { callback.finish() }
  return queues
}
