import Synchronization

/// One wait of a task or an operation, made known so that a diagnosis or a ``NeedSearch`` can follow it.
///
/// Declare it before suspending, and end it afterwards:
///
/// ```swift
/// let wait = DeclaredWait.ofCurrentTask(for: .resource(key), isOver: { waiter.isWoken })
/// defer { wait?.end() }
/// await waiter.sleep()
/// ```
///
/// A queue is called stuck on the strength of it. So declare only a wait that nothing but its
/// target, or a cancellation, can end.
///
/// Sendable because `lock` guards `terms`.
package final class DeclaredWait: @unchecked Sendable {
  package enum Target: Sendable {
    /// Until it has finished.
    case operation(Operation)
    /// Until it is empty.
    case queue(OperationQueue)
    /// Until it has fewer than `backlog` operations, or than a caller ahead in line asks for.
    case room(in: OperationQueue, backlog: Int, backlogAhead: @Sendable () -> Int = { .max })
    /// Until one of its holders lets go.
    case resource(SharedResource)
    /// Until its turn, which time alone brings.
    case rateLimit
  }

  /// Whether it holds a thread.
  let isBlocking: Bool
  /// Whether it is part of work that will be given up on if it takes too long.
  let hasDeadline: Bool
  private let lock = Lock()
  private var terms: (target: Target, isOver: @Sendable () -> Bool)?

  private init(
    for target: Target, isBlocking: Bool, hasDeadline: Bool = false,
    isOver: @escaping @Sendable () -> Bool
  ) {
    (self.isBlocking, self.hasDeadline) = (isBlocking, hasDeadline)
    terms = (target, isOver)
  }

  /// Nil from the moment that the waiter is due to wake, which is before it does.
  var target: Target? {
    guard let terms = lock.withLock({ terms }), !terms.isOver() else { return nil }
    return terms.target
  }

  var hasEnded: Bool { lock.withLock { terms == nil } }

  /// Withdraws the wait and releases its target. Any thread may call it, any number of times.
  package func end() {
    withExtendedLifetime(lock.withLock { terms.take() }) {}
  }

  /// Declares that the calling task is about to suspend until `target` is over.
  ///
  /// - Parameters:
  ///   - target: What it waits for.
  ///   - isOver: Whether the task has been told to resume. Leave it out if ``end()`` is called first.
  /// - Returns: Nil if the task holds no slot or resource, so that nothing can be waiting for it.
  package static func ofCurrentTask(
    for target: Target, isOver: @escaping @Sendable () -> Bool = { false }
  ) -> DeclaredWait? {
    let slots = TaskSlot.current
    return slots.attach {
      // Every ring through a resource has such a wait, even one that no queue is part of.
      if case .resource(let resource) = target { resource.joinWatchdog() }
      return DeclaredWait(
        for: target, isBlocking: false, hasDeadline: slots.hasDeadline, isOver: isOver)
    }
  }

  /// Declares that `operation` cannot finish before `target` is over. If it is in no queue yet, it
  /// is about to be added to one, and the wait must not be ended until it has been.
  ///
  /// It replaces any earlier wait of the operation, and retains `target` until it is ended.
  package static func of(_ operation: Operation, for target: Target) -> DeclaredWait {
    let wait = DeclaredWait(for: target, isBlocking: false) { false }
    wait.attach(to: operation)
    return wait
  }

  /// The wait of a group's child for the group to start.
  static func forStart(of group: Operation) -> DeclaredWait {
    DeclaredWait(for: .operation(group), isBlocking: false) { group.history.hasStarted }
  }

  /// Runs `body`, which will be cancelled if it takes too long. Its waits are followed, but
  /// what they lead to is never certain to hold it up.
  package static func withDeadline<Value>(
    isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value
  ) async rethrows -> Value {
    var slots = TaskSlot.current
    slots.hasDeadline = true
    return try await TaskSlot.$current.withValue(slots, operation: body)
  }

  /// Declares the wait of this thread, and of the operation or task on it, while `block` runs.
  static func whileBlocked(on awaited: Awaited, until latch: Latch, _ block: () -> Void) {
    let target: Target =
      switch awaited {
      case .operation(let operation): .operation(operation)
      case .queue(let queue): .queue(queue)
      }
    let slots = TaskSlot.current
    let wait = DeclaredWait(for: target, isBlocking: true, hasDeadline: slots.hasDeadline) {
      latch.isOpen
    }
    let thread = ThreadState.current
    if let operation = thread.running?.requireOperation() {
      wait.attach(to: operation)
    } else {
      _ = slots.attach { wait }
    }
    // Waits nest when a waiter has to run the work itself.
    let outer = thread.notes.replaceWait(with: wait)
    block()
    _ = thread.notes.replaceWait(with: outer)
    wait.end()
  }

  private func attach(to operation: Operation) {
    let earlier = operation.withColdStorage { storage in
      defer { storage.requireRare().wait = self }
      return storage.rare?.wait
    }
    withExtendedLifetime(earlier) {}
  }
}

extension OperationQueue {
  /// Says that operations which run here may declare waits. A ``NeedSearch`` passes over them otherwise.
  package final func expectDeclaredWaits() {
    if !mayHaveDeclaredWaits.load(ordering: .relaxed) {
      mayHaveDeclaredWaits.store(true, ordering: .relaxed)
    }
  }
}
