import Synchronization

/// Those who wait for a queue to be empty, and at most one who waits only for it to be shorter.
struct Waiters {
  fileprivate var all = WatcherSet()
  /// The count of operations below which somebody may be due to wake.
  fileprivate var backlog = 1
  fileprivate var forShorterBacklog: Watcher?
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

  mutating func takeWaiterForShorterBacklog() -> WatcherSet? {
    guard let watcher = waiters.forShorterBacklog else { return nil }
    waiters.all.remove(watcher)
    var due = WatcherSet()
    due.insert(watcher)
    return due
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

  /// Tells `watcher` when there may be fewer than `backlog` operations, or returns false if there
  /// are now. It takes the place of any earlier such watcher, and must be detached afterwards.
  /// Closing the queue ends the wait too.
  package final func attachRoomWatcher(_ watcher: Watcher, backlog: Int) -> Bool {
    var earlier: Watcher?
    defer { withExtendedLifetime(earlier) {} }
    return update(catchingUpOn: .inbox) { scheduler in
      guard scheduler.operationCount >= backlog, scheduler.gatekeeper?.isClosed != true else {
        return false
      }
      earlier = scheduler.waiters.forShorterBacklog
      if let earlier { scheduler.waiters.all.remove(earlier) }
      (scheduler.waiters.backlog, scheduler.waiters.forShorterBacklog) = (backlog, watcher)
      scheduler.waiters.all.insert(watcher)
      return true
    }
  }

  package final func detachRoomWatcher(_ watcher: Watcher) {
    update(catchingUpOn: .inbox) { scheduler in
      if scheduler.waiters.forShorterBacklog === watcher {
        (scheduler.waiters.backlog, scheduler.waiters.forShorterBacklog) = (1, nil)
      }
      scheduler.waiters.all.remove(watcher)
    }
  }
}
