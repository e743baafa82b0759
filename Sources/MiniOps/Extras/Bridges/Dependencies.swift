import Foundation
import MiniOpsCore

extension Operation {
  /// Makes this operation wait until a Foundation operation has finished.
  ///
  /// Unless `dependency` has finished already, a stand-in for it appears in `dependencies`.
  public final func depend(onFoundation dependency: Foundation.Operation) {
    if !dependency.isFinished { addDependency(FoundationStandIn(for: dependency)) }
  }
}

extension Foundation.Operation {
  /// Makes this Foundation operation wait until a MiniOps operation has finished.
  ///
  /// Unless `dependency` has finished already, a stand-in for it appears in `dependencies`.
  public final func depend(onMiniOps dependency: Operation) {
    if !dependency.needsNoWait() { MiniOpsStandIn(for: dependency, holdingBack: self).watch() }
  }
}

/// A MiniOps operation, in no queue, that finishes when a Foundation operation does.
///
/// Sendable because only `init` writes `watch`.
final class FoundationStandIn: AsyncOperation, @unchecked Sendable {
  private var watch: FoundationFinishWatch?

  init(for original: Foundation.Operation) {
    super.init()
    name = original.name
    watch = FoundationFinishWatch(original) { [weak self] in self?.finish() }
  }
}

/// A Foundation operation, in no queue, that finishes when a MiniOps operation does.
///
/// Only its dependent holds it, so a graph that is dropped unfinished is freed.
///
/// Sendable because its variables are written before another thread can reach them.
private final class MiniOpsStandIn: Foundation.Operation, @unchecked Sendable {
  private let original: Operation
  private weak var dependent: Foundation.Operation?
  private var watcher: Watcher?

  init(for original: Operation, holdingBack dependent: Foundation.Operation) {
    self.original = original
    self.dependent = dependent
    super.init()
    name = original.name
  }

  deinit {
    if let watcher { original.detachWatcher(watcher) }
  }

  func watch() {
    let watcher = Watcher { [weak self] in if $0 == .finished { self?.releaseDependent() } }
    self.watcher = watcher
    dependent?.addDependency(self)
    if !original.attachWatcher(watcher) { releaseDependent() }
  }

  private func releaseDependent() {
    // On Linux, finishing crashes if a dependent has been freed.
    guard let dependent else { return }
    withExtendedLifetime(dependent) { start() }
  }
}
