import Synchronization

/// An operation whose work is done by a task.
package protocol TaskBacked: Operation {
  /// Nil before there is a task.
  var slot: TaskSlot? { get }
}

/// A slot that a task holds, in a queue or in a ``SharedResource``. It does for a task what
/// `OperationQueue.current` does for a thread.
///
/// A `Task { }` inherits the list and can outlive it by any time. So a slot retains no operation or
/// queue, and no other slot, which tasks that respawn would link into an endless chain.
///
/// Sendable because `lock` guards `state`.
package final class TaskSlot: @unchecked Sendable {
  /// A task's slots, and perhaps some that it has given up. A lone one needs no allocation.
  package struct List: Sendable {
    var innermost: TaskSlot?
    private var outer: [TaskSlot] = []
    var hasDeadline = false

    package init(innermost: TaskSlot? = nil) {
      self.innermost = innermost
    }

    /// The list for work that runs in `slot` as well.
    package func adding(_ slot: TaskSlot) -> List {
      var list = self
      if innermost != nil { list.outer = held }
      list.innermost = slot
      return list
    }

    fileprivate var held: [TaskSlot] {
      guard let innermost else { return [] }
      return (outer + [innermost]).filter { $0.isHeld.load(ordering: .relaxed) }
    }
  }

  /// What a diagnosis or a known wait needs to know of the task.
  struct State {
    /// Valid under the lock, since a task keeps its operation alive until it gives up the slot.
    fileprivate var operation: UnownedOperation?
    /// Nil until the task has begun.
    fileprivate var owner: TaskIdentity?
    fileprivate(set) var traceSerial: Serial?
    /// The task's latest wait.
    fileprivate(set) var wait: DeclaredWait?
    /// The waits that may not hold the task up: those of tasks which it started, and those with a
    /// deadline. The oldest is first, and some may have ended.
    private(set) var looseWaits: [DeclaredWait] = []

    var hasBegun: Bool { owner != nil }

    /// A wait that has ended holds nothing, so it may be dropped under the lock.
    fileprivate mutating func addLooseWait(_ wait: DeclaredWait) {
      if looseWaits.count == looseWaits.capacity {
        looseWaits.removeAll(where: \.hasEnded)
        looseWaits.reserveCapacity(2 * looseWaits.count)
      }
      looseWaits.append(wait)
    }
  }

  @TaskLocal package static var current = List()

  /// The priority of a task that was created for this slot, and so needs a thread to begin.
  var priority: TaskPriority? { rawPriority.map(TaskPriority.init) }
  /// A `TaskPriority` has no size known here, so each use of one is several calls.
  private let rawPriority: UInt8?
  /// Meaningful only while `isHeld`, when the queue is known to be alive.
  private let queue: ObjectIdentifier?
  private let isHeld = Atomic(true)
  private let lock = Lock()
  @exclusivity(unchecked) private var storedState = State()

  /// It takes only the queue's identity, since all cores contend for a queue's reference count.
  package init(in queue: ObjectIdentifier?, forNewTaskAtRawPriority rawPriority: UInt8? = nil) {
    self.queue = queue
    self.rawPriority = rawPriority
  }

  var state: State { lock.withLock { storedState } }

  var isGivenUp: Bool { !isHeld.load(ordering: .relaxed) }

  /// Nil once the slot is given up.
  var operation: Operation? { lock.withLock { storedState.operation?.strong } }

  /// Makes the calling task the holder. It must keep `operation` alive until ``giveUp()``.
  package func begin(for operation: Operation?) {
    let (task, serial) = (TaskIdentity.current, operation?.traceSerial)
    lock.withLock {
      storedState.operation = operation.map { UnownedOperation($0) }
      (storedState.owner, storedState.traceSerial) = (task, serial)
    }
    guard rawPriority != nil else { return }
    // A simulated task holds none of Swift's threads. If it were noted, a diagnosis of any other
    // queue could find it, and keep its simulation's operations alive.
    ThreadState.withCurrent { if $0.simulator == nil { $0.notes.beginTask(in: self) } }
  }

  package func giveUp() {
    isHeld.store(false, ordering: .relaxed)
    lock.withLock { storedState.operation = nil }
  }

  package static func isHeld(in queue: OperationQueue) -> Bool {
    current.held.contains { $0.queue == ObjectIdentifier(queue) }
  }
}

/// Tells the calling task from all others that are alive. Only a task's hash may be kept.
private struct TaskIdentity: Equatable {
  private let hash: Int?

  /// Code that is in no task has one identity too.
  static var current: TaskIdentity { withUnsafeCurrentTask { TaskIdentity(hash: $0?.hashValue) } }
}

// A task inherits its parent's slots, but its parent need not wait for it. So only the slots that a
// task took itself are certain to stay held while it waits.
extension TaskSlot.List {
  /// The innermost operation whose work the calling task is.
  var operationOfCurrentTask: Operation? {
    let task = TaskIdentity.current
    return held.last { $0.state.owner == task }?.operation
  }

  /// Records a wait of the calling task in each slot, or returns nil if there is no slot.
  func attach(_ makeWait: () -> DeclaredWait) -> DeclaredWait? {
    let slots = held
    if slots.isEmpty { return nil }
    let (wait, task) = (makeWait(), TaskIdentity.current)
    for slot in slots {
      let earlier = slot.lock.withLock {
        let earlier = slot.storedState.wait
        // A cancellation does not end a blocking wait.
        if slot.storedState.owner == task && (wait.isBlocking || !hasDeadline) {
          slot.storedState.wait = wait
        } else {
          slot.storedState.addLooseWait(wait)
        }
        return earlier
      }
      withExtendedLifetime(earlier) {}
    }
    return wait
  }
}
