extension Operation {
  /// The body of the base `waitUntilFinished()`.
  final func blockUntilFinished() {
    if lifeStatus.value.contains(.settled) { return }
    guard isFinished else { return blockUntilSettled() }
    guard lifeStatus.value.endsWithBaseStart else { return }

    // The base `isFinished` turns true a moment before the operation leaves its queue. Waiting out
    // that moment could deadlock, as the finishing thread may be in a getter that needs a lock of
    // our caller's. So this thread does what is left to be seen.
    carryOutFinish()
    guard lifeStatus.value.contains(.queued) else { return }
    if let queue = currentQueue { queue.unlist(self) } else { blockUntilSettled() }
  }

  /// Blocks until the finish is complete, whatever the getters say.
  final func blockUntilSettled() {
    if Pause.spin(upTo: Pause.spinLimit, until: { lifeStatus.value.contains(.settled) }) { return }
    let latch = Latch()
    guard attachWatcher(Watcher { if $0 == .finished { latch.open() } }) else { return }
    Self.noteWait(for: .operation(self), during: latch.wait)
  }

  /// Records on the operation that this thread is running, if any, what it is blocked on.
  static func noteWait(for awaited: Awaited, during wait: () -> Void) {
    let waiter = ThreadState.current.running?.entry.operation
    waiter?.withAnnex { $0.awaited = awaited }
    wait()
    waiter?.withAnnex { $0.awaited = nil }
    withExtendedLifetime(awaited) {}
  }
}
