import MiniOpsCore
import Synchronization

/// A slot that a task holds. It does for a task what `OperationQueue.current` does for a thread.
///
/// A `Task { }` inherits the list and can outlive it by any time. So a slot retains no operation or
/// queue, and no other slot, which tasks that respawn would link into an endless chain.
final class TaskSlot: Sendable {
  /// The slots of the current task, and perhaps some that it has given up.
  @TaskLocal static var all: [TaskSlot] = []

  /// Meaningful only while `isHeld`, when the queue is known to be alive.
  private let queue: ObjectIdentifier
  private let isHeld = Atomic(true)

  init(in queue: OperationQueue) {
    self.queue = ObjectIdentifier(queue)
  }

  /// The value of `all` for work that runs in this slot.
  func joiningCurrent() -> [TaskSlot] {
    var slots = [self]
    for slot in Self.all where slot.isHeld.load(ordering: .relaxed) { slots.append(slot) }
    return slots
  }

  func giveUp() {
    isHeld.store(false, ordering: .relaxed)
  }

  static func isHeld(in queue: OperationQueue) -> Bool {
    all.contains { $0.queue == ObjectIdentifier(queue) && $0.isHeld.load(ordering: .relaxed) }
  }
}
