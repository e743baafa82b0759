// Many `isReady` overrides say no once they are cancelled. On Foundation that comes too late for an
// operation that has been sent to Dispatch, which still starts and so finishes. Such an operation
// is *committed* here. Getting a slot commits one, and this file has the cases with no slot.
extension Scheduler {
  /// Looks at an operation just before `readiness` holds it back, so that the ready pay nothing.
  @inline(never)
  mutating func noteHoldingBack(_ operation: UnownedOperation, by readiness: Readiness) {
    guard operation.record.phase.isQueued else { return }
    if wouldHaveBeenSent(operation) { operation.updateRecord { $0.isCommitted = true } }
    // Only a poll finds a subclass's own cancelled flag.
    if operation.record.isCommitted && readiness.answer == .vetoed && !readiness.isCancelled {
      polling.mayBeDue = true
    }
  }

  private func wouldHaveBeenSent(_ operation: UnownedOperation) -> Bool {
    let earlier = operation.record.readiness
    guard earlier.answer == .ready, earlier.isCancelled || !isHeldByBarrier(operation)
    else { return false }
    // With no limit Foundation sends all that is ready. It holds nothing back while it cancels all,
    // so it would also have used a slot that is free then.
    return runsWithNoLimit || line.place(of: operation).sequence < firstAlwaysLimited
      || isHoldingBackUncancelled && hasFreeSlot
  }
}
