import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct ReadinessRaceTests {
  @Test(arguments: [-1, 1]) func addingWorkAsksAHeldOperationAgain(limit: Int) throws {
    let (queue, held) = (OperationQueue.make(limit: limit), ReadinessOperation(answering: false))
    let dependent = Operation()
    dependent.addDependency(held)
    queue.add(held)
    #expect(held.ran.staysClosed())
    held.answer.value = true
    queue.add(dependent)
    try dependent.join()
  }

  let queue = OperationQueue.make(limit: 1)

  @Test func overrideIsAskedAtEveryEventThatCouldChangeItsAnswer() throws {
    let (operation, kept, removed) = (
      ReadinessOperation(answering: false), Operation(), Operation()
    )
    queue.isSuspended = true
    let events: KeyValuePairs<String, () -> Void> = [
      "added": { queue.add(operation) },
      "dependency added": { operation.addDependency(kept) },
      "another dependency added": { operation.addDependency(removed) },
      "dependency removed": { operation.removeDependency(removed) },
      "last dependency finished": { kept.start() },
      "notified": { operation.notifying("isReady") },
      "cancelled": { operation.cancel() },
    ]
    for (name, event) in events {
      operation.timesAsked.value = 0
      event()
      #expect(operation.timesAsked.value > 0, "\(name)")
    }
    operation.announce(ready: true)
    try queue.resumeAndDrain()
  }

  /// The getter chooses its answer, and before it returns another thread notifies the opposite.
  @Test(arguments: [false, true], [false, true])
  func newerNotificationBeatsAStaleAnswer(staleAnswer: Bool, whileAdding: Bool) throws {
    let operation = ReadinessOperation(answering: staleAnswer && whileAdding)
    if !whileAdding {
      // An unfinished dependency keeps the queue from asking of its own accord.
      operation.answer.value = nil
      operation.addDependency(Operation())
      queue.isSuspended = true
      queue.add(operation)
      operation.answer.value = staleAnswer
    }
    let (asked, overtaken) = (Gate(), Gate())
    operation.duringNextAsk.value = {
      asked.open()
      overtaken.pass()
    }
    let loser = Background { whileAdding ? queue.add(operation) : operation.notifying("isReady") }
    try asked.wait()
    try withDeadline { operation.announce(ready: !staleAnswer) }
    overtaken.open()
    try loser.join()
    queue.isSuspended = false
    if staleAnswer {
      try queue.runWhatIsReady()
      #expect(!operation.ran.isOpen)
      operation.announce(ready: true)
    }
    try operation.ran.wait()
  }

  @Test func notificationFromInsideTheGetterIsNotLost() throws {
    let operation = ReadinessOperation(answering: false)
    operation.duringNextAsk.value = { operation.announce(ready: true) }
    try withDeadline { queue.add(operation) }
    try operation.ran.wait()
  }

  @Test func notificationWhileTheRestOfItsBatchIsBeingAddedIsNotLost() throws {
    let (first, second) = (
      ReadinessOperation(answering: false), ReadinessOperation(answering: true)
    )
    second.duringNextAsk.value = { first.announce(ready: true) }
    try withDeadline { queue.addOperations([first, second], waitUntilFinished: true) }
    #expect(first.ran.isOpen)
  }

  @Test func dependencyFinishingWhileItsDependentIsBeingAddedIsNotLost() throws {
    let (operation, dependency) = (ReadinessOperation(answering: nil), Operation())
    operation.addDependency(dependency)
    operation.duringNextAsk.value = { dependency.start() }
    try withDeadline { queue.add(operation) }
    try operation.ran.wait()
  }

  @Test func freeRaceBetweenNotifyingAndAddingLosesNothing() throws {
    let operations = (0..<300).map { _ in ReadinessOperation(answering: false) }
    let turn = Locked(-1)
    let notifier = Background {
      for (index, operation) in operations.enumerated() {
        guard turn.comesToSatisfy({ $0 >= index }) else { return }
        operation.announce(ready: true)
      }
    }
    for (index, operation) in operations.enumerated() {
      turn.value = index
      queue.add(operation)
      try operation.ran.wait()
    }
    try notifier.join()
  }

  @Test func notifiedNoWithdrawsAnOperationThatHasASlot() throws {
    let stalled = StalledQueue()
    let operation = ReadinessOperation(answering: true)
    stalled.queue.add(operation)
    operation.announce(ready: false)
    stalled.release.open()
    try stalled.queue.runWhatIsReady()
    #expect(!operation.ran.isOpen)
    operation.announce(ready: true)
    try operation.ran.wait()
  }

  @Test(arguments: [-1, 1])
  func silentOverrideIsAskedAgainEachTimeReadyWorkRunsOut(limit: Int) throws {
    let (queue, operation) = (
      OperationQueue.make(limit: limit), ReadinessOperation(answering: false)
    )
    queue.add(operation)
    for _ in 0..<3 {
      operation.timesAsked.value = 0
      queue.addOperation {}
      try operation.timesAsked.wait { $0 > 0 }
    }
    queue.addOperation { operation.answer.value = true }
    try operation.ran.wait()
  }

  @Test func silentOverrideIsAskedAgainWhenAnOperationFinishesFromOutside() throws {
    let parked = try ParkedOperation()
    parked.queue.maxConcurrentOperationCount = 2
    let silent = ReadinessOperation(answering: false)
    parked.queue.addOperation(silent)
    // Each turn of the underlying queue lets one worker ask, until no question is outstanding.
    for _ in 0..<3 { parked.queue.underlyingQueue?.sync {} }

    silent.answer.value = true
    parked.operation.finish()
    try silent.ran.wait()
  }
}
