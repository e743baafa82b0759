import Foundation
import TestSupport
import Testing

/// An operation that needed only a thread is cancelled, and its `isReady` override then says no.
@Suite(.blocking) struct LateVetoTests {
  /// The orders in which real subclasses change their state in `cancel()`.
  enum Style: CaseIterable {
    case callsSuperFirst, callsSuperLast, ownFlag, ownFlagInTwoSteps, ownFlagUnannounced
  }

  /// Sendable because it adds only constants.
  final class Stateful: Operation, @unchecked Sendable {
    let style: Style
    let (isWithdrawn, ownFlag, hasStarted) = (Locked(false), Locked(false), Locked(false))
    /// Runs between the steps of a `cancel()` that has two.
    let cleanUp = Locked<@Sendable () -> Void>({})

    init(_ style: Style) { self.style = style }

    override var isReady: Bool { super.isReady && !isWithdrawn.value }
    override var isCancelled: Bool { ownFlag.value }
    override var isFinished: Bool { hasStarted.value }
    override func start() { notifying("isFinished") { hasStarted.value = true } }

    override func cancel() {
      if style == .callsSuperFirst { super.cancel() }
      let hasTwoSteps = style == .ownFlagInTwoSteps || style == .ownFlagUnannounced
      notifying("isReady") { (isWithdrawn.value, ownFlag.value) = (true, !hasTwoSteps) }
      cleanUp.value()
      ownFlag.value = true
      if style == .ownFlagInTwoSteps { notifying("isReady") }
      if style == .callsSuperLast { super.cancel() }
    }
  }

  let underlying = DispatchQueue(label: "underlying")

  @Test(arguments: [(-1, false), (-1, true), (3, false), (3, true)], Style.allCases)
  func itStillFinishes(setup: (limit: Int, suspends: Bool), style: Style) throws {
    let queue = OperationQueue.make(limit: setup.limit, on: underlying)
    let operations = (0..<3).map { _ in Stateful(style) }
    underlying.sync {
      queue.addOperations(operations, waitUntilFinished: false)
      queue.isSuspended = setup.suspends
      queue.cancelAllOperations()
      queue.isSuspended = false
    }
    try withExtendedLifetime(underlying) { try queue.drain() }
    #expect(operations.allSatisfy { $0.hasStarted.value })
  }

  @Test(arguments: Style.allCases)
  func itFinishesThoughOneCancelledBeforeItWantsItsSlot(style: Style) throws {
    let queue = OperationQueue.make(limit: 1, on: underlying)
    let (earlier, operation) = (Operation(), Stateful(style))
    earlier.queuePriority = .low
    underlying.sync {
      queue.addOperations([earlier, operation], waitUntilFinished: false)
      queue.cancelAllOperations()
    }
    try withExtendedLifetime(underlying) { try queue.drain() }
    #expect(operation.hasStarted.value)
  }

  @Test(arguments: Style.allCases)
  func itFinishesIfCancellingAnEarlierOneFreesASlot(style: Style) throws {
    /// Sendable because it adds no state.
    final class EndsWhenCancelled: HeldOperation, @unchecked Sendable {
      override func cancel() { finish() }
    }
    let queue = OperationQueue.make(limit: 1, on: underlying)
    let (earlier, operation) = (EndsWhenCancelled(), Stateful(style))
    queue.addOperations([earlier, operation], waitUntilFinished: false)
    try earlier.started.wait()
    underlying.sync { queue.cancelAllOperations() }
    try withExtendedLifetime(underlying) { try queue.drain() }
    #expect(operation.hasStarted.value)
  }

  @Test(arguments: Style.allCases)
  func itFinishesThoughALimitWasSetMeanwhile(style: Style) throws {
    let queue = OperationQueue.make(on: underlying)
    let operations = (0..<3).map { _ in Stateful(style) }
    underlying.sync {
      queue.addOperations(operations, waitUntilFinished: false)
      queue.maxConcurrentOperationCount = 1
      queue.cancelAllOperations()
    }
    try withExtendedLifetime(underlying) { try queue.drain() }
    #expect(operations.allSatisfy { $0.hasStarted.value })
  }

  @Test func itFinishesThoughItGainedADependencyMeanwhile() throws {
    /// Sendable because it adds no state.
    final class UnreadyOnceCancelled: Operation, @unchecked Sendable {
      override var isReady: Bool { super.isReady && !isCancelled }
    }
    let (queue, operation) = (OperationQueue.make(on: underlying), UnreadyOnceCancelled())
    underlying.sync {
      queue.addOperation(operation)
      operation.addDependency(Operation())
      operation.cancel()
    }
    try withExtendedLifetime(underlying) { try queue.drain() }
    #expect(operation.isFinished)
  }

  @Test func itFinishesIfCancellingTookItPastABarrier() throws {
    let queue = OperationQueue.make(on: underlying)
    let (earlier, operation) = (try HeldOperation.executing(in: queue), Stateful(.callsSuperFirst))
    queue.addBarrierBlock {}
    queue.addOperation(operation)
    underlying.sync { operation.cancel() }
    earlier.finish()
    try withExtendedLifetime(underlying) { try queue.drain() }
    #expect(operation.hasStarted.value)
  }

  @Test(arguments: [(Style.ownFlagInTwoSteps, false), (.ownFlagUnannounced, true)], [-1, 1])
  func itFinishesThoughTheQueueRunsInTheMiddleOfCancelling(
    setup: (style: Style, cancelsAll: Bool), limit: Int
  ) throws {
    let queue = OperationQueue.make(limit: limit, on: underlying)
    let operation = Stateful(setup.style)
    operation.cleanUp.value = { [underlying] in
      underlying.resume()
      // An item may send another.
      for _ in 0..<3 { underlying.sync {} }
    }
    underlying.suspend()
    queue.addOperation(operation)
    if setup.cancelsAll { queue.cancelAllOperations() } else { operation.cancel() }
    try withExtendedLifetime(underlying) { try queue.drain() }
    #expect(operation.hasStarted.value)
  }
}
