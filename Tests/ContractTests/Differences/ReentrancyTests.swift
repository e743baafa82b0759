import Foundation
import TestSupport
import Testing

/// No user code runs under a lock, so any of it may call back in.
@Suite(.blocking) struct ReentrancyTests {
  let queue = OperationQueue.make(limit: 1)
  let log = EventLog()

  @Test func everyOverrideMayCallBackIn() throws {
    let (first, second) = (MeddlingOperation(in: queue), MeddlingOperation(in: queue))
    let cancelled = MeddlingOperation(in: queue)
    try withDeadline {
      queue.isSuspended = true
      second.addDependency(first)
      queue.add(second, cancelled)
      queue.addBarrierBlock { meddle(with: queue) }
      OperationQueue().add(first)
      first.waitUntilFinished()
      cancelled.addDependency(second)
      cancelled.removeDependency(second)
      cancelled.queuePriority = .high
      cancelled.cancel()
      queue.isSuspended = false
      queue.waitUntilAllOperationsAreFinished()
      queue.add(MeddlingOperation(in: queue))
      queue.cancelAllOperations()
      queue.waitUntilAllOperationsAreFinished()
    }
    #expect(first.isFinished && second.isFinished && cancelled.isFinished)
  }

  enum LastRelease: CaseIterable {
    case closure, barrier, droppedBarrier, completion, replacedCompletion
    case removedDependency, freedDependent, earlyFinish
  }

  @Test(arguments: LastRelease.allCases)
  func deinitMayCallBackIn(at lastRelease: LastRelease) throws {
    let bystander = Operation()
    @Sendable func closure() -> @Sendable () -> Void {
      let captured = OnDeinit {
        meddle(with: queue, bystander)
        queue.addOperation { log.record("added by deinit") }
      }
      return { _ = captured }
    }
    try withDeadline {
      queue.isSuspended = true
      switch lastRelease {
      case .closure: queue.addOperation(closure())
      case .barrier: queue.addBarrierBlock(closure())
      case .droppedBarrier:
        queue.addBarrierBlock(closure())
        queue.cancelAllOperations()
      case .completion:
        bystander.completionBlock = closure()
        queue.add(bystander)
      case .replacedCompletion:
        bystander.completionBlock = closure()
        bystander.completionBlock = nil
      case .removedDependency:
        bystander.addDependency(BlockOperation(block: closure()))
        queue.add(bystander)
        bystander.removeDependency(bystander.dependencies[0])
      case .freedDependent:
        BlockOperation(block: closure()).addDependency(bystander)
      case .earlyFinish:
        queue.add(StateEnumOperation { [work = closure()] _ in work() })
        queue.operations[0].cancel()
      }
      queue.isSuspended = false
    }
    try log.wait(for: "added by deinit")
  }

  @Test func deinitOnAWorkerMayWaitForTheQueue() throws {
    queue.isSuspended = true
    queue.addOperation { [captured = OnDeinit(waitForMoreWork)] in _ = captured }
    queue.isSuspended = false
    try log.wait(for: "waited")
    #expect(log.events == ["more work", "waited"])
  }

  @Sendable private func waitForMoreWork() {
    queue.addOperations([log.operation("more work")], waitUntilFinished: true)
    log.record("waited")
  }

  @Test func queueSubclassDeinitMayUseOtherQueues() throws {
    final class Owner: OperationQueue, @unchecked Sendable {
      let farewell: OnDeinit
      init(_ farewell: OnDeinit) { self.farewell = farewell }
    }
    Owner(OnDeinit(waitForMoreWork)).addOperation {}
    try log.wait(for: "waited")
  }

  enum Rival: CaseIterable { case waitUntilFinished, addDependency, cancelAll, addBehindBarrier }

  /// One thread holds the operation's lock and notifies, while another is inside a call that needs
  /// that lock for a getter.
  @Test(arguments: Rival.allCases)
  func notifyingUnderOwnLockDoesNotDeadlock(against rival: Rival) throws {
    let operation = SelfLockingOperation(in: queue)
    let occupant = try HeldOperation.executing(in: queue)
    queue.addBarrierBlock {}
    if rival != .addBehindBarrier { queue.add(operation) }
    let dependent = Operation()
    try withDeadline {
      operation.lock.withLock {
        let call = Background {
          switch rival {
          case .waitUntilFinished: operation.waitUntilFinished()
          case .addDependency: dependent.addDependency(operation)
          case .cancelAll: queue.cancelAllOperations()
          case .addBehindBarrier: queue.add(operation)
          }
        }
        // A call that needs no getter just returns, which is as good.
        _ = call.staysBlocked()
        operation.notifying("isReady")
        if rival != .addBehindBarrier { operation.finish() }
        return call
      }
    }.join()
    occupant.finish()
    try queue.drain()
    #expect(operation.isFinished && dependent.isReady)
  }

  @Test func graphOfSelfLockingOperationsDrains() throws {
    let queue = OperationQueue.make(limit: 3)
    let operations = (0..<200).map { _ in SelfLockingOperation(in: queue) }
    try withDeadline {
      for (index, operation) in operations.enumerated() {
        if index.isMultiple(of: 3), index > 0 { operation.addDependency(operations[index - 1]) }
        operation.lock.withLock { queue.add(operation) }
        if index.isMultiple(of: 7) { operation.cancel() }
        if index.isMultiple(of: 20) { queue.addBarrierBlock {} }
      }
      for operation in operations { operation.waitUntilFinished() }
    }
    try queue.drain()
    #expect(queue.operationCount == 0)
  }
}

/// Reads and writes enough of `queue` and `operation` to need any lock that they have.
private func meddle(with queue: OperationQueue, _ operation: Operation? = nil) {
  _ = (queue.operations, queue.operationCount, queue.isSuspended, queue.underlyingQueue)
  queue.maxConcurrentOperationCount = queue.maxConcurrentOperationCount
  queue.name = "meddled with"
  operation?.name = "meddled with"
  _ = (operation?.dependencies, operation?.completionBlock)
}

private final class MeddlingOperation: Operation, @unchecked Sendable {
  private let queue: OperationQueue

  init(in queue: OperationQueue) { self.queue = queue }

  override var isReady: Bool { meddling(super.isReady) }
  override var isExecuting: Bool { meddling(super.isExecuting) }
  override var isFinished: Bool { meddling(super.isFinished) }
  override var isCancelled: Bool { meddling(super.isCancelled) }
  override var isAsynchronous: Bool { meddling(super.isAsynchronous) }
  override var hash: Int { meddling(super.hash) }
  override func start() { meddling(super.start()) }
  override func main() { meddling(super.main()) }
  override func cancel() { meddling(super.cancel()) }

  override var queuePriority: Operation.QueuePriority {
    get { meddling(super.queuePriority) }
    set { super.queuePriority = meddling(newValue) }
  }

  override var qualityOfService: QualityOfService {
    get { meddling(super.qualityOfService) }
    set { super.qualityOfService = meddling(newValue) }
  }

  private func meddling<Value>(_ value: Value) -> Value {
    meddle(with: queue, self)
    return value
  }
}

/// Notifies while it holds its lock. Its getters take that lock and call the queue.
///
/// Sendable because `lock` guards `isDone`.
private final class SelfLockingOperation: Operation, @unchecked Sendable {
  let lock = NSRecursiveLock()
  private let queue: OperationQueue
  private var isDone = false

  init(in queue: OperationQueue) { self.queue = queue }

  override var isReady: Bool { locked { super.isReady } }
  override var isFinished: Bool { locked { isDone } }
  override var isCancelled: Bool { locked { super.isCancelled } }
  override func cancel() { locked { super.cancel() } }
  override func start() { finish() }

  func finish() { locked { notifying("isFinished") { isDone = true } } }

  private func locked<Value>(_ body: () -> Value) -> Value {
    lock.withLock {
      meddle(with: queue, self)
      return body()
    }
  }
}
