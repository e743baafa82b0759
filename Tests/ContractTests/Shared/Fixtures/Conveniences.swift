import Foundation
import TestSupport
import Testing

extension OperationQueue {
  /// A new queue with the given settings.
  static func make(
    limit: Int = -1, suspended: Bool = false, on underlyingQueue: DispatchQueue? = nil
  ) -> OperationQueue {
    let queue = OperationQueue()
    queue.maxConcurrentOperationCount = limit
    queue.isSuspended = suspended
    queue.underlyingQueue = underlyingQueue
    return queue
  }

  /// Adds `operations` as one batch.
  func add(_ operations: Operation...) { addOperations(operations, waitUntilFinished: false) }

  /// Waits for everything in the queue, and throws instead of hanging.
  func drain(sourceLocation: SourceLocation = #_sourceLocation) throws {
    try withDeadline(sourceLocation: sourceLocation) { self.waitUntilAllOperationsAreFinished() }
  }

  /// Resumes the queue and drains it.
  func resumeAndDrain(sourceLocation: SourceLocation = #_sourceLocation) throws {
    isSuspended = false
    try drain(sourceLocation: sourceLocation)
  }

  /// Runs an operation of the lowest priority. Afterwards a serial queue has finished everything
  /// that was ready, so whatever has not run is being held back.
  func runWhatIsReady(sourceLocation: SourceLocation = #_sourceLocation) throws {
    let marker = Operation()
    marker.queuePriority = .veryLow
    add(marker)
    try marker.join(sourceLocation: sourceLocation)
  }
}

extension Operation {
  /// Waits for the operation, and throws instead of hanging.
  func join(sourceLocation: SourceLocation = #_sourceLocation) throws {
    try withDeadline(sourceLocation: sourceLocation) { self.waitUntilFinished() }
  }

  /// Sets a completion block that counts its runs.
  func countCompletions() -> Locked<Int> {
    let count = Locked(0)
    completionBlock = { count.increment() }
    return count
  }

  /// Makes `change` between the two notifications for `key`.
  func notifying(_ key: String, _ change: () -> Void = {}) {
    willChangeValue(forKey: key)
    change()
    didChangeValue(forKey: key)
  }
}

extension Locked where Value == Int {
  /// Waits for the count to leave zero, and checks that it stops at one.
  func expectExactlyOne(sourceLocation: SourceLocation = #_sourceLocation) throws {
    try wait(sourceLocation: sourceLocation) { $0 > 0 }
    #expect(stays(1), sourceLocation: sourceLocation)
  }
}

extension EventLog {
  /// Records "quiet" if the log stays empty for a brief while, and "disturbed" if it does not.
  func recordWhetherQuiet() { record(stays([]) ? "quiet" : "disturbed") }

  /// An operation that records `event`. Only the properties that are given are set.
  func operation(
    _ event: String, priority: Operation.QueuePriority? = nil, quality: QualityOfService? = nil,
    after dependencies: [Operation] = []
  ) -> Operation {
    let operation = BlockOperation { self.record(event) }
    if let priority { operation.queuePriority = priority }
    if let quality { operation.qualityOfService = quality }
    dependencies.forEach(operation.addDependency)
    return operation
  }
}

/// Runs what `fill` adds one at a time on a queue that is not serial, by occupying its other slot.
func runThroughOneFreeSlot(
  sourceLocation: SourceLocation = #_sourceLocation, _ fill: (OperationQueue) -> Void
) throws {
  let queue = OperationQueue.make(limit: 2)
  let occupant = try HeldOperation.executing(in: queue, sourceLocation: sourceLocation)
  queue.isSuspended = true
  fill(queue)
  queue.isSuspended = false
  try queue.runWhatIsReady(sourceLocation: sourceLocation)
  occupant.finish()
  try queue.drain(sourceLocation: sourceLocation)
}

/// Runs what `fill` adds to a suspended serial queue.
func runSerially(
  sourceLocation: SourceLocation = #_sourceLocation, _ fill: (OperationQueue) throws -> Void
) throws {
  let queue = OperationQueue.make(limit: 1, suspended: true)
  try fill(queue)
  try queue.resumeAndDrain(sourceLocation: sourceLocation)
}
