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

  /// Makes a ``NeedSearch`` that examines no more than is `left`.
  ///
  /// - Returns: False if `visit` or `latch` stopped it.
  @discardableResult
  func forEachNeed(
    examining left: inout Int, until latch: Latch? = nil,
    _ visit: (OperationQueue, Operation?) -> Bool
  ) -> Bool {
    guard let (queue, operations) = lock.withLock({ awaited }) else { return true }
    var search = NeedSearch(examining: left, until: latch)
    defer { left = search.left }
    if let queue, operations.isEmpty { return search.run(from: .drain(queue), visit) }
    let roots = queue?.inOrderOfRank(operations.filter { !$0.hasFinishedForGood }) ?? operations
    return roots.allSatisfy { search.run(from: .follow($0), visit) }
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
