import Synchronization

extension OperationQueue {
  final func cancelAll() {
    var barriers: [UnownedOperation] = []
    var operations: [Operation] = []
    update { scheduler in
      scheduler.cancelClosures()
      let listed = scheduler.beginCancelAll()
      operations.reserveCapacity(listed.count)
      for operation in listed {
        if !operation.record.isBarrier {
          operations.append(operation.strong)
        } else if scheduler.dropBarrier(operation) {
          barriers.append(operation.retained())
        }
      }
    }
    for barrier in barriers { barrier.withObject { $0.carryOutFinish() } }
    if !operations.isEmpty { Sweep(of: self).cancel(operations) }
    update { $0.endCancelAll() }
    // Held until now, as the `deinit` of one might wait for work that is being held back.
    withExtendedLifetime(operations) {}
    guard !barriers.isEmpty else { return }
    // The `deinit` of what one captured may wait for the caller, or take a lock that it holds.
    Self.runElsewhere(at: qos) { [barriers] in
      for barrier in barriers { _ = barrier.takeRetained() }
    }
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
  fileprivate static var lookInterval: Nanoseconds { .milliseconds(250) }
  private static var patience: Int { 4 }

  private let queue: OperationQueue
  /// The explorer need not see it, since it watches no sweep.
  private let returnedCalls = Synchronization.Atomic<Int>(0)
  private var seen = (returnedCalls: 0, stalledLooks: 0)

  fileprivate init(of queue: OperationQueue) { self.queue = queue }

  fileprivate func cancel(_ operations: [Operation]) {
    let isWatched = queue.currentExecutor.runsInRealTime
    if isWatched { SweepWatch.shared.add(self) }
    for (index, operation) in operations.enumerated() {
      operation.cancel()
      returnedCalls.store(index + 1, ordering: .relaxed)
    }
    if isWatched { SweepWatch.shared.remove(self) }
  }

  fileprivate func look() {
    queue.update { scheduler in
      let calls = returnedCalls.load(ordering: .relaxed)
      let isStalled = calls == seen.returnedCalls && scheduler.isStalledByCancelAll
      seen = (calls, isStalled ? seen.stalledLooks + 1 : 0)
      if seen.stalledLooks > Self.patience { scheduler.releaseUncancelled() }
    }
  }
}

/// The sweeps in progress, and the thread that looks at them while there are any.
///
/// Sendable because `lock` guards the variables.
private final class SweepWatch: @unchecked Sendable {
  static let shared = SweepWatch()

  private let lock = Lock()
  private var sweeps: [ObjectIdentifier: Sweep] = [:]
  private var hasThread = false

  func add(_ sweep: Sweep) {
    let hadThread = lock.withLock {
      sweeps[ObjectIdentifier(sweep)] = sweep
      return exchange(&hasThread, with: true)
    }
    if hadThread || HelperThread.start({ while self.lookAtAll() {} }) { return }
    lock.withLock { hasThread = false }
  }

  func remove(_ sweep: Sweep) { lock.withLock { sweeps[ObjectIdentifier(sweep)] = nil } }

  /// Returns false if there were none, and the thread is to exit.
  private func lookAtAll() -> Bool {
    Pause.nap(for: Sweep.lookInterval)
    let current = lock.withLock {
      hasThread = !sweeps.isEmpty
      return Array(sweeps.values)
    }
    for sweep in current { sweep.look() }
    return !current.isEmpty
  }
}
