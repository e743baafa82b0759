import Synchronization

extension OperationQueue {
  final func cancelEverything() {
    var barriers: [Operation] = []
    var operations: [Operation] = []
    update { scheduler in
      scheduler.cancelClosures()
      let listed = scheduler.beginCancelAll()
      operations.reserveCapacity(listed.count)
      for operation in listed {
        if !operation.record.isBarrier {
          operations.append(operation.strong)
        } else if operation.record.phase != .running {
          barriers.append(operation.strong)
        }
      }
    }
    for barrier in barriers { barrier.carryOutFinish() }
    if !operations.isEmpty { Sweep(of: self).cancel(operations) }
    update { $0.endCancelAll() }
    // Held until now, as the `deinit` of one might wait for work that is being held back.
    withExtendedLifetime((barriers, operations)) {}
  }
}

/// The part of `cancelAllOperations()` that calls each `cancel()`, while uncancelled work is held back.
///
/// An override may wait for some of that work, which would run on Foundation. Nothing tells that from
/// an override that is only slow. So if one call keeps the queue stalled for a second, the rest of the
/// sweep holds nothing back.
///
/// Sendable because only the thread that watches uses `seen`.
final class Sweep: @unchecked Sendable {
  private static var lookInterval: Nanoseconds { .milliseconds(250) }
  private static var patience: Int { 4 }
  /// The sweeps in progress, and whether a thread is watching them.
  private static let watched = Mutex((sweeps: [ObjectIdentifier: Sweep](), hasThread: false))

  private let queue: OperationQueue
  /// The explorer need not see it, since it watches no sweep.
  private let returnedCalls = Synchronization.Atomic<Int>(0)
  private var seen = (returnedCalls: 0, stalledLooks: 0)

  fileprivate init(of queue: OperationQueue) { self.queue = queue }

  fileprivate func cancel(_ operations: [Operation]) {
    let isWatched = queue.schedulerLock.withLock { queue.executor }.runsInRealTime
    if isWatched { beginWatching() }
    for (index, operation) in operations.enumerated() {
      operation.cancel()
      returnedCalls.store(index + 1, ordering: .relaxed)
    }
    if isWatched { Self.watched.withLock { $0.sweeps[ObjectIdentifier(self)] = nil } }
  }

  private func beginWatching() {
    let hadThread = Self.watched.withLock { watched in
      watched.sweeps[ObjectIdentifier(self)] = self
      return exchange(&watched.hasThread, with: true)
    }
    if hadThread || HelperThread.start({ while Self.lookAtAll() {} }) { return }
    Self.watched.withLock { $0.hasThread = false }
  }

  /// Returns false if there were none, and the thread is to exit.
  private static func lookAtAll() -> Bool {
    Pause.nap(for: lookInterval)
    let sweeps = watched.withLock { watched in
      watched.hasThread = !watched.sweeps.isEmpty
      return Array(watched.sweeps.values)
    }
    for sweep in sweeps { sweep.look() }
    return !sweeps.isEmpty
  }

  private func look() {
    queue.update { scheduler in
      let calls = returnedCalls.load(ordering: .relaxed)
      let isStalled = calls == seen.returnedCalls && scheduler.isStalledByCancelAll
      seen = (calls, isStalled ? seen.stalledLooks + 1 : 0)
      if seen.stalledLooks > Self.patience { scheduler.releaseUncancelled() }
    }
  }
}
