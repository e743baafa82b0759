import Dispatch
import Foundation
import MiniOpsCore

/// Calls a closure when a `Foundation.Operation` finishes, unless the watch is dropped first.
///
/// The operation's `completionBlock` is its owner's, and Linux has no key-value observing. What is
/// left is a sentinel: a second Foundation operation that depends on the first.
final class FoundationFinishWatch: Sendable {
  /// Serial, because such a queue gets a thread even when Dispatch's global pool is blocked.
  private static let callbacks = DispatchQueue(label: "MiniOps.FoundationFinishWatch")

  private let subject: Foundation.Operation
  private let sentinel: Foundation.Operation

  /// `action` may outlive the watch, so it must not hold anything of the user's strongly.
  init(_ subject: Foundation.Operation, action: @escaping @Sendable () -> Void) {
    self.subject = subject
    sentinel = Foundation.BlockOperation(block: action)
    sentinel.addDependency(subject)

    // A queue each, since Foundation passes over all of a queue's waiting operations at each event.
    let queue = Foundation.OperationQueue()
    queue.underlyingQueue = Self.callbacks
    queue.addWithoutLosingReadiness(sentinel)
  }

  deinit {
    if sentinel.isReady { return }
    // The subject may never finish, and must not be held for ever.
    RetiredSentinels.shared.keep(sentinel, whileAlive: subject)
    sentinel.cancel()
    sentinel.removeDependency(subject)
  }
}

extension Foundation.OperationQueue {
  /// Foundation can lose a change of readiness that races with adding, so this repeats it.
  func addWithoutLosingReadiness(_ operation: Foundation.Operation) {
    addOperation(operation)
    guard operation.isReady else { return }
    operation.willChangeValue(forKey: "isReady")
    operation.didChangeValue(forKey: "isReady")
  }
}

/// Sentinels that are no longer wanted, but cannot be freed yet.
///
/// On Linux an operation points to its dependents without retaining them, even after
/// `removeDependency`, and would crash on finishing if one had been freed.
///
/// Sendable because `lock` guards both variables.
private final class RetiredSentinels: @unchecked Sendable {
  private struct Entry {
    weak var subject: Foundation.Operation?
    let sentinel: Foundation.Operation
  }

  static let shared = RetiredSentinels()

  private let lock = Lock()
  private var entries: [Entry] = []
  /// Sweeping each time the list has doubled costs O(1) for each entry.
  private var sweepThreshold = 0

  func keep(_ sentinel: Foundation.Operation, whileAlive subject: Foundation.Operation) {
    var swept: [Entry] = []
    lock.withLock {
      if entries.count >= sweepThreshold { swap(&swept, &entries) }
    }
    // Outside the lock, since looking at a subject can end in its last release.
    let survivors = swept.filter { $0.subject != nil }
    lock.withLock {
      if !swept.isEmpty { sweepThreshold = 2 * survivors.count }
      entries += survivors
      entries.append(Entry(subject: subject, sentinel: sentinel))
    }
  }
}
