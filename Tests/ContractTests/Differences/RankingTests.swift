import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct RankingTests {
  let log = EventLog()

  @Test func priorityIsReadThroughItsGetter() throws {
    final class Urgent: BlockOperation, @unchecked Sendable {
      override var queuePriority: Operation.QueuePriority {
        get { .veryHigh }
        set {}
      }
    }
    try runSerially {
      $0.add(log.operation("high", priority: .high), Urgent { log.record("urgent") })
    }
    #expect(log.events == ["urgent", "high"])
  }

  @Test func qualityOfServiceIsReadThroughItsGetter() throws {
    final class Interactive: BlockOperation, @unchecked Sendable {
      override var qualityOfService: QualityOfService {
        get { .userInteractive }
        set {}
      }
    }
    try runThroughOneFreeSlot {
      $0.add(log.operation("high", priority: .high), Interactive { log.record("interactive") })
    }
    #expect(log.events == ["interactive", "high"])
  }

  @Test(arguments: [Operation.QueuePriority.normal, .low])
  func priorityChangeAppliesToAnOperationRankedByItsQuality(to priority: Operation.QueuePriority)
    throws
  {
    let demoted = log.operation("demoted", quality: .userInteractive)
    try runThroughOneFreeSlot { queue in
      queue.add(demoted, log.operation("plain"))
      demoted.queuePriority = priority
    }
    #expect(log.events == ["plain", "demoted"])
  }

  @Test(arguments: [QualityOfService.userInteractive, .utility])
  func queueQualityDoesNotReorderClosuresAndOperations(quality: QualityOfService) throws {
    try runThroughOneFreeSlot { queue in
      queue.qualityOfService = quality
      queue.add(log.operation("1"))
      queue.addOperation { log.record("2") }
      queue.add(log.operation("3"))
    }
    #expect(log.events == ["1", "2", "3"])
  }

  @Test func dependentsReleasedIntoAnIdleQueueAreRankedAsAWhole() throws {
    let (queue, source) = (OperationQueue.make(limit: 1), Operation())
    let priorities: [Operation.QueuePriority] = [.low, .veryLow, .high, .normal, .veryHigh]
    for priority in priorities {
      queue.add(log.operation("\(priority.rawValue)", priority: priority, after: [source]))
    }
    source.start()
    try queue.drain()
    #expect(log.events == ["8", "4", "0", "-4", "-8"])
  }

  @Test func dependentsWithReadinessOverridesAreRankedWithTheRest() throws {
    let (queue, source) = (OperationQueue.make(limit: 1), Operation())
    let overriding = ReadinessOperation(answering: nil)
    overriding.queuePriority = .high
    let plain = (0..<2).map { _ in BlockOperation { log.record("\(overriding.ran.isOpen)") } }
    for dependent in [plain[0], overriding, plain[1]] {
      dependent.addDependency(source)
      queue.add(dependent)
    }
    source.start()
    try queue.drain()
    #expect(log.events == ["true", "true"])
  }

  @Test func priorityAndSuspensionApplyToTheBacklogOfTheDefaultLimit() throws {
    let (queue, first) = (OperationQueue.make(on: DispatchQueue(label: "one")), BlockedOperation())
    queue.add(first)
    try first.started.wait()
    queue.add(log.operation("low", priority: .low))
    queue.add(log.operation("high", priority: .high))
    queue.isSuspended = true
    first.release.open()
    try first.join()
    #expect(log.stays([]))
    try queue.resumeAndDrain()
    #expect(log.events == ["high", "low"])
  }

  @Test func backlogOfTheDefaultLimitKeepsItsOrderHoweverLong() throws {
    let queue = OperationQueue.make(on: DispatchQueue(label: "one"))
    for _ in 0..<3 {
      let log = EventLog()
      queue.isSuspended = true
      queue.add(log.operation("low", priority: .low))
      for _ in 0..<300 {
        let operation = log.operation("high", priority: .high)
        operation.completionBlock = {}
        queue.add(operation)
      }
      try queue.resumeAndDrain()
      #expect(log.events.firstIndex(of: "low") == 300)
    }
  }

  @Test func priorityChangeAppliesOnASerialQueueWhateverTheQuality() throws {
    let raised = log.operation("raised", quality: .userInteractive)
    let lowered = log.operation("lowered", quality: .utility)
    try runSerially { queue in
      queue.add(lowered, log.operation("plain"), raised)
      raised.queuePriority = .veryHigh
      lowered.queuePriority = .low
    }
    #expect(log.events == ["raised", "plain", "lowered"])
  }

  @Test func secondReportDuringAFinishDoesNotFreeTheSlotBeforeDependentsAreRanked() throws {
    let parked = try ParkedOperation()
    let (dependent, later) = (ReadinessOperation(answering: nil), HeldOperation())
    dependent.addDependency(parked.operation)
    parked.queue.add(dependent, later)
    dependent.duringNextAsk.value = { parked.operation.finish() }
    parked.operation.finish()

    try later.started.wait()
    #expect(dependent.ran.isOpen)
    later.finish()
  }
}
