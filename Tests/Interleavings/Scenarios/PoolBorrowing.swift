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
    // The pool must take back a request that waits behind a blocked body.
    Scenario("pool-borrowed-thread-blocks", on: .lending) {
      let (queues, semaphore) = (queuesAfterCallbacks(), Semaphore(value: 0))
      queues[0].addOperation { semaphore.wait() }
      race({ queues[1].addOperation { semaphore.signal() } })
      expect(queues.allSatisfy { $0.operationCount == 0 }, "An operation is stuck.")
    }.limited(toPreemptions: 1),
    Scenario("pool-borrowed-thread-waits", on: .lending) {
      let (queues, inner) = (queuesAfterCallbacks(), Probe())
      queues[0].addOperation { queues[1].addOperations([inner], waitUntilFinished: true) }
      race()
      expect(inner.hasRunOnce && queues[0].operationCount == 0, "An operation is stuck.")
    }.limited(toPreemptions: 1),
  ]
}

/// Two queues, each of which has just had two callbacks in quick succession.
private func queuesAfterCallbacks() -> [OperationQueue] {
  let (queues, callbacks) = ([OperationQueue(), OperationQueue()], (0..<4).map { _ in Callback() })
  for (index, callback) in callbacks.enumerated() { queues[index / 2].addOperation(callback) }
  pass(milliseconds: 100)
  for callback in callbacks { callback.finish() }
  return queues
}
