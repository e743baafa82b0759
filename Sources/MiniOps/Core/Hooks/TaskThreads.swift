/// The threads that Swift runs tasks on, which on Linux are those of Dispatch's global queues.
package enum TaskThreads {
  /// Keeps the pool from borrowing one for the rest of the process, since some work has been promised
  /// other threads. A worker learns what its next operation is only once it has taken it.
  package static func reserve() { Platform.sharedExecutor.stopBorrowing() }
}
