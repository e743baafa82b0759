import MiniOpsCore

extension Operation {
  /// Suspends until the operation has finished, without holding a thread.
  ///
  /// It returns early if the waiting task is cancelled, and leaves the operation alone.
  public final func untilFinished() async {
    await untilFinished(or: { false })
  }

  /// Also returns if `isMoot` holds, which is asked at first and after each event.
  final func untilFinished(or isMoot: @escaping @Sendable () -> Bool) async {
    if needsNoWait() { return }
    let signal = Signal()
    let watcher = Watcher { if $0 == .finished || isMoot() { signal.raise() } }
    guard attachWatcher(watcher) else { return }
    if !isMoot() { await signal.wait(for: .operation(self)) }
    detachWatcher(watcher)
  }

  /// Suspends until the operation has left its queue, whatever its getters say.
  package final func untilFinishedDespiteCancellation(
    isolation: isolated (any Actor)? = #isolation
  ) async {
    let signal = Signal()
    guard attachWatcher(Watcher { if $0 == .finished { signal.raise() } }) else { return }
    let wait = DeclaredWait.ofCurrentTask(for: .operation(self))
    defer { wait?.end() }
    await signal.waitDespiteCancellation(isolation: isolation)
  }
}

extension OperationQueue {
  /// Suspends until the queue is empty, of barriers too, without holding a thread.
  ///
  /// It returns early if the waiting task is cancelled, and leaves the operations alone.
  public final func untilIdle() async {
    let signal = Signal()
    let watcher = Watcher { _ in signal.raise() }
    guard attachIdleWatcher(watcher) else { return }
    await signal.wait(for: .queue(self))
    detachIdleWatcher(watcher)
  }
}
