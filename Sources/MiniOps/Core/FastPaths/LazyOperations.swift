import Synchronization

/// The newest of a queue's pending operations, while they are closures that nobody has asked for.
///
/// Making, ranking and freeing a `BlockOperation` is most of what a closure costs, and few programs
/// ever see that object. So a closure is *wrapped* in one only when it is next in line, or when an
/// event must see it. Each counts as ready, at normal priority, and behind all that have a rank.
///
/// Every general event begins and ends with a wrapped operation at the head of that line. So the
/// scheduler's decisions need not know of the rest.
struct LazyOperations: ~Copyable {
  var closures = ClosureBuffer()
  /// How many of the first have been cancelled.
  var cancelledCount = 0
  /// Valid while there are closures, as this value is then part of that queue.
  fileprivate var queue: Unmanaged<OperationQueue>?

  @inline(__always) var isEmpty: Bool { !FastPaths.areEnabled || closures.isEmpty }

  mutating func cancelAll() { cancelledCount = closures.count }
}

extension OperationQueue {
  /// Returns false if the caller must wrap the closure, and add that.
  @inline(__always)
  final func addLazily(_ block: @escaping @Sendable () -> Void) -> Bool {
    // A subclass must be given the operation, and so must a trace.
    guard FastPaths.mayMergeSteps, type(of: self) == OperationQueue.self, !tracing.isOn else {
      return false
    }
    return addThroughBuffer(Closure(run: block))
  }
}

extension Scheduler {
  /// `add` appends closures that have been added to `queue`.
  @inline(__always)
  mutating func admitClosures(to queue: OperationQueue, _ add: (inout ClosureBuffer) -> Void) {
    pending.lazy.queue = .passUnretained(queue)
    add(&pending.lazy.closures)
    // Only a wrapped operation can be held back.
    if barrierCount > 0 || cancelAllCount > 0 { wrapAllClosures() }
  }

  /// Whether a closure ranks ahead of `operation`, which is ready.
  @inline(__always)
  func hasClosure(aheadOf operation: UnownedOperation) -> Bool {
    !pending.lazy.isEmpty && operation.record.rank.level > Rank.level(of: .normal)
  }

  /// Whether the first closure is the next to start of those that take the queue's quality.
  @inline(__always)
  var isClosureNextInLine: Bool {
    if pending.lazy.isEmpty { return false }
    guard let first = partitions[.default].ready.first else { return true }
    return hasClosure(aheadOf: first)
  }

  /// Wraps the closures that get a slot, and one more to stand at the head of the line.
  @inline(__always)
  mutating func wrapLeadingClosures() {
    if isClosureNextInLine { wrapUntilLineHasHead() }
  }

  /// For an event that ranks an operation behind them, or shows them to anyone.
  @inline(__always)
  mutating func wrapAllClosures() {
    while !pending.lazy.isEmpty { wrapFirstClosure() }
  }

  @inline(never)
  private mutating func wrapUntilLineHasHead() {
    // During cancel-all they would only take the slots of operations that come before them.
    while isClosureNextInLine && (cancelAllCount == 0 || pending.oldest == nil) {
      wrapFirstClosure()
      shareSlots()
    }
  }

  @inline(never)
  private mutating func wrapFirstClosure() {
    let isCancelled = pending.lazy.cancelledCount > 0
    if isCancelled { pending.lazy.cancelledCount -= 1 }
    let operation = makeAddedOperation()
    operation.firstBlock.body = pending.lazy.closures.removeFirst().run
    if isCancelled { _ = operation.lifecycle.apply { $0.cancel(unfinishedAt: $0) } }
    enlist(
      Submission(
        operation: UnownedOperation(retaining: operation),
        readiness: Readiness(verdict: .ready, isCancelled: isCancelled), priority: nil,
        qos: .default))
  }

  /// An operation with no block, as it would be had the queue's user added it.
  func makeAddedOperation() -> BlockOperation {
    let operation = BlockOperation()
    operation.storedPreferences.setQoS(qos, inherited: true)
    operation.queuePointer.store(pending.lazy.queue, ordering: .relaxed)
    _ = operation.lifecycle.apply { $0.add() }
    return operation
  }
}
