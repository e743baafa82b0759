import Synchronization

/// The threads that Swift runs tasks on, which on Linux are those of Dispatch's global queues.
package enum TaskThreads {
  /// Work is made before it is added, and the queue's lock orders that before any request for it.
  private static let reserved = Synchronization.Atomic<Bool>(false)

  /// Whether the pool must borrow none of them.
  static var areReserved: Bool { reserved.load(ordering: .relaxed) }

  /// Keeps the pool from borrowing one for the rest of the process, since some work has been promised
  /// other threads. A worker learns what its next operation is only once it has taken it.
  package static func reserve() {
    if !areReserved { reserved.store(true, ordering: .relaxed) }
  }
}
