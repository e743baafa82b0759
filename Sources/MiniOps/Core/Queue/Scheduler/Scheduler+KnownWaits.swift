/// A waiter for a whole queue does not hold its operations, so they must be freed as they finish.
struct WeakOperation { weak var operation: Operation? }

// The events by which a `KnownWait` finds the work that it needs, and starts that out of turn.
extension OperationQueue {
  /// The quality of the work that ``startWork(neededBy:at:)`` would start, if there is any.
  final func qosOfWork(neededBy operation: Operation?) -> QoS? {
    update { $0.work(neededBy: operation.map { UnownedOperation($0) })?.qos }
  }

  /// Takes `operation` out of turn, or else one that stands between it and its start.
  final func startWork(neededBy operation: Operation?, at qos: QoS) -> Operation? {
    update { scheduler in
      guard let work = scheduler.work(neededBy: operation.map { UnownedOperation($0) }),
        work.qos == qos
      else { return nil }
      scheduler.handOut(work.operation)
      return work.operation.strong
    }
  }

  /// Takes a completion block that is waiting for a worker.
  final func takeCompletion(at qos: QoS) -> DueCompletion? {
    update { $0.takeCompletion(listedAt: qos) }
  }

  /// The blocked among the next operations in the line.
  ///
  /// It begins at the front if `previous` has left. `last` is nil at the end of the line.
  @inline(never)
  final func blockedOperations(amongNext count: Int, after previous: Operation?)
    -> (blocked: [WeakOperation], last: WeakOperation?)
  {
    let (blocked, last) = update {
      $0.blockedOperations(amongNext: count, after: previous.map { UnownedOperation($0) })
    }
    return (blocked.map(WeakOperation.init), last.map(WeakOperation.init))
  }

  /// The waits of the groups that must all finish before `operation` can start, or the whole queue empty.
  final func waitsInSlots(neededBy operation: Operation?, atMost count: Int) -> [DeclaredWait] {
    update { scheduler in
      guard !scheduler.waitsInSlots.isEmpty,
        operation.map({ scheduler.waitsForAllRunningWork(UnownedOperation($0)) }) != false
      else { return [] }
      return Array(scheduler.waitsInSlots.values.prefix(count))
    }
  }

  /// `batch` was added to this queue.
  final func inOrderOfRank(_ batch: [Operation]) -> [Operation] {
    let ranks = update { _ in batch.map(\.schedulingRecord.rank) }
    return zip(ranks, batch).sorted { $0.0 < $1.0 }.map(\.1)
  }
}

extension Scheduler {
  fileprivate func blockedOperations(amongNext count: Int, after previous: UnownedOperation?)
    -> ([Operation], last: Operation?)
  {
    if line.count == lists.readyCount + slotsInUse + line.unstartedClosureCount { return ([], nil) }
    let start = previous.flatMap { $0.record.phase <= .running ? line.place(of: $0) : nil }
    var left = count
    let run = line.operations(after: start) { _ in
      left -= 1
      return left == 0
    }
    let last = left == 0 ? run.last?.strong : nil
    return (run.filter { $0.record.phase == .blocked }.map(\.strong), last)
  }

  fileprivate func waitsForAllRunningWork(_ operation: UnownedOperation) -> Bool {
    switch operation.record.phase {
    case .ready: limit == 1 && slotsInUse > 0
    case .blocked: barrierCount > 0 && isHeldByBarrier(operation)
    default: false
    }
  }

  /// What must start for `target`, or the whole queue, to finish.
  fileprivate mutating func work(neededBy target: UnownedOperation?)
    -> (operation: UnownedOperation, qos: QoS)?
  {
    guard isOnSharedThreads else { return nil }
    if let closure = startableClosure(before: nextOperation()) {
      wrapUnstartedClosure(at: closure)
      giveOutSlots()
    }
    guard var chosen = nextOperation() else { return nil }
    if let target {
      switch target.record.phase {
      case .scheduled: chosen = target
      case .ready where !isSuspended: if limit == nil { chosen = target }
      case .blocked where barrierCount > 0 && isHeldByBarrier(target): break
      default: return nil
      }
    }
    return (chosen, qos(of: chosen))
  }
}
