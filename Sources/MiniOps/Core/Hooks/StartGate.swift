import Synchronization

/// A *gate* holds one operation back for reasons that its queue knows nothing of.
///
/// While the gate is shut the operation is `blocked`, and has no slot. A cancelled operation passes.
/// The queue calls ``isOpen``, ``needsShares`` and ``settle(_:)`` under its lock. So they run no user
/// code, and take only a lock under which no other is taken.
package protocol StartGate: AnyObject, Sendable {
  /// Unless ``settle(_:)`` reports a change, call ``Operation/gatesDidChange(of:)`` after it.
  var isOpen: Bool { get }

  /// Whether passing takes something that other operations may need.
  var needsShares: Bool { get }

  /// Such as `a delay of 5.0 seconds`, for traces.
  var summary: String { get }

  /// What a diagnosis or a known wait is told.
  var status: GateStatus { get }

  /// Hears all the requests of one event, in order, before that event's slots are given out.
  ///
  /// They are decided as a whole, so every gate in the process must be of one class.
  ///
  /// - Returns: The operations, in any queue, whose gates have opened or shut as a result, or want to
  ///   hear a request again.
  static func settle(_ requests: [GateRequest]) -> [Operation]
}

/// Tells a gate whether its operation wants to pass. It may repeat the one before.
package struct GateRequest {
  package let gate: any StartGate
  /// Its queue holds it until after a request that has no place, so a gate may too.
  package let operation: Operation
  /// Set from when only the gate or a slot is missing, until the operation finishes. It is nil
  /// while something else holds the operation back, or if it is cancelled before it starts.
  package let place: GatePlace?

  /// Only ``StartGate/settle(_:)`` may ask, since the queue's lock guards it.
  package var hasSlot: Bool { operation.schedulingRecord.holdsSlot }
}

/// Ranks operations as one queue would, whichever queues they are in. The least is the first.
package struct GatePlace: Comparable, Sendable {
  /// The real atomic, since the explorer of interleavings has nothing to learn from it.
  private static let lastSequence = Synchronization.Atomic<UInt64>(Rank.firstSequence)

  private let rank: Rank

  /// Call it when an operation is given `rank`.
  init(_ rank: Rank) {
    let sequence = Self.lastSequence.add(1, ordering: .relaxed).newValue
    // The numbers of moves to the front are shared by all queues already.
    self.rank = rank.isAtFront ? rank : Rank(level: rank.level, sequence: sequence)
  }

  package static func < (lhs: GatePlace, rhs: GatePlace) -> Bool { lhs.rank < rhs.rank }
}

extension Operation {
  @inline(__always)
  final var isGated: Bool { hasStartGate.load(ordering: .acquiring) }

  /// It takes no lock. The flag is set after the gate, which then stays until `deinit`.
  package final var startGate: (any StartGate)? { isGated ? coldStorage?.rare?.gate : nil }

  /// Returns the operation's gate, or else gives it `gate`. Returns nil if it is too late for one,
  /// because the operation has been added or started.
  package final func requireStartGate<Gate: StartGate>(default gate: Gate) -> Gate? {
    withColdStorage { storage in
      guard !lifecycle.current.isAdded && !lifecycle.current.hasStarted else { return nil }
      if let existing = startGate { return existing as? Gate }
      storage.requireRare().gate = gate
      hasStartGate.store(true, ordering: .releasing)
      return gate
    }
  }

  /// Has each queue look again at the gates of those of `operations` that it holds, in one event.
  package static func gatesDidChange(of operations: [Operation]) {
    // One queue's answer can change gates in another, any number of times over.
    var changed = operations
    while !changed.isEmpty { changed = revisitGates(of: changed) }
  }

  /// Returns the operations whose queues have yet to hear of what that changed.
  private static func revisitGates(of operations: [Operation]) -> [Operation] {
    // An array beside the table keeps the order the same on every run.
    var queues: [OperationQueue] = []
    var shares: [ObjectIdentifier: [Operation]] = [:]
    for operation in operations {
      operation.announceIfGateIsOpen()
      guard let queue = operation.currentQueue else { continue }
      if shares[ObjectIdentifier(queue)] == nil { queues.append(queue) }
      shares[ObjectIdentifier(queue), default: []].append(operation)
    }
    defer { withExtendedLifetime((operations, queues)) {} }
    return queues.flatMap { queue in
      let share = shares[ObjectIdentifier(queue)] ?? []
      let work = queue.update { scheduler in
        for operation in share { scheduler.revisitGate(of: UnownedOperation(operation)) }
        return scheduler.settleGates()
      }
      defer { work?.perform(for: queue) }
      return work?.takeChangedElsewhere() ?? []
    }
  }

  final func announceIfGateIsOpen() {
    if lifecycle.current.hasWatchers && startGate?.isOpen == true { announce(.gateOpened) }
  }
}
