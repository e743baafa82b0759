/// An operation that counts as added to a queue, which has yet to admit it.
///
/// This draws out the moment that every add has between asking the getters and taking the lock. So
/// the operation may be cancelled, changed or finished meanwhile. The holder must keep the queue
/// alive, and give the reservation to ``OperationQueue/admit(_:)`` exactly once.
package struct Reservation {
  fileprivate let submission: Submission
  /// The queue's own release must never be the last.
  package let operation: Operation
}

extension OperationQueue {
  /// The first half of adding. It traps as `addOperation` does, and starts nothing.
  package final func reserve(_ operation: Operation) -> Reservation {
    Reservation(submission: operation.makeSubmission(to: self), operation: operation)
  }

  /// The second half. They are ranked as a whole.
  package final func admit(_ reservations: [Reservation]) {
    update { for reservation in reservations { $0.admit(reservation.submission) } }
    withExtendedLifetime(reservations) {}
  }

  /// Lets only cancelled operations start, as `cancelAllOperations()` does during its sweep. A
  /// ``Sweep`` that stalls ends this hold along with its own.
  package final func beginHoldingBackUncancelled() {
    update { _ = $0.beginCancelAll() }
  }

  /// Undoes one call of ``beginHoldingBackUncancelled()``.
  package final func endHoldingBackUncancelled() {
    update { $0.endCancelAll() }
  }
}
