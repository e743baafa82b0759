// The two ends of `cancelAllOperations()`. Between them the queue calls each `cancel()`.
extension Scheduler {
  /// Holds back all that is not cancelled until ``endCancelAll()`` at the latest, so that nothing runs
  /// only because its dependency was cancelled first. Returns the entries that are operations.
  mutating func beginCancelAll() -> [UnownedOperation] {
    (cancelAllCount, isHoldingBackUncancelled) = (cancelAllCount + 1, true)
    // Those with a slot go first, here and at the end, so that they keep their order.
    let operations = line.operations()
    for operation in lists.allScheduled + operations { reconsider(operation) }
    return operations
  }

  /// Keeps a barrier that is being held back from ever starting, so that the caller can finish it. The
  /// hold alone would not do, since another call may end that first. Returns false if it has started.
  mutating func dropBarrier(_ barrier: UnownedOperation) -> Bool {
    guard barrier.record.phase != .running else { return false }
    barrier.updateRecord { $0.readiness.answer = .waiting }
    return true
  }

  mutating func endCancelAll() {
    cancelAllCount -= 1
    // An override may have set a cancelled flag of its own without notifying.
    polling.mayBeDue = true
    if cancelAllCount == 0 { releaseUncancelled() }
  }

  /// Whether the queue starts nothing, and would if it were not holding work back.
  var isStalledByCancelAll: Bool {
    guard isHoldingBackUncancelled, nextOperation() == nil, startableClosure(before: nil) == nil
    else { return false }
    if !parked.isEmpty { return true }
    guard hasFreeSlot else { return false }
    func couldStart(_ operation: UnownedOperation) -> Bool {
      operation.record.phase == .blocked && operation.record.readiness.answer == .ready
        && !isHeldByBarrier(operation)
    }
    return closureCountBeforeBarrier > 0 || line.operations().contains(where: couldStart)
  }

  /// Ends every hold that has begun so far.
  mutating func releaseUncancelled() {
    isHoldingBackUncancelled = false
    for operation in parked.elements { reconsider(operation) }
    let listed = lists.readyCount + lists.scheduledCount + vetoed.count
    guard line.count > listed + line.unstartedClosureCount else { return }
    for operation in line.operations() { reconsider(operation) }
  }

  mutating func cancelClosures() { firstUncancelled = line.nextSequence }
}
