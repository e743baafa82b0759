import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct OrderTests {
  let log = EventLog()

  @Test func highestPriorityStartsFirstAndEqualsInTheOrderAdded() throws {
    let priorities: [Operation.QueuePriority] = [.normal, .veryLow, .veryHigh, .low, .high]
    try runSerially { queue in
      for round in ["a", "b"] {
        for priority in priorities {
          queue.add(log.operation("\(priority.rawValue)\(round)", priority: priority))
        }
      }
    }
    #expect(log.events == ["8a", "8b", "4a", "4b", "0a", "0b", "-4a", "-4b", "-8a", "-8b"])
  }

  @Test func dependentKeepsItsPlaceAheadOfLaterOperations() throws {
    let first = log.operation("A")
    try runSerially { $0.add(first, log.operation("B", after: [first]), log.operation("C")) }
    #expect(log.events == ["A", "B", "C"])
  }

  @Test func equalsStartInTheOrderAddedNotTheOrderTheyBecameReady() throws {
    let keys = (0..<50).map { _ in Operation() }
    try runSerially { queue in
      for (index, key) in keys.enumerated() { queue.add(log.operation("\(index)", after: [key])) }
      // Seven and fifty share no factor, so this visits every key, out of order.
      for index in 1...50 { keys[index * 7 % 50].start() }
    }
    #expect(log.events == (0..<50).map(String.init))
  }

  @Test func priorityNeverOverridesADependency() throws {
    let low = log.operation("low", priority: .veryLow)
    let high = log.operation("high", priority: .veryHigh, after: [low])
    try runSerially { $0.add(high, low, log.operation("normal")) }
    #expect(log.events == ["normal", "low", "high"])
  }

  @Test func batchIsRankedAsAWhole() throws {
    let queue = OperationQueue.make(limit: 1)
    queue.add(
      log.operation("low", priority: .low), log.operation("normal"),
      log.operation("high", priority: .high))
    try queue.drain()
    #expect(log.events == ["high", "normal", "low"])
  }

  @Test func dependentsReleasedTogetherAreRankedAsAWhole() throws {
    let source = Operation()
    let third = log.operation("third", after: [source])
    let second = log.operation("second", after: [source])
    let first = log.operation("first", priority: .high, after: [source])
    try runSerially { $0.add(source, second, third, first) }
    #expect(log.events == ["first", "second", "third"])
  }

  @Test func laterHigherPriorityDoesNotOvertakeAnOperationWithASlot() throws {
    for _ in 0..<20 {
      let (queue, log) = (OperationQueue.make(limit: 1), EventLog())
      let low = log.operation("low", priority: .veryLow)
      let high = log.operation("high", priority: .veryHigh)
      queue.addOperation(low)
      queue.addOperation(high)
      try queue.drain()
      #expect(log.events == ["low", "high"])
    }
  }

  @Test func changingPriorityMovesToTheBackOfTheNewLevel() throws {
    let (raised, lowered) = (log.operation("raised"), log.operation("lowered"))
    try runSerially { queue in
      queue.add(raised, lowered, log.operation("normal"))
      queue.add(log.operation("high", priority: .high), log.operation("low", priority: .low))
      raised.queuePriority = .high
      lowered.queuePriority = .low
      queue.add(log.operation("later", priority: .high))
    }
    #expect(log.events == ["high", "raised", "later", "normal", "low", "lowered"])
  }

  @Test func changingPriorityWhileWaitingForADependencyAlsoMovesToTheBack() throws {
    let dependency = Operation()
    let moved = log.operation("moved", after: [dependency])
    try runSerially { queue in
      queue.add(log.operation("normal"), moved, log.operation("high", priority: .high))
      moved.queuePriority = .high
      dependency.start()
    }
    #expect(log.events == ["high", "moved", "normal"])
  }

  @Test func changingPriorityAndBackLosesThePlaceButSettingTheSameDoesNot() throws {
    let moved = log.operation("moved", priority: .high)
    let unmoved = log.operation("unmoved", priority: .high)
    try runSerially { queue in
      queue.add(moved, unmoved, log.operation("last", priority: .high))
      unmoved.queuePriority = .high
      moved.queuePriority = .low
      moved.queuePriority = .high
    }
    #expect(log.events == ["unmoved", "last", "moved"])
  }

  @Test func qualityOfServiceRanksOperationsWithNoPriority() throws {
    let levels: [(Operation.QueuePriority, QualityOfService)] = [
      (.veryLow, .background), (.low, .utility), (.normal, .default), (.high, .userInitiated),
      (.veryHigh, .userInteractive),
    ]
    try runThroughOneFreeSlot { queue in
      for (priority, quality) in levels {
        queue.add(
          log.operation("\(priority) before", priority: priority),
          log.operation("\(priority) by quality", quality: quality),
          log.operation("\(priority) after", priority: priority))
      }
    }
    let expected = levels.reversed().flatMap { priority, _ in
      ["before", "by quality", "after"].map { "\(priority) \($0)" }
    }
    #expect(log.events == expected)
  }

  @Test func priorityThatIsSetBeatsQualityOfService() throws {
    try runThroughOneFreeSlot { queue in
      queue.add(
        log.operation("low", priority: .low, quality: .userInteractive),
        log.operation("plain"),
        log.operation("normal", priority: .normal, quality: .userInteractive),
        log.operation("high", priority: .high, quality: .utility))
    }
    #expect(log.events == ["high", "plain", "normal", "low"])
  }

  @Test func qualityOfServiceDoesNotRankASerialQueue() throws {
    try runSerially { queue in
      queue.add(
        log.operation("utility", quality: .utility), log.operation("plain"),
        log.operation("interactive", quality: .userInteractive))
    }
    #expect(log.events == ["utility", "plain", "interactive"])
  }

  @Test func operationsAreListedInTheOrderAdded() throws {
    let queue = OperationQueue.make(limit: 1)
    let executing = try HeldOperation.executing(in: queue)
    let waiting = [
      log.operation("low", priority: .low), log.operation("unready", after: [executing]),
      log.operation("high", priority: .high), log.operation("cancelled"),
    ]
    queue.addOperations(waiting, waitUntilFinished: false)
    waiting[0].queuePriority = .veryHigh
    waiting[3].cancel()
    #expect(queue.operations == [executing] + waiting && queue.operationCount == 5)
    executing.finish()
    try queue.drain()
    try eventually { queue.operations.isEmpty && queue.operationCount == 0 }
  }
}
