#if os(Linux) && !MINIOPS_INTERLEAVINGS
  import Foundation
  import Synchronization

  extension SharedPool {
    private static let ofProcess = SharedPool()

    /// Returns the pool of this process, which will also serve a child that it forks. Call it once.
    static func setUpForProcess() -> SharedPool {
      defer { pthread_atfork(nil, nil) { SharedPool.ofProcess.startAfresh() } }
      return ofProcess
    }

    /// A forked child has none of the pool's threads, and one of those may have been half-way through an
    /// event. So the old state is overwritten unread, which also keeps it from releasing users' objects.
    private func startAfresh() {
      // The child has only this thread, and the pointer does not outlive the call.
      func overwrite<Value>(_ old: inout Value, with new: Value) {
        withUnsafeMutablePointer(to: &old) { $0.initialize(to: new) }
      }
      var fresh = PoolPolicy<QueueJob>(limits: policy.limits)
      // The thread that forked may be one of the pool's, and keeps its number.
      fresh.threadsStarted = policy.threadsStarted
      fresh.arrivalSupply = policy.arrivalSupply
      overwrite(&policy, with: fresh)
      overwrite(&threads, with: [:])
      overwrite(&monitor, with: MonitorTasks())
      overwrite(&monitorWakeUp, with: MonotonicSemaphore())
      overwrite(&waits, with: [:])
      runningCompletions.store(0, ordering: .relaxed)
      lock.unlock()
    }
  }
#endif
