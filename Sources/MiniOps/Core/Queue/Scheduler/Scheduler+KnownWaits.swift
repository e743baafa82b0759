import Synchronization

/// A waiter for a whole queue does not hold its operations, so they must be freed as they finish.
struct WeakOperation { weak var operation: Operation? }

/// Some of a queue's unfinished work.
enum LinePart: Equatable {
  case all
  /// What was added before the entry of this sequence number, which is a barrier.
  case before(UInt64)
  /// What has started.
  case running

  fileprivate func ends(at place: Place) -> Bool {
    if case .before(let sequence) = self { place.sequence >= sequence } else { false }
  }
}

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

  /// The part of the line that must finish before `operation` can start, if that is certain.
  final func part(holdingUp operation: Operation) -> LinePart? {
    update { $0.part(holdingUp: UnownedOperation(operation)) }
  }

  /// The *held* among the next operations in a part of the line: those that are blocked, or are running
  /// and may have declared a wait.
  ///
  /// It begins at the front if `previous` has left. `last` is nil at the end of the part.
  @inline(never)
  final func heldOperations(in part: LinePart, amongNext count: Int, after previous: Operation?)
    -> (held: [WeakOperation], last: WeakOperation?)
  {
    let includesRunning = mayHaveDeclaredWaits.load(ordering: .relaxed)
    let (held, last) = update {
      $0.heldOperations(
        in: part, includingRunning: includesRunning, amongNext: count,
        after: previous.map { UnownedOperation($0) })
    }
    return (held.map(WeakOperation.init), last.map(WeakOperation.init))
  }

  /// `batch` was added to this queue.
  final func inOrderOfRank(_ batch: [Operation]) -> [Operation] {
    let ranks = update { _ in batch.map(\.schedulingRecord.rank) }
    return zip(ranks, batch).sorted { $0.0 < $1.0 }.map(\.1)
  }
}

extension Scheduler {
  fileprivate func part(holdingUp operation: UnownedOperation) -> LinePart? {
    switch operation.record.phase {
    case .ready where limit == 1 && slotsInUse > 0: .running
    case .blocked where barrierCount > 0 && isHeldByBarrier(operation):
      firstBarrier.map { .before($0.sequence) }
    default: nil
    }
  }

  fileprivate func heldOperations(
    in part: LinePart, includingRunning: Bool, amongNext count: Int,
    after previous: UnownedOperation?
  ) -> ([Operation], last: Operation?) {
    let includesBlocked =
      part != .running && line.count != lists.readyCount + slotsInUse + line.unstartedClosureCount
    var (left, runningLeft) = (count, includingRunning ? counts.running : 0)
    guard includesBlocked || runningLeft > 0 else { return ([], nil) }
    let start = previous.flatMap { $0.record.phase <= .running ? line.place(of: $0) : nil }
    var isAtEnd = false
    let run = line.operations(after: start) { operation in
      left -= 1
      if operation.record.phase == .running { runningLeft -= 1 }
      isAtEnd =
        part.ends(at: line.place(of: operation)) || !includesBlocked && runningLeft == 0
      return isAtEnd || left == 0
    }
    let held = run.filter { operation in
      let phase = operation.record.phase
      return (phase == .blocked && includesBlocked || phase == .running && includingRunning)
        && !part.ends(at: line.place(of: operation))
    }
    return (held.map(\.strong), left == 0 && !isAtEnd ? run.last?.strong : nil)
  }

  /// What must start for `target`, or the whole queue, to finish.
  fileprivate mutating func work(neededBy target: UnownedOperation?)
    -> (operation: UnownedOperation, qos: QoS)?
  {
    guard executorKind != .underlyingQueue else { return nil }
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
