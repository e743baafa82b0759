import Foundation

// An operation that executes owes its queue's progress one unit. It pays when `main()` returns or
// when it finishes, whichever is first, so that the unit is there for whoever waited.
extension Operation {
  /// On its worker's thread the queue is at hand, which saves a lock and a retain.
  @inline(__always)
  final var isQueueReportingProgress: Bool {
    guard !isBarrier else { return false }
    let running = ThreadState.withCurrent { $0.running }
    guard let running, running.operation == UnownedOperation(self) else {
      return currentQueue?.isReportingProgress == true
    }
    return running.queue.whileKeptAlive { $0.isReportingProgress }
  }

  final func payProgressUnit() {
    if let queue = currentQueue { payUnit(to: queue.requireProgress()) }
  }

  private final func payUnit(to progress: QueueProgress) {
    // Under the count's lock, so that whoever finds nothing owed finds the unit already there.
    progress.withCountLock {
      let (isOwed, unit) = withColdStorage { storage in
        defer { storage.hasPaidProgressUnit = true }
        return (!storage.hasPaidProgressUnit, storage.progressUnit.take())
      }
      if let unit { unit.completedUnitCount = 1 } else if isOwed { progress.addUnit() }
    }
  }

  @inline(never)
  final func runMainReportingProgress() {
    guard let queue = currentQueue else { return main() }
    let progress = queue.requireProgress()
    // Foundation's tree of children is not thread-safe, so only a serial queue offers it.
    guard queue.limit == 1 else {
      progress.relayChanges(during: main)
      return payUnit(to: progress)
    }
    // A `Progress` that `main()` creates fills in the inner unit. If the operation finishes first,
    // the outer one is completed and freed, which cuts the inner one off so that it counts once.
    let inner: Progress? = progress.withCountLock {
      guard withColdStorage({ !$0.hasPaidProgressUnit }) else { return nil }
      let outer = progress.addChildUnit()
      withColdStorage { $0.progressUnit = outer }
      return outer.addChildUnit()
    }
    inner?.becomeCurrent(withPendingUnitCount: 1)
    main()
    progress.withCountLock {
      inner?.resignCurrent()
      let outer = withColdStorage { storage in
        storage.hasPaidProgressUnit = true
        return storage.progressUnit.take()
      }
      withExtendedLifetime(outer) {}
    }
  }
}
