import Foundation
import TestSupport
import Testing

/// Serialized, because each blocked thread can cost Foundation a second.
@Suite(.blocking, .serialized) struct BlockedWorkTests {
  @Test(arguments: [-1, 2])
  func workAddedByAnOperationThatThenBlocksStillRuns(limit: Int) throws {
    let (queue, innerRan) = (OperationQueue.make(limit: limit), Gate())
    queue.addOperation {
      queue.addOperation { innerRan.open() }
      innerRan.pass()
    }
    try innerRan.wait()
  }

  @Test(arguments: [-1, 2])
  func workMadeReadyByAnOperationThatThenBlocksStillRuns(limit: Int) throws {
    let (queue, key) = (OperationQueue.make(limit: limit), Operation())
    let dependent = ReadinessOperation(answering: nil)
    dependent.addDependency(key)
    queue.add(dependent)
    queue.addOperation {
      key.start()
      dependent.ran.pass()
    }
    try dependent.ran.wait()
  }

  @Test(arguments: [-1, 2])
  func dependentsReleasedTogetherDoNotWaitOnEachOther(limit: Int) throws {
    let (queue, source) = (OperationQueue.make(limit: limit), Operation())
    let dependents = [BlockedOperation(), BlockedOperation()]
    for dependent in dependents { dependent.addDependency(source) }
    queue.addOperations(dependents + [source], waitUntilFinished: false)
    for dependent in dependents { try dependent.started.wait() }
    for dependent in dependents { dependent.release.open() }
  }

  /// There are more waiters than Dispatch has threads.
  @Test(arguments: [false, true]) func laterWorkMayWaitForABacklog(inCompletionBlocks: Bool) throws
  {
    let (queue, later, isAllAdded) = (OperationQueue(), OperationQueue(), Gate())
    let (backlog, returnCount) = (DispatchGroup(), Locked(0))
    let waiter: @Sendable () -> Void = {
      if backlog.wait(timeout: .now() + Patience.long) == .success { returnCount.increment() }
    }
    for index in 0..<600 {
      backlog.enter()
      let operation = BlockOperation {
        isAllAdded.pass()
        backlog.leave()
      }
      if inCompletionBlocks && index < 300 { operation.completionBlock = waiter }
      queue.addOperation(operation)
    }
    for _ in 0..<300 where !inCompletionBlocks { later.addOperation(waiter) }
    isAllAdded.open()
    try returnCount.wait { $0 == 300 }
  }
}
