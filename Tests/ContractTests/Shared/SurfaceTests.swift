import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct SurfaceTests {
  @Test func newOperationHasTheDefaults() {
    let operation = Operation()
    #expect(operation.isReady)
    #expect(!operation.isExecuting && !operation.isFinished && !operation.isCancelled)
    #expect(!operation.isAsynchronous)
    #expect(operation.dependencies.isEmpty)
    #expect(operation.queuePriority == .normal)
    #expect(operation.qualityOfService == .default)
    #expect(operation.name == nil)
    #expect(operation.completionBlock == nil)
    #expect(BlockOperation().executionBlocks.isEmpty)
  }

  @Test func newQueueHasTheDefaults() {
    let queue = OperationQueue()
    #expect(OperationQueue.defaultMaxConcurrentOperationCount == -1)
    #expect(queue.maxConcurrentOperationCount == -1)
    #expect(!queue.isSuspended)
    #expect(queue.qualityOfService == .default)
    #expect(queue.underlyingQueue == nil)
    #expect(queue.operations.isEmpty && queue.operationCount == 0)
    #expect(queue.progress.totalUnitCount == 0 && queue.progress.completedUnitCount == 0)
    #expect(queue.progress === queue.progress)
  }

  @Test func newQueueHasAName() {
    #expect(OperationQueue().name?.isEmpty == false)
  }

  @Test func prioritiesHaveTheirRawValues() {
    let priorities: [Operation.QueuePriority] = [.veryLow, .low, .normal, .high, .veryHigh]
    #expect(priorities.map(\.rawValue) == [-8, -4, 0, 4, 8])
    #expect(Set((-9...9).compactMap(Operation.QueuePriority.init)) == Set(priorities))
  }

  @Test func operationKeepsWhatIsSet() {
    let operation = Operation()
    for priority: Operation.QueuePriority in [.veryLow, .low, .high, .veryHigh, .normal] {
      operation.queuePriority = priority
      #expect(operation.queuePriority == priority)
    }
    for name in ["resize", nil] {
      operation.name = name
      #expect(operation.name == name)
    }
    let count = operation.countCompletions()
    operation.completionBlock?()
    #expect(count.value == 1)
    operation.completionBlock = nil
    #expect(operation.completionBlock == nil)
  }

  @Test func queueKeepsWhatIsSet() {
    let queue = OperationQueue()
    for limit in [0, 1, 1000, -1] {
      queue.maxConcurrentOperationCount = limit
      #expect(queue.maxConcurrentOperationCount == limit)
    }
    for isSuspended in [true, true, false] {
      queue.isSuspended = isSuspended
      #expect(queue.isSuspended == isSuspended)
    }
    queue.name = "thumbnails"
    #expect(queue.name == "thumbnails")
    let underlying = DispatchQueue(label: "underlying")
    for value in [underlying, nil] {
      queue.underlyingQueue = value
      #expect(queue.underlyingQueue === value)
    }
  }

  @Test(arguments: [
    QualityOfService.userInteractive, .userInitiated, .default, .utility, .background,
  ])
  func qualityOfServiceIsKeptAndLeavesThePriorityAlone(quality: QualityOfService) {
    let (operation, queue) = (Operation(), OperationQueue())
    operation.qualityOfService = quality
    queue.qualityOfService = quality
    #expect(operation.qualityOfService == quality && queue.qualityOfService == quality)
    #expect(operation.queuePriority == .normal)
  }

  @Test func classesAreSendableObjectsThatCompareByIdentity() {
    let (operation, queue) = (Operation(), OperationQueue())
    let objects: [any NSObject & Sendable] = [operation, BlockOperation(), queue, operation]
    #expect(Set(objects.map { $0 as NSObject }).count == 3)
    let reporter: any ProgressReporting = queue
    #expect(reporter.progress === queue.progress)
  }

  /// Most of this test is that it compiles.
  @Test func methodsHaveTheirLabelsAndTypes() throws {
    typealias Block = @Sendable () -> Void
    let queue = OperationQueue.make(limit: 1, suspended: true)
    let makeOperation: (@escaping Block) -> BlockOperation = BlockOperation.init(block:)
    let addOperation: (Operation) -> Void = queue.addOperation(_:)
    let addBlock: (@escaping Block) -> Void = queue.addOperation(_:)
    let addBarrier: (@escaping Block) -> Void = queue.addBarrierBlock(_:)
    let addBatch: ([Operation], Bool) -> Void = queue.addOperations(_:waitUntilFinished:)
    let log = EventLog()
    addOperation(makeOperation { log.record("operation") })
    addBlock { log.record("block") }
    addBarrier { log.record("barrier") }
    addBatch([log.operation("batch")], false)
    try queue.resumeAndDrain()
    #expect(log.events == ["operation", "block", "barrier", "batch"])
  }
}
