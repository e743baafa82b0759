import Foundation
import MiniOpsCore

/// One piece of work that a `ForwardingQueue` has passed to its MiniOps queue.
///
/// Sendable because `lock` guards both variables.
class ForwardedWork: Operation, @unchecked Sendable {
  private let lock = Lock()
  /// Nil once the work has ended.
  private var onEnd: (@Sendable (ForwardedWork) -> Void)?
  private var claimant: pthread_t?

  /// `onEnd` is called once, when the work is done or has been skipped.
  init(onEnd: @escaping @Sendable (ForwardedWork) -> Void) {
    self.onEnd = onEnd
    super.init()
  }

  /// Does the work, or skips it if it is cancelled, and sees to it that ``end()`` is called.
  func perform() { end() }

  override var isAsynchronous: Bool { true }

  /// Cancelled work keeps its slot too, since a Foundation operation must still be started.
  override var isFinished: Bool { lock.withLock { onEnd == nil } }

  override func start() {
    _ = enterMainPhase()
    performUnlessClaimed()
  }

  /// Both a worker and a waiter inside the queue may come for the work. The first gets it.
  final func performUnlessClaimed() {
    let isMine = lock.withLock {
      guard claimant == nil else { return false }
      claimant = pthread_self()
      return true
    }
    if isMine { perform() }
  }

  final var isClaimedByThisThread: Bool { lock.withLock { claimant == pthread_self() } }

  final func end() {
    let onEnd = lock.withLock { self.onEnd.take() }
    leaveMainPhase()
    onEnd?(self)
  }
}

/// Sendable because it adds only a constant.
final class ForwardedBlock: ForwardedWork, @unchecked Sendable {
  private let block: @Sendable () -> Void

  init(_ block: @escaping @Sendable () -> Void, onEnd: @escaping @Sendable (ForwardedWork) -> Void)
  {
    self.block = block
    super.init(onEnd: onEnd)
  }

  override func perform() {
    if !isCancelled { block() }
    end()
  }
}

/// Holds a slot for a `Foundation.Operation`, from its start until it finishes.
///
/// Sendable because only the thread that claims the work writes `watch`, and only `deinit` reads it.
final class ForwardedOperation: ForwardedWork, @unchecked Sendable {
  private let original: Foundation.Operation
  private var watch: FoundationFinishWatch?

  init(_ original: Foundation.Operation, onEnd: @escaping @Sendable (ForwardedWork) -> Void) {
    self.original = original
    super.init(onEnd: onEnd)
    name = original.name
    qualityOfService = original.qualityOfService
    if original.queuePriority != .normal {
      queuePriority = QueuePriority(rawValue: original.queuePriority.rawValue) ?? .normal
    }
    guard !original.isCancelled else { return }
    for dependency in original.dependencies { depend(onFoundation: dependency) }
  }

  override func cancel() {
    // First, so that the original is cancelled by the time that a worker starts it.
    original.cancel()
    super.cancel()
  }

  override func perform() {
    letReadinessCatchUp()
    if original.isReady {
      original.start()
      // A Foundation queue would see a finish that was never notified.
      if original.isFinished { original.didChangeValue(forKey: "isFinished") }
    } else if !original.isFinished {
      // Only a Foundation queue hears when an `isReady` override changes its answer.
      Foundation.OperationQueue().addWithoutLosingReadiness(original)
    }
    if original.isFinished { return end() }
    watch = FoundationFinishWatch(original) { [weak self] in self?.end() }
  }

  /// Foundation releases dependents one at a time, so a dependency's sentinel can be released just
  /// before the original is. Nothing signals the end of that moment.
  private func letReadinessCatchUp() {
    let dependencies = original.dependencies
    guard !dependencies.isEmpty, dependencies.allSatisfy(\.isFinished) else { return }
    for _ in 0..<200 {
      if original.isReady || original.isFinished { return }
      usleep(50)
    }
  }
}
