import Foundation
import TestSupport
import Testing

/// One state that notifies the key it leaves and the key it enters. It has its tutorial's flaws:
/// `cancel()` finishes it early, and `start()` can undo a quick finish.
final class StateEnumOperation: Operation, @unchecked Sendable {
  enum State: String {
    case ready = "isReady"
    case executing = "isExecuting"
    case finished = "isFinished"
  }

  @Boxed var state = State.ready {
    willSet {
      willChangeValue(forKey: state.rawValue)
      willChangeValue(forKey: newValue.rawValue)
    }
    didSet {
      didChangeValue(forKey: oldValue.rawValue)
      didChangeValue(forKey: state.rawValue)
    }
  }
  let startReturned = Gate()
  private let work: @Sendable (StateEnumOperation) -> Void

  init(_ work: @escaping @Sendable (StateEnumOperation) -> Void = { _ in }) { self.work = work }

  override var isAsynchronous: Bool { true }
  override var isReady: Bool { super.isReady && state == .ready }
  override var isExecuting: Bool { state == .executing }
  override var isFinished: Bool { state == .finished }

  override func main() { work(self) }
  override func cancel() { state = .finished }

  override func start() {
    main()
    state = .executing
    startReturned.open()
  }
}

@Suite(.blocking) struct StateEnumTests {
  let queue = OperationQueue.make(limit: 1)
  let log = EventLog()

  @Test func waitsForItsDependencyAndThenHoldsItsDependent() throws {
    let (key, operation) = (Operation(), StateEnumOperation { _ in log.record("work") })
    operation.addDependency(key)
    queue.add(operation, log.operation("dependent", after: [operation]))
    #expect(log.stays([]))
    key.start()
    try operation.startReturned.wait()
    #expect(log.stays(["work"]))
    operation.state = .finished
    try log.wait(for: "dependent")
  }

  @Test func cancellingWhileExecutingFinishesIt() throws {
    let operation = StateEnumOperation()
    let completions = operation.countCompletions()
    queue.add(operation, log.operation("next"))
    try operation.startReturned.wait()
    operation.cancel()
    try log.wait(for: "next")
    operation.state = .finished
    try completions.expectExactlyOne()
  }

  @Test func undoingAQuickFinishDoesNotStallTheQueue() throws {
    let operation = StateEnumOperation { $0.state = .finished }
    let completions = operation.countCompletions()
    queue.add(operation, log.operation("dependent", after: [operation]))
    try log.wait(for: "dependent")
    try operation.startReturned.wait()
    #expect(operation.isExecuting && !operation.isFinished)
    try eventually { queue.operationCount == 0 }
    try completions.expectExactlyOne()
  }
}
