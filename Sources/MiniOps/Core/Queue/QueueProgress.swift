import Dispatch
import Foundation
import Synchronization

// Apple platforms have their own, in AppleProgress.swift.
#if !canImport(ObjectiveC)
  /// A queue's `progress`, or one of the units inside it. Foundation's class is not thread-safe, and
  /// workers add units from many threads while users read, pause and cancel it.
  ///
  /// Sendable because `countLock`, which a progress shares with its units, guards the counts, the
  /// flags and `children`. It is recursive because `Progress` calls its own accessors, and is never
  /// held around an operation's code.
  final class QueueProgress: Progress, @unchecked Sendable {
    private struct Child { weak var progress: Progress? }

    private let countLock: NSRecursiveLock
    private let isEnabled: SharedFlag?
    /// Foundation's own set of these changes whenever one finishes, in a method that cannot be
    /// overridden to take the lock. So nothing here may call a method that walks that set.
    private var children: [Child] = []

    /// Creates a progress that sets `isEnabled` when it is given a total.
    init(enabling isEnabled: SharedFlag?, lock: NSRecursiveLock = NSRecursiveLock()) {
      (self.isEnabled, countLock) = (isEnabled, lock)
      super.init(parent: nil, userInfo: nil)
    }

    override var totalUnitCount: Int64 {
      get { countLock.withLock { super.totalUnitCount } }
      set {
        countLock.withLock { super.totalUnitCount = newValue }
        isEnabled?.value.store(true, ordering: .relaxed)
      }
    }

    override var completedUnitCount: Int64 {
      get { countLock.withLock { super.completedUnitCount } }
      set { countLock.withLock { super.completedUnitCount = newValue } }
    }

    override var isCancelled: Bool {
      get { countLock.withLock { super.isCancelled } }
      set { countLock.withLock { super.isCancelled = newValue } }
    }

    override var isPaused: Bool {
      get { countLock.withLock { super.isPaused } }
      set { countLock.withLock { super.isPaused = newValue } }
    }

    override var isIndeterminate: Bool { countLock.withLock { super.isIndeterminate } }
    override var isFinished: Bool { countLock.withLock { super.isFinished } }

    override func addChild(_ child: Progress, withPendingUnitCount count: Int64) {
      let hasOwnPause = child.isPaused
      passChanges(to: child)
      super.addChild(child, withPendingUnitCount: count)
      if !hasOwnPause { matchPause(of: child) }
    }

    /// Calls `body` with a current progress that hears of pauses and cancellation, and adds nothing to
    /// this. In Foundation's tree, children that count on several threads would race.
    func relayChanges(during body: () -> Void) {
      let relay = makeUnit()
      passChanges(to: relay)
      if isCancelled { relay.cancel() }
      matchPause(of: relay)
      relay.becomeCurrent(withPendingUnitCount: 1)
      body()
      countLock.withLock { relay.resignCurrent() }
      // These may outlive the relay.
      withExtendedLifetime(relay) { relay.unfinishedChildren.forEach(passChanges) }
    }

    /// A resume that races with adding a child can reach it before the pause that it inherits.
    private func matchPause(of child: Progress) {
      var isChildPaused = child.isPaused
      while isChildPaused != isPaused {
        isChildPaused.toggle()
        if isChildPaused { child.pause() } else { child.resume() }
      }
    }

    /// From now on, pausing, resuming or cancelling this does the same to `child`.
    private func passChanges(to child: Progress) {
      // Held until after the lock, since the last release of one is user code.
      var living: [Progress] = []
      defer { withExtendedLifetime(living) {} }
      countLock.withLock {
        if children.count == children.capacity {
          living = children.compactMap(\.progress)
          children = living.map(Child.init)
          children.reserveCapacity(2 * living.count + 8)
        }
        children.append(Child(progress: child))
      }
    }

    override func cancel() {
      isCancelled = true
      for child in notify(cancellationHandler) { child.cancel() }
    }

    override func pause() {
      isPaused = true
      for child in notify(pausingHandler) { child.pause() }
    }

    override func resume() {
      isPaused = false
      for child in notify(resumingHandler) { child.resume() }
    }

    /// Has `handler` called on another thread, as Foundation does, and returns the children to tell.
    private func notify(_ handler: (() -> Void)?) -> [Progress] {
      // Foundation's type for it lacks `@Sendable`, though it documents that any queue may call it.
      nonisolated(unsafe) let handler = handler
      if handler != nil { DispatchQueue.global().async { handler?() } }
      return unfinishedChildren
    }

    /// They are retained under the lock, so a relay that is ending is among them, or else its children.
    private var unfinishedChildren: [Progress] {
      countLock.withLock { children.compactMap(\.progress) }.filter { !$0.isFinished }
    }

    func addUnit() { completedUnitCount += 1 }

    /// Adds a child of one unit, which is worth one unit of this.
    func addChildUnit() -> QueueProgress {
      let unit = makeUnit()
      addChild(unit, withPendingUnitCount: 1)
      return unit
    }

    private func makeUnit() -> QueueProgress {
      let unit = QueueProgress(enabling: nil, lock: countLock)
      unit.totalUnitCount = 1
      return unit
    }

    func withCountLock<Result>(_ body: () -> Result) -> Result { countLock.withLock(body) }
  }
#endif

/// A switch that a queue and its progress share, since either may outlive the other.
final class SharedFlag: Sendable {
  let value = Atomic<Bool>(false)
}

extension OperationQueue {
  @inline(__always)
  final var isReportingProgress: Bool { progressSwitch.value.load(ordering: .relaxed) }

  final func requireProgress() -> QueueProgress {
    schedulerLock.withLock {
      let progress = storedProgress ?? QueueProgress(enabling: progressSwitch)
      storedProgress = progress
      return progress
    }
  }
}

extension Progress {
  /// Creates a progress of a queue's kind, whose counts one thread may read while another sets them.
  package static func makeThreadSafe() -> Progress { QueueProgress(enabling: SharedFlag()) }
}
