import Synchronization

/// Those who wait for a queue to be empty, and at most one who waits only for it to be shorter.
struct Waiters {
  var all = WatcherSet()
  /// The count of operations below which somebody may be due to wake.
  var backlog = 1
  var forShorterBacklog: Watcher?
}

extension Scheduler {
  /// Returns those whom an entry's leaving has let go, to be told after unlocking.
  @inline(__always)
  mutating func takeWaitersToWake() -> WatcherSet? {
    operationCount < waiters.backlog && !waiters.all.isEmpty ? takeDueWaiters() : nil
  }

  /// A watcher that is slow to detach may be told again.
  @inline(never)
  private mutating func takeDueWaiters() -> WatcherSet? {
    if isInboxOpen { emptyInbox() }
    if line.isEmpty { return waiters.all.removeAll() }
    return operationCount < waiters.backlog ? takeWaiterForShorterBacklog() : nil
  }
}

extension OperationQueue {
  /// The body of `waitUntilAllOperationsAreFinished()`.
  final func blockUntilEmpty() {
    if inbox.isOpen {
      update(catchingUpOn: .inbox) { if $0.isInboxOpen { $0.emptyInbox(closing: true) } }
    }
    // A short wait needs no watcher, and so leaves the lock to the workers.
    if Pause.spinBriefly(until: { emptyFlag.load(ordering: .acquiring) }) { return }
    let latch = Latch()
    guard attachIdleWatcher(Watcher { _ in latch.open() }) else { return }
    Awaited.queue(self).block(until: latch)
  }

  /// Tells `watcher` when the queue is next empty, or returns false if it is empty now.
  package final func attachIdleWatcher(_ watcher: Watcher) -> Bool {
    update(catchingUpOn: .inbox) { scheduler in
      if !scheduler.line.isEmpty { scheduler.waiters.all.insert(watcher) }
      return !scheduler.line.isEmpty
    }
  }

  package final func detachIdleWatcher(_ watcher: Watcher) {
    update(catchingUpOn: .inbox) { $0.waiters.all.remove(watcher) }
  }
}
