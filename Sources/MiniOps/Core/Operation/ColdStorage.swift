import Foundation
import Synchronization

/// *Cold storage* holds the parts of an operation that most never use. It is
/// allocated on first need.
///
/// The operation's lock guards every variable. Like the operation, it must stay within 120 bytes.
final class ColdStorage {
  /// What is rarer still, and would not fit.
  final class Rare {
    /// The operation's latest wait, kept to explain a stall.
    @exclusivity(unchecked) var wait: DeclaredWait?
    @exclusivity(unchecked) var gate: (any StartGate)?
  }

  @exclusivity(unchecked) var name: String?
  @exclusivity(unchecked) var completionBlock: Closure?
  /// The block that was set when the operation finished, kept apart from any that is set later.
  @exclusivity(unchecked) var dueCompletion: Closure?
  /// A `BlockOperation`'s blocks, other than one that it was created with.
  @exclusivity(unchecked) var laterBlocks: [@Sendable () -> Void]?
  @exclusivity(unchecked) var watchers = WatcherSet()
  /// The part of the queue's progress that `main()` is filling in, while it runs.
  @exclusivity(unchecked) var progressUnit: Progress?
  /// What traces know the operation by, or 0. Its address would not do, as addresses are reused.
  let traceSerial = Atomic<Serial>(0)
  @exclusivity(unchecked) private(set) var rare: Rare?
  @exclusivity(unchecked) var hasPaidProgressUnit = false
  @exclusivity(unchecked) private var isCompletionFrozen = false
  /// The state of key-value observing. It has no size on Linux.
  @exclusivity(unchecked) var observing = ObservingState()
  #if canImport(ObjectiveC)
    @exclusivity(unchecked) var threadPriority: Double?
  #endif

  func requireRare() -> Rare {
    if let rare { return rare }
    let created = Rare()
    rare = created
    return created
  }

  /// Settles which completion block is to run, and returns whether there is one.
  @discardableResult
  func freezeCompletion() -> Bool {
    if !isCompletionFrozen { swap(&dueCompletion, &completionBlock) }
    isCompletionFrozen = true
    return dueCompletion != nil
  }
}

extension Operation {
  /// Changes the cold storage under the operation's lock, creating it if need be.
  ///
  /// `body` must return any user object that it displaces, to be released after the lock.
  @inline(__always)
  final func withColdStorage<Result>(_ body: (ColdStorage) -> Result) -> Result {
    operationLock.withLock { body(coldStorage ?? makeColdStorage()) }
  }

  private final func makeColdStorage() -> ColdStorage {
    let storage = ColdStorage()
    coldStorage = storage
    lifecycle.apply { $0.addColdStorage() }
    return storage
  }

  /// What the base `name` returns.
  package final var nameAsStored: String? { operationLock.withLock { coldStorage?.name } }

  final func setCompletionBlock(_ newBlock: (@Sendable () -> Void)?) {
    var block: Closure?
    if let newBlock { block = Closure(run: newBlock) }
    withColdStorage { storage in
      if lifecycle.current.phase >= .finishing { storage.freezeCompletion() }
      swap(&storage.completionBlock, &block)
    }
    withExtendedLifetime(block) {}
  }
}
