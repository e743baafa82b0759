import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct FinishingTests {
  enum Notice: CaseIterable {
    case key, alias, keyPath

    func send(from operation: Operation) {
      switch self {
      case .key: operation.notifying("isFinished")
      case .alias: operation.notifying("finished")
      case .keyPath:
        operation.willChangeValue(for: \.isFinished)
        operation.didChangeValue(for: \.isFinished)
      }
    }
  }

  @Test(arguments: Notice.allCases)
  func notificationFinishesOnlyIfTheGetterAgrees(notice: Notice) throws {
    let (parked, log) = (try ParkedOperation(), EventLog())
    let completions = parked.operation.countCompletions()
    parked.queue.add(log.operation("next"))
    notice.send(from: parked.operation)
    #expect(log.stays([]))
    parked.operation.reportsFinished.value = true
    notice.send(from: parked.operation)
    try log.wait(for: "next")
    try completions.expectExactlyOne()
  }

  @Test func otherKeysAndWillChangeDoNotFinish() throws {
    let (parked, log) = (try ParkedOperation(), EventLog())
    parked.queue.add(log.operation("next"))
    parked.operation.reportsFinished.value = true
    for key in ["isExecuting", "executing", "isReady", "isCancelled", "state", "Finished", ""] {
      parked.operation.notifying(key)
    }
    parked.operation.didChangeValue(for: \.isExecuting)
    parked.operation.didChangeValue(for: \.name)
    parked.operation.willChangeValue(forKey: "isFinished")
    #expect(log.stays([]))
    parked.operation.didChangeValue(forKey: "isFinished")
    try log.wait(for: "next")
  }

  @Test func reportingFinishedWhenStartReturnsNeedsNoNotification() throws {
    final class Silent: HeldOperation, @unchecked Sendable {
      override func start() { reportsFinished.value = true }
    }
    let (operation, log) = (Silent(), EventLog())
    let completions = operation.countCompletions()
    try runSerially { $0.add(operation, log.operation("dependent", after: [operation])) }
    #expect(log.events == ["dependent"])
    try completions.expectExactlyOne()
  }

  @Test func finishingInsideStartFreesTheSlotBeforeStartReturns() throws {
    final class Lingering: HeldOperation, @unchecked Sendable {
      let (release, returned) = (Gate(), Gate())
      override func start() {
        finish()
        release.pass()
        returned.open()
      }
    }
    let (queue, operation) = (OperationQueue.make(limit: 1), Lingering())
    let completions = operation.countCompletions()
    queue.add(operation, BlockOperation { operation.release.open() })
    try operation.returned.wait()
    try completions.expectExactlyOne()
  }

  @Test func claimingToBeAsynchronousDoesNotDelayFinishing() throws {
    final class Claimant: Operation, @unchecked Sendable {
      override var isAsynchronous: Bool { true }
    }
    let operation = Claimant()
    try runSerially { $0.add(operation) }
    #expect(operation.isFinished)
  }

  @Test func unfinishedOperationHoldsItsSlotWithoutClaimingToBeAsynchronous() throws {
    let (parked, log) = (try ParkedOperation(), EventLog())
    parked.queue.add(log.operation("next", priority: .veryHigh))
    #expect(!parked.operation.isAsynchronous)
    #expect(log.stays([]) && parked.queue.operationCount == 2)
    parked.operation.finish()
    try log.wait(for: "next")
  }

  @Test func repeatedReportsFinishOnceAndFreeOneSlot() throws {
    let parked = try ParkedOperation()
    let (second, third, dependent) = (HeldOperation(), HeldOperation(), Operation())
    let completions = parked.operation.countCompletions()
    dependent.addDependency(parked.operation)
    dependent.addDependency(third)
    parked.queue.add(second, third)
    for isFinished in [true, true, false, true] {
      parked.operation.notifying("isFinished") {
        parked.operation.reportsFinished.value = isFinished
      }
    }
    try second.started.wait()
    try completions.expectExactlyOne()
    #expect(!third.started.isOpen && !dependent.isReady)
    second.finish()
    try third.started.wait()
    third.finish()
    try eventually { dependent.isReady }
  }

  @Test func callbackOperationStartedByHandFinishesAtItsNotification() throws {
    let (operation, dependent) = (HeldOperation(), Operation())
    let completions = operation.countCompletions()
    dependent.addDependency(operation)
    operation.start()
    #expect(!dependent.isReady)
    operation.finish()
    #expect(dependent.isReady)
    try completions.expectExactlyOne()
  }

  @Test(arguments: [
    ["isFinished", "finished"], ["isReady", "ready"], ["isExecuting", "executing"],
  ])
  func notificationCallsItsGetterOnTheNotifyingThread(keys: [String]) throws {
    final class Watched: HeldOperation, @unchecked Sendable {
      let reads = Locked<[(key: String, thread: Thread)]>([])
      override var isFinished: Bool { note("isFinished", super.isFinished) }
      override var isReady: Bool { note("isReady", super.isReady) }
      override var isExecuting: Bool { note("isExecuting", super.isExecuting) }

      private func note(_ key: String, _ answer: Bool) -> Bool {
        reads.update { $0.append((key, Thread.current)) }
        return answer
      }
    }
    let (queue, operation) = (OperationQueue.make(suspended: true), Watched())
    queue.add(operation)
    for key in keys {
      operation.reads.value = []
      operation.notifying(key)
      #expect(operation.reads.value.contains { $0.key == keys[0] && $0.thread === Thread.current })
    }
    queue.isSuspended = false
    try operation.started.wait()
    operation.finish()
  }
}
