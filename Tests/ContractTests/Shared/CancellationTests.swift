import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct CancellationTests {
  @Test(arguments: [false, true])
  func cancelledOperationIsStartedButSkipsMain(cancelledBeforeAdding: Bool) throws {
    let (operation, log) = (TracedOperation(), EventLog())
    let completions = operation.countCompletions()
    try runSerially { queue in
      if cancelledBeforeAdding { operation.cancel() }
      queue.add(operation, log.operation("dependent", after: [operation]))
      if !cancelledBeforeAdding { operation.cancel() }
    }
    #expect(operation.calls.events == ["cancel", "start"])
    #expect(operation.isFinished && operation.isCancelled && !operation.isExecuting)
    #expect(log.events == ["dependent"])
    try completions.expectExactlyOne()
  }

  @Test(arguments: [false, true])
  func mainIsSkippedThoughAnOverrideHasYetToSayCancelled(isQueued: Bool) throws {
    /// Unchecked because it adds only a constant.
    final class Lagging: Operation, @unchecked Sendable {
      let hasRun = Locked(false)

      override var isCancelled: Bool { false }
      override func main() { hasRun.value = true }
    }
    let (queue, operation) = (OperationQueue(), Lagging())
    operation.addDependency(Operation())
    if isQueued { queue.add(operation) }
    operation.cancel()
    if isQueued { try queue.drain() } else { operation.start() }
    #expect(operation.isFinished && !operation.hasRun.value)
  }

  @Test func soIsThatOfOneWhichAlsoOverridesIsFinished() {
    /// Unchecked because it adds only a constant.
    final class Lagging: Operation, @unchecked Sendable {
      let hasRun = Locked(false)

      override var isCancelled: Bool { false }
      override var isFinished: Bool { hasRun.value }
      override func main() { hasRun.value = true }
    }
    let operation = Lagging()
    operation.cancel()
    operation.start()
    #expect(!operation.hasRun.value)
  }

  @Test func cancellingWhileExecutingOnlySetsTheFlag() throws {
    let (queue, operation, log) = (OperationQueue.make(limit: 1), BlockedOperation(), EventLog())
    queue.add(operation, log.operation("next"))
    try operation.started.wait()
    operation.cancel()
    #expect(operation.isCancelled && operation.isExecuting && !operation.isFinished)
    #expect(log.stays([]))
    operation.release.open()
    try queue.drain()
    #expect(operation.isCancelled && operation.isFinished)
  }

  @Test func cancellingInOneBlockDoesNotSkipTheNext() {
    let (operation, log) = (BlockOperation(), EventLog())
    operation.addExecutionBlock { [unowned operation] in operation.cancel() }
    operation.addExecutionBlock { log.record("second") }
    operation.start()
    #expect(operation.isCancelled && log.events == ["second"])
  }

  @Test func cancellingAfterFinishingChangesNothing() throws {
    let (operation, parked) = (Operation(), try ParkedOperation())
    operation.start()
    parked.operation.finish()
    for finished in [operation, parked.operation] {
      finished.cancel()
      #expect(!finished.isCancelled)
    }
  }

  @Test func cancellingOutsideAQueueDoesNotFinish() throws {
    let (operation, dependent) = (TracedOperation(), Operation())
    let completions = operation.countCompletions()
    dependent.addDependency(operation)
    operation.cancel()
    #expect(completions.stays(0))
    #expect(operation.isCancelled && !operation.isFinished && !dependent.isReady)
    operation.start()
    #expect(operation.isFinished && dependent.isReady)
    #expect(operation.calls.events == ["cancel", "start"])
    try completions.expectExactlyOne()
  }

  @Test func cancelledOperationStopsWaitingForItsDependencies() throws {
    let (queue, dependency, log) = (OperationQueue(), Operation(), EventLog())
    let operation = log.operation("ran", after: [dependency])
    queue.addOperation(operation)
    operation.cancel()
    #expect(operation.isReady)
    try queue.drain()
    #expect(log.events.isEmpty && !dependency.isCancelled && !dependency.isFinished)
    #expect(operation.dependencies == [dependency])
  }

  @Test func dependencyFinishingLaterDoesNotRestartACancelledOperation() throws {
    let (dependency, operation) = (Operation(), TracedOperation())
    operation.addDependency(dependency)
    operation.cancel()
    try runSerially { $0.add(operation) }
    dependency.start()
    #expect(operation.calls.stays(["cancel", "start"]))
  }

  @Test func cancelledOperationStillNeedsAFreeSlot() throws {
    let (parked, operation) = (try ParkedOperation(), TracedOperation())
    parked.queue.add(operation)
    operation.cancel()
    #expect(operation.calls.stays(["cancel"]) && !operation.isFinished)
    parked.operation.finish()
    try operation.join()
  }

  @Test func cancelledOperationStillNeedsARunningQueue() throws {
    let (queue, operation) = (OperationQueue.make(suspended: true), TracedOperation())
    queue.add(operation)
    operation.cancel()
    #expect(operation.calls.stays(["cancel"]) && queue.operations == [operation])
    try queue.resumeAndDrain()
    #expect(operation.isFinished)
  }

  @Test func readinessOverrideStillHoldsACancelledOperation() throws {
    let (queue, operation) = (OperationQueue.make(limit: 1), ReadinessOperation(answering: false))
    queue.add(operation)
    operation.cancel()
    try queue.runWhatIsReady()
    #expect(!operation.isFinished)
    operation.announce(ready: true)
    try queue.drain()
    #expect(operation.isFinished && !operation.ran.isOpen)
  }

  @Test func cancelAllCallsEachOverrideAndLeavesTheQueueUsable() throws {
    let queue = OperationQueue.make(limit: 1)
    let executing = try HeldOperation.executing(in: queue)
    let (ready, waiting, later) = (TracedOperation(), TracedOperation(), TracedOperation())
    waiting.addDependency(Operation())
    queue.add(ready, waiting)
    queue.cancelAllOperations()
    #expect(executing.isCancelled && !executing.isFinished)
    queue.add(later)
    executing.finish()
    try queue.drain()
    #expect(ready.calls.events == ["cancel", "start"])
    #expect(waiting.calls.events == ["cancel", "start"])
    #expect(later.calls.events == ["start", "main"])
  }

  @Test func cancelAllSparesOtherQueuesAndOperationsThatRefuse() throws {
    final class Stubborn: BlockOperation, @unchecked Sendable {
      override func cancel() {}
    }
    let (other, log) = (OperationQueue(), EventLog())
    let stubborn = Stubborn { log.record("stubborn") }
    try runSerially { queue in
      queue.add(stubborn)
      other.add(log.operation("dependent", after: [stubborn]))
      queue.cancelAllOperations()
    }
    try other.drain()
    #expect(log.events == ["stubborn", "dependent"])
  }

  @Test func operationMayCancelItsWholeQueue() throws {
    let later = TracedOperation()
    try runSerially { queue in
      queue.addOperation { queue.cancelAllOperations() }
      queue.add(later)
    }
    #expect(later.calls.events == ["cancel", "start"])
  }

  @Test func dependencyAddedAfterCancellingHoldsNothingBack() throws {
    let operation = Operation()
    operation.cancel()
    operation.addDependency(Operation())
    #expect(operation.isReady)
    try runSerially { $0.add(operation) }
  }
}
