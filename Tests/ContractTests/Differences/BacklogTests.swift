import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct BacklogTests {
  @Test func backlogLeavesRoomOnTheUnderlyingQueue() throws {
    let underlying = DispatchQueue(label: "underlying")
    try expectOtherWorkToOvertakeABacklog(in: .make(on: underlying), on: underlying)
  }

  @Test(arguments: [-1, 1]) func waitingBarriersMoveToANewUnderlyingQueue(limit: Int) throws {
    let (underlying, key) = (DispatchQueue(label: "underlying"), DispatchSpecificKey<Bool>())
    let (queue, runsThere) = (OperationQueue.make(limit: limit), Locked(0))
    underlying.setSpecific(key: key, value: true)
    queue.isSuspended = true
    for _ in 0..<3 {
      queue.addBarrierBlock {
        if DispatchQueue.getSpecific(key: key) == true { runsThere.increment() }
      }
    }
    queue.underlyingQueue = underlying
    queue.isSuspended = false
    try queue.drain()
    #expect(runsThere.value == 3)
  }

  @Test func backlogSurvivesEveryKindOfEditInAnyOrder() throws {
    let (queue, hub, sink) = (OperationQueue.make(limit: 1), Operation(), Operation())
    let backlog = (0..<2000).map { _ in Operation() }
    let miscounts = try withDeadline {
      var miscounts = 0
      for (index, operation) in backlog.enumerated() {
        operation.addDependency(hub)
        sink.addDependency(operation)
        queue.addOperation(operation)
        if index.isMultiple(of: 2) { queue.addBarrierBlock {} }
        if queue.operationCount != index + 1 { miscounts += 1 }
      }
      for (index, operation) in backlog.enumerated().shuffled() {
        sink.removeDependency(operation)
        operation.queuePriority = .high
        index.isMultiple(of: 3) ? operation.cancel() : operation.removeDependency(hub)
      }
      queue.waitUntilAllOperationsAreFinished()
      return miscounts
    }
    #expect(miscounts == 0 && sink.isReady && backlog.allSatisfy(\.isFinished))
  }

  @Test(arguments: [-1, 8])
  func progressCountsFromAnyNumberOfThreads(limit: Int) throws {
    let queue = OperationQueue.make(limit: limit)
    queue.progress.totalUnitCount = 1000
    for _ in 0..<1000 {
      queue.addOperation {
        let own = Progress(totalUnitCount: 2)
        own.completedUnitCount = 1
        sched_yield()
      }
    }
    try queue.drain()
    #expect(queue.progress.completedUnitCount == 1000 && queue.progress.fractionCompleted == 1)
  }

  @Test(arguments: [1, -1])
  func progressMayBePausedAndCancelledWhileTheQueueRuns(limit: Int) throws {
    let queue = OperationQueue.make(limit: limit)
    let progress = queue.progress
    progress.totalUnitCount = 3000
    for number in 0..<3000 {
      queue.addOperation {
        if number % 2 == 0 { Progress(totalUnitCount: 1).completedUnitCount = 1 }
      }
    }
    try Background {
      while queue.operationCount > 0 {
        progress.pause()
        progress.resume()
        if progress.completedUnitCount > 2000 { progress.cancel() }
      }
    }.join { queue.operationCount }
    #expect(progress.completedUnitCount == 3000)
  }

  @Test(arguments: [1, -1])
  func aResumeThatOvertakesAnInheritedPauseIsNotLost(limit: Int) throws {
    /// Unchecked because `beforePause` is set before it is shared.
    final class Overtaken: Progress, @unchecked Sendable {
      var beforePause: () -> Void = {}

      override func pause() {
        beforePause()
        super.pause()
      }
    }
    let (queue, child) = (OperationQueue.make(limit: limit), Overtaken(parent: nil))
    child.beforePause = queue.progress.resume
    queue.progress.totalUnitCount = 2
    queue.progress.pause()
    queue.addOperation { Progress.current()?.addChild(child, withPendingUnitCount: 1) }
    try queue.drain()
    #expect(!queue.progress.isPaused && !child.isPaused)
  }

  @Test(arguments: [-1, 2])
  func progressMadeInsideMainAddsNoFractionsUnlessTheQueueIsSerial(limit: Int) throws {
    let (queue, seen) = (OperationQueue.make(limit: limit), Locked<Double?>(nil))
    queue.progress.totalUnitCount = 2
    queue.addOperation {
      let own = Progress(totalUnitCount: 2)
      own.completedUnitCount = 1
      seen.value = queue.progress.fractionCompleted
    }
    try queue.drain()
    #expect(seen.value == 0 && queue.progress.fractionCompleted == 0.5)
  }
}
