/// What a ``StartGate`` tells a diagnosis, or a ``NeedSearch``.
package struct GateStatus {
  /// Whether it is shut until some time that is sure to come.
  package var isDelayed = false
  /// All that must be cleared for it to open. It is empty until the operation wants to pass.
  package var obstacles: [Obstacle] = []
  /// What the operation has been given, such as `6 of pool "GB"`.
  package var holdings: String?

  package init() {}
}

/// Something that keeps gates shut until enough of its blockers are out of the way.
///
/// A queue is called stuck on the strength of it, so nothing else may be able to clear it.
package struct Obstacle {
  /// Obstacles that have the same one are one vertex of a diagnosis.
  package struct ID: Hashable {
    private let owner: ObjectIdentifier
    private let number: Int

    package init(owner: AnyObject, number: Int) {
      (self.owner, self.number) = (ObjectIdentifier(owner), number)
    }
  }

  package enum Blocker {
    /// Until it has finished.
    case operation(Operation, weight: Int)
    /// Until it is cleared. It weighs 1.
    case obstacle(Obstacle)
  }

  let id: ID
  /// What is waited for, such as `6 of pool "GB"`.
  let label: String
  /// The weight of blockers that may stay.
  let tolerance: Int
  /// Who is in the way now. It must keep the owner of `id` alive.
  let findBlockers: () -> [Blocker]

  package init(id: ID, label: String, tolerance: Int, findBlockers: @escaping () -> [Blocker]) {
    (self.id, self.label, self.tolerance, self.findBlockers) = (id, label, tolerance, findBlockers)
  }
}
