/// One call of a blocking wait of MiniOps' own, and how to find the work that it needs.
///
/// Sendable because `lock` guards `awaited`, and only the waiter uses `searchLength`.
final class KnownWait: PoolWait, @unchecked Sendable {
  private let lock = Lock()
  /// Nil once the wait is over, so that the pool's own references keep none of it alive.
  private var awaited: (queue: OperationQueue?, operations: [Operation])?
  /// How much the waiter's next search may examine.
  var searchLength: Int

  convenience init(for awaited: Awaited) {
    switch awaited {
    case .operation(let operation): self.init(for: [operation], in: nil)
    case .queue(let queue): self.init(for: [], in: queue)
    }
  }

  /// A wait for a batch that was added to `queue`, or for the whole queue if the batch is empty.
  init(for operations: [Operation], in queue: OperationQueue?) {
    awaited = (queue, operations)
    // Every search visits all of a batch, so one that is shorter would save little.
    searchLength = SearchAllowance.firstLength + 4 * (queue == nil ? 0 : operations.count)
  }

  func end() {
    withExtendedLifetime(lock.withLock { awaited.take() }) {}
  }

  /// Runs what the wait needs on this thread, for as long as `mayGoOn` says so after each operation.
  /// Returns whether it got to the end.
  @discardableResult
  func runNeeds(at qos: QoS, while mayGoOn: (OperationQueue) -> Bool) -> Bool {
    let thread = ThreadState.current
    var left = Int.max
    return forEachNeed(examining: &left) { queue, needed in
      while lock.withLock({ awaited != nil }) {
        guard let operation = queue.startWork(neededBy: needed, at: qos) else { return true }
        let outer = thread.notes.serve(queue)
        Worker.start(operation, of: queue, on: thread)
        withExtendedLifetime(queue) { _ = thread.notes.serve(outer) }
        guard mayGoOn(queue) else { break }
        if operation === needed { return true }
      }
      return false
    }
  }

  /// Visits each queued operation that must finish first, after those that it depends on, until
  /// `visit` returns false or `latch` opens. A nil operation stands for all of the queue's.
  /// Each dependency and blocked operation counts against `left`. At zero it follows no more.
  ///
  /// - Returns: False if `visit` or `latch` stopped it.
  @discardableResult
  func forEachNeed(
    examining left: inout Int, until latch: Latch? = nil,
    _ visit: (OperationQueue, Operation?) -> Bool
  ) -> Bool {
    guard let (queue, operations) = lock.withLock({ awaited }) else { return true }
    // An address that is used again hides an operation only until the next search.
    var seen: Set<ObjectIdentifier> = []
    func search(from root: Operation?) -> Bool {
      var stack = root.map { [(operation: $0, isExpanded: false)] } ?? []
      while let (operation, isExpanded) = stack.popLast() {
        if latch?.isOpen == true { return false }
        if operation.hasFinishedForGood { continue }
        if isExpanded || operation.isReadyByDefault {
          if let queue = operation.currentQueue, !visit(queue, operation) { return false }
        } else if seen.insert(ObjectIdentifier(operation)).inserted {
          stack.append((operation, true))
          let dependencies = operation.linkedDependencies(atMost: left)
          left -= dependencies.count
          stack += dependencies.reversed().map { ($0, false) }
        }
      }
      return true
    }

    guard let queue else { return operations.allSatisfy(search) }
    guard operations.isEmpty else {
      return queue.inOrderOfRank(operations.filter { !$0.hasFinishedForGood }).allSatisfy(search)
    }
    guard visit(queue, nil) else { return false }
    var previous: WeakOperation?
    while left > 0 {
      // A run is short, since it is one event.
      let length = min(2_000, left)
      let run = queue.blockedOperations(amongNext: length, after: previous?.operation)
      guard run.blocked.allSatisfy({ search(from: $0.operation) }) else { return false }
      left -= min(left, run.last == nil ? run.blocked.count : length)
      guard let last = run.last else { break }
      previous = last
    }
    return true
  }
}

/// A waiter for a whole queue does not hold its operations, so they must be freed as they finish.
private struct WeakOperation { weak var operation: Operation? }

extension OperationQueue {
  /// The quality of the work that ``startWork(neededBy:at:)`` would start, if there is any.
  final func qosOfWork(neededBy operation: Operation?) -> QoS? {
    update { $0.work(neededBy: operation.map { UnownedOperation($0) })?.qos }
  }

  /// Takes `operation` out of turn, or else one that stands between it and its start.
  fileprivate final func startWork(neededBy operation: Operation?, at qos: QoS) -> Operation? {
    update { scheduler in
      guard let work = scheduler.work(neededBy: operation.map { UnownedOperation($0) }),
        work.qos == qos
      else { return nil }
      scheduler.start(work.operation)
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
  fileprivate final func blockedOperations(amongNext count: Int, after previous: Operation?)
    -> (blocked: [WeakOperation], last: WeakOperation?)
  {
    let (blocked, last) = update {
      $0.blockedOperations(amongNext: count, after: previous.map { UnownedOperation($0) })
    }
    return (blocked.map(WeakOperation.init), last.map(WeakOperation.init))
  }

  /// `batch` was added to this queue.
  fileprivate final func inOrderOfRank(_ batch: [Operation]) -> [Operation] {
    let ranks = update { _ in batch.map(\.schedulingRecord.rank) }
    return zip(ranks, batch).sorted { $0.0 < $1.0 }.map(\.1)
  }
}

extension Scheduler {
  fileprivate func blockedOperations(amongNext count: Int, after previous: UnownedOperation?)
    -> ([Operation], last: Operation?)
  {
    if line.count == lists.readyCount + slotsInUse + line.waitingClosureCount { return ([], nil) }
    let start = previous.flatMap { $0.record.phase <= .running ? line.place(of: $0) : nil }
    var left = count
    let run = line.operations(after: start) { _ in
      left -= 1
      return left == 0
    }
    let last = left == 0 ? run.last?.strong : nil
    return (run.filter { $0.record.phase == .blocked }.map(\.strong), last)
  }

  /// What must start for `target`, or the whole queue, to finish.
  fileprivate mutating func work(neededBy target: UnownedOperation?)
    -> (operation: UnownedOperation, qos: QoS)?
  {
    guard isOnSharedThreads else { return nil }
    if let closure = startableClosure(before: nextOperation()) {
      wrapWaitingClosure(at: closure)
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

/// A batch whose operations a thread is waiting for one by one. To the pool that is one wait.
struct AwaitedBatch {
  let queue: OperationQueue
  let operations: [Operation]
  /// Which one it is waiting for now.
  var position = 0
  /// Made when the thread first has to sleep.
  var wait: KnownWait?
}

extension ThreadState {
  /// Nil unless the thread is waiting for a batch, and `awaited` is its turn in that.
  func batchWait(including awaited: Awaited) -> KnownWait? {
    guard let batch, case .operation(let operation) = awaited,
      operation === batch.operations[batch.position]
    else { return nil }
    self.batch?.wait = batch.wait ?? KnownWait(for: batch.operations, in: batch.queue)
    return self.batch?.wait
  }
}
