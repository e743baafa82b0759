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
