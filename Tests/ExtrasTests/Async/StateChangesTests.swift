import Foundation
import MiniOpsExtras
import TestSupport
import Testing

/// The tutorial kind: it keeps all of its state itself, and never calls `super.start()`.
///
/// Sendable because `lock` guards every variable. It is held while notifying, as is common.
private final class HandWritten: Operation, @unchecked Sendable {
  private let lock = NSRecursiveLock()
  private var flags: Set<String> = []

  override var isReady: Bool { super.isReady && has("isReady") }
  override var isExecuting: Bool { has("isExecuting") && !has("isFinished") }
  override var isFinished: Bool { has("isFinished") }
  override var isCancelled: Bool { has("isCancelled") }

  override func start() { raise("isExecuting") }

  override func cancel() { raise("isCancelled") }

  func raise(_ key: String) {
    lock.withLock {
      willChangeValue(forKey: key)
      flags.insert(key)
      didChangeValue(forKey: key)
    }
  }

  private func has(_ key: String) -> Bool { lock.withLock { flags.contains(key) } }
}

/// Reads an operation's states in a task.
private struct Observer {
  let states = Locked<[OperationState]>([])
  let task: Spawned<Void>

  init(_ operation: Operation) {
    let stream = operation.stateChanges()
    task = Spawned { [states] in
      for await state in stream { states.update { $0.append(state) } }
    }
  }

  func all() throws -> [OperationState] {
    try task.join()
    return states.value
  }
}

@Suite(.blocking) struct StateChangesTests {
  let queue = OperationQueue()

  @Test func reportsEachStateAsItIsReached() throws {
    let (key, operation) = (Operation(), AsyncOperation())
    operation.addDependency(key)
    let observer = Observer(operation)
    #expect(observer.states.stays([]))
    key.start()
    try observer.states.wait { $0 == [.ready] }
    queue.addOperation(operation)
    try observer.states.wait { $0 == [.ready, .executing] }
    operation.cancel()
    try observer.states.wait { $0 == [.ready, .executing, .cancelled] }
    operation.finish()
    #expect(try observer.all() == [.ready, .executing, .cancelled, .finished])
  }

  @Test func readinessThatComesFromCancellingIsNotReported() throws {
    let operation = Operation()
    operation.addDependency(Operation())
    let observer = Observer(operation)
    queue.addOperation(operation)
    operation.cancel()
    #expect(try observer.all() == [.cancelled, .finished])
  }

  @Test func aLateObserverBeginsWithWhatItMissed() throws {
    let operation = try queue.occupyOneSlot()
    let midway = Observer(operation)
    try midway.states.wait { $0 == [.ready, .executing] }
    operation.finish()
    #expect(try midway.all() == [.ready, .executing, .finished])
    #expect(try Observer(operation).all() == [.ready, .executing, .finished])
  }

  @Test func followsAHandWrittenSubclass() throws {
    let operation = HandWritten()
    let observer = Observer(operation)
    queue.addOperation(operation)
    #expect(observer.states.stays([]))
    operation.raise("isReady")
    try observer.states.wait { $0 == [.ready, .executing] }
    operation.raise("isExecuting")
    operation.raise("isFinished")
    #expect(try observer.all() == [.ready, .executing, .finished])
  }

  @Test func aSubclassesOwnCancelledFlagIsReportedByTheEnd() throws {
    let operation = HandWritten()
    let observer = Observer(operation)
    operation.raise("isReady")
    operation.start()
    operation.cancel()
    operation.raise("isFinished")
    #expect(try observer.all() == [.ready, .executing, .cancelled, .finished])
  }

  @Test func aSubclassThatFinishesWithoutStartingNeverExecutes() throws {
    let operation = HandWritten()
    let observer = Observer(operation)
    queue.addOperation(operation)
    operation.raise("isFinished")
    #expect(try observer.all() == [.finished])
  }

  @Test func observingThatRacesWithRunningMissesNothing() throws {
    let subjects = (0..<200).map { _ in (operation: Operation(), observer: Locked<Observer?>(nil)) }
    try raceInLockstep(
      over: subjects, { $0.operation.start() },
      against: { $0.observer.value = Observer($0.operation) })
    #expect(
      try subjects.allSatisfy { try $0.observer.value?.all() == [.ready, .executing, .finished] })
  }

  @Test(arguments: ["dropped", "cancelled", "finished"])
  func letsGoOfTheOperationWhenTheStreamIs(_ fate: String) throws {
    func observe() throws -> Weak<Operation> {
      let operation = Operation()
      if fate == "dropped" {
        _ = operation.stateChanges()
      } else {
        let observer = Observer(operation)
        if fate == "cancelled" { observer.task.cancel() } else { operation.start() }
        try observer.task.join()
      }
      return Weak(operation)
    }
    try observe().waitUntilFreed()
  }
}
