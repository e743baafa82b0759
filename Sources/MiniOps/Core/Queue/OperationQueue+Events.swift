// The only place that changes the scheduler. User code is asked before the lock, the scheduler
// decides under it, and workers are sent and operations released after it.
extension OperationQueue {
  /// Reports one event to the scheduler and acts on the outcome.
  @inline(__always)
  final func update<Result>(_ event: (inout Scheduler) -> Result) -> Result {
    schedulerLock.lock()
    let result = event(&schedulerState)
    if let badge = schedulerState.conclude() {
      unlockAndSend(badge)
    } else {
      schedulerLock.unlock()
    }
    return result
  }

  @inline(never)
  private final func unlockAndSend(_ badge: Crew.Badge) {
    let source = workerSource
    schedulerLock.unlock()
    source.send(Worker(queue: self, badge: badge))
  }

  // MARK: Arriving

  final func admit(_ operation: Operation) {
    let application = operation.prepareToJoin(self)
    update { $0.admit(Entry(operation), application) }
  }

  final func admit(_ operations: [Operation]) {
    let applications = operations.map { $0.prepareToJoin(self) }
    update { scheduler in
      for (operation, application) in zip(operations, applications) {
        scheduler.admit(Entry(operation), application)
      }
    }
  }

  // MARK: Waiting

  final func record(_ readiness: Readiness, for operation: Operation) {
    update { $0.record(readiness, for: Entry(operation)) }
  }

  final func record(_ releases: [Release]) {
    update { record(releases, in: &$0) }
  }

  @inline(__always)
  private final func record(_ releases: [Release], in scheduler: inout Scheduler) {
    for release in releases where release.queue === self {
      scheduler.record(release.readiness, for: Entry(release.operation))
    }
  }

  final func reprioritize(_ operation: Operation) {
    // Read under the lock, so that of two racing setters the queue follows the one that stuck.
    update {
      $0.reprioritize(Entry(operation), to: operation.storedPreferences.priority ?? .normal)
    }
  }

  // MARK: Leaving

  /// Takes out a finished operation, after ranking those of `releases` that are in this queue.
  final func remove(_ operation: Operation, releasing releases: [Release]) {
    depart(operation) { scheduler in
      record(releases, in: &scheduler)
      return scheduler.remove(Entry(operation))
    }
  }

  final func unlist(_ operation: Operation) {
    depart(operation) { $0.unlist(Entry(operation)) }
  }

  @inline(__always)
  private final func depart(_ operation: Operation, by event: (inout Scheduler) -> Bool) {
    var watchers: WatcherSet?
    let wasListed = update { scheduler in
      let wasListed = event(&scheduler)
      if scheduler.roster.isEmpty && !idleWatchers.isEmpty { watchers = idleWatchers.removeAll() }
      return wasListed
    }
    if wasListed { Entry(operation).release() }
    watchers?.send(.finished)
  }

  final func cancelEverything() {
    var barriers: [Operation] = []
    var operations: [Operation] = []
    update { scheduler in
      operations.reserveCapacity(scheduler.operationCount)
      for entry in scheduler.beginSweep() {
        if !entry.seat.isBarrier {
          operations.append(entry.operation)
        } else if entry.seat.stage != .started {
          barriers.append(entry.operation)
        }
      }
    }
    for barrier in barriers { barrier.carryOutFinish() }
    for operation in operations { operation.cancel() }
    update { $0.endSweep() }
    // Held until now, as the `deinit` of one might wait for work that the sweep holds back.
    withExtendedLifetime((barriers, operations)) {}
  }

  // MARK: Watching and moving

  /// Tells `watcher` when the queue is next empty, or returns false if it is empty now.
  package final func attachIdleWatcher(_ watcher: Watcher) -> Bool {
    schedulerLock.withLock {
      if schedulerState.roster.isEmpty { return false }
      idleWatchers.insert(watcher)
      return true
    }
  }

  package final func detachIdleWatcher(_ watcher: Watcher) {
    schedulerLock.withLock { idleWatchers.remove(watcher) }
  }

  final func setWorkerSource(_ source: any WorkerSource) {
    var source = source
    let isEmpty = update { scheduler in
      guard scheduler.roster.isEmpty else { return false }
      swap(&workerSource, &source)
      scheduler.crew.dismissAll()
      return true
    }
    if !isEmpty { Misuse.movedWhileBusy(self) }
    withExtendedLifetime(source) {}
  }
}
