// How an async add waits for a queue's backlog to get shorter.
extension OperationQueue {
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

extension Scheduler {
  mutating func takeWaiterForShorterBacklog() -> WatcherSet? {
    guard let watcher = waiters.forShorterBacklog else { return nil }
    waiters.all.remove(watcher)
    var due = WatcherSet()
    due.insert(watcher)
    return due
  }
}
