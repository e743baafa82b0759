import Foundation
import TestSupport
import Testing

/// Much of each test here is that its subclass compiles.
@Suite(.blocking) struct SubclassingTests {
  @Test func everyOpenMemberOfAnOperationCanBeOverridden() throws {
    let (operation, dependency, log) = (FullyOverriddenOperation(), Operation(), EventLog())
    operation.name = "all"
    operation.addDependency(dependency)
    dependency.start()
    operation.removeDependency(dependency)
    operation.addExecutionBlock { log.record("block") }
    try runSerially { $0.addOperation(operation) }
    #expect(log.events == ["block"])
    #expect(operation.name == "ALL" && operation.isFinished)
  }

  @Test func everyOpenMemberOfAQueueCanBeOverridden() throws {
    let (queue, log) = (FullyOverriddenQueue(), EventLog())
    queue.name = "all"
    queue.addOperation { log.record("block") }
    try queue.drain()
    #expect(log.events == ["block"])
    #expect(queue.name == "ALL")
    #expect(FullyOverriddenQueue.main === OperationQueue.main)
  }

  @Test func subclassesMayUseTheCommonNames() throws {
    let (queue, operation) = (CrowdedQueue(), CrowdedOperation())
    queue.addOperations([operation])
    try queue.drain()
    #expect(operation.state == "finished" && operation.result == 42)
    #expect(operation.isFinished && !operation.finished && operation.queue == nil)
    #expect(queue.state == "idle")
  }

  @Test func extensionsMayAddTheCommonConveniences() async {
    let (queue, operation) = (OperationQueue(), Operation())
    let dependencies = [Operation(), Operation()]
    operation.addDependencies(dependencies)
    #expect(operation.dependencies == dependencies)
    let answer = await queue.addOperation { 6 * 7 }
    #expect(answer == 42)
  }

  @Test func closuresButNotBatchesOrBarriersGoThroughAddOperation() throws {
    let (queue, log) = (InterceptingQueue(), EventLog())
    queue.isSuspended = true
    queue.addOperation { log.record("closure") }
    #expect(queue.intercepted.value.count == 1)
    #expect(queue.intercepted.value.first is BlockOperation)
    #expect(queue.intercepted.value == queue.operations)
    queue.addBarrierBlock { log.record("barrier") }
    queue.add(log.operation("batch"))
    try queue.resumeAndDrain()
    #expect(queue.intercepted.value.count == 1)
    #expect(log.events == ["closure", "barrier", "batch"])
  }

  @Test func batchOverrideMayForwardToAddOperation() throws {
    final class ForwardingQueue: InterceptingQueue, @unchecked Sendable {
      override func addOperations(_ ops: [Operation], waitUntilFinished wait: Bool) {
        ops.forEach(addOperation)
      }
    }
    let (queue, operations) = (ForwardingQueue(), [Operation(), Operation()])
    queue.addOperations(operations, waitUntilFinished: false)
    try queue.drain()
    #expect(queue.intercepted.value == operations)
    #expect(operations.allSatisfy { $0.isFinished })
  }
}

private class InterceptingQueue: OperationQueue, @unchecked Sendable {
  let intercepted = Locked<[Operation]>([])

  override func addOperation(_ op: Operation) {
    intercepted.update { $0.append(op) }
    super.addOperation(op)
  }
}

private final class FullyOverriddenOperation: BlockOperation, @unchecked Sendable {
  override init() { super.init() }
  override func start() { super.start() }
  override func main() { super.main() }
  override func cancel() { super.cancel() }
  override func waitUntilFinished() { super.waitUntilFinished() }
  override func addDependency(_ op: Operation) { super.addDependency(op) }
  override func removeDependency(_ op: Operation) { super.removeDependency(op) }
  override func addExecutionBlock(_ block: @escaping @Sendable () -> Void) {
    super.addExecutionBlock(block)
  }
  override var executionBlocks: [@Sendable () -> Void] { super.executionBlocks }
  override var isReady: Bool { super.isReady }
  override var isExecuting: Bool { super.isExecuting }
  override var isFinished: Bool { super.isFinished }
  override var isCancelled: Bool { super.isCancelled }
  override var isAsynchronous: Bool { super.isAsynchronous }
  override var dependencies: [Operation] { super.dependencies }
  override var queuePriority: Operation.QueuePriority { didSet {} }
  override var qualityOfService: QualityOfService { didSet {} }
  override var completionBlock: (@Sendable () -> Void)? { didSet {} }
  override var name: String? {
    get { super.name?.uppercased() }
    set { super.name = newValue }
  }
}

private final class FullyOverriddenQueue: OperationQueue, @unchecked Sendable {
  override init() { super.init() }
  override class var current: OperationQueue? { super.current }
  override class var main: OperationQueue { super.main }
  override func addOperation(_ op: Operation) { super.addOperation(op) }
  override func addOperation(_ block: @escaping @Sendable () -> Void) { super.addOperation(block) }
  override func addOperations(_ ops: [Operation], waitUntilFinished wait: Bool) {
    super.addOperations(ops, waitUntilFinished: wait)
  }
  override func addBarrierBlock(_ barrier: @escaping @Sendable () -> Void) {
    super.addBarrierBlock(barrier)
  }
  override func cancelAllOperations() { super.cancelAllOperations() }
  override func waitUntilAllOperationsAreFinished() { super.waitUntilAllOperationsAreFinished() }
  override var progress: Progress { super.progress }
  override var maxConcurrentOperationCount: Int { didSet {} }
  override var isSuspended: Bool { didSet {} }
  override var qualityOfService: QualityOfService { didSet {} }
  override var underlyingQueue: DispatchQueue? { didSet {} }
  override var name: String? {
    get { super.name?.uppercased() }
    set { super.name = newValue }
  }
}

/// Sendable because it is written in `main()` and read only after it has finished.
private final class CrowdedOperation: Operation, @unchecked Sendable {
  enum State {}
  var state = "new"
  var result: Int?
  var error: (any Error)?
  var value = 42
  var (finished, executing, cancelled) = (false, false, false)
  var observers: [String] = []
  var queue: DispatchQueue?
  weak var delegate: AnyObject?
  let (id, lock, timeout) = (UUID(), NSLock(), 1.5)
  let progress = Progress(totalUnitCount: 1)

  override func main() { finish() }

  func finish() { (state, result) = ("finished", value) }
}

private final class CrowdedQueue: OperationQueue, @unchecked Sendable {
  let (state, id, lock, timeout) = ("idle", UUID(), NSLock(), 1.5)
  let queue = DispatchQueue(label: "own")
  let observers: [String] = []
  let delegate: AnyObject? = nil
}

extension Operation {
  fileprivate func addDependencies(_ operations: [Operation]) { operations.forEach(addDependency) }
}

extension OperationQueue {
  fileprivate func addOperations(_ operations: [Operation]) {
    addOperations(operations, waitUntilFinished: false)
  }

  fileprivate func addOperation<Value: Sendable>(
    _ body: @escaping @Sendable () -> Value
  ) async -> Value {
    let handOver = Locked(0)
    let value = await withCheckedContinuation { continuation in
      addOperation(
        BlockOperation {
          let value = body()
          handOver.update { _ in continuation.resume(returning: value) }
        })
    }
    // Thread Sanitizer sees the resumption as ordered only if both sides pass through one lock.
    handOver.increment()
    return value
  }
}
