import Synchronization

/// The subject of a blocking wait.
package enum Awaited: Sendable {
  case operation(Operation)
  case queue(OperationQueue)

  /// The queue whose work is awaited, if any.
  var queue: OperationQueue? {
    switch self {
    case .operation(let operation): operation.currentQueue
    case .queue(let queue): queue
    }
  }
}

extension Operation {
  /// The body of the base `waitUntilFinished()`.
  final func blockUntilFinished() {
    if lifecycle.current.phase == .finished { return }
    guard isFinished else { return blockUntilFinishIsOver() }
    // An override that says finished is taken at its word, as it may never notify.
    guard lifecycle.current.baseStart == .returned else { return }

    // The base `isFinished` turns true a moment before the operation leaves its queue. Waiting out
    // that moment could deadlock, as the finishing thread may be in a getter that needs a lock of
    // our caller's. So this thread does what is left to be seen, and waits only for steps in which
    // no user code runs.
    carryOutFinish()
    while holdsDependentsBack { Pause.nap(for: .microseconds(20)) }
    guard lifecycle.current.isAdded else { return }
    if let queue = currentQueue { queue.removeFromLine(self) } else { blockUntilFinishIsOver() }
  }

  /// Blocks until the phase is `finished`, whatever the getters say.
  final func blockUntilFinishIsOver() {
    let isOver = { self.lifecycle.current.phase == .finished }
    if isOver() || !Platform.sharedExecutor.needsCallersCore && Pause.spinBriefly(until: isOver) {
      return
    }
    let latch = Latch()
    guard attachWatcher(Watcher { if $0 == .finished { latch.open() } }) else { return }
    Awaited.operation(self).block(until: latch)
  }

  /// Whether an async waiter may return at once. If not, a watcher will hear of the finish.
  package final func needsNoWait() -> Bool {
    if lifecycle.current.phase == .finished { return true }
    guard isFinished else { return false }
    guard lifecycle.current.baseStart == .returned else { return true }
    carryOutFinish()
    return false
  }
}

extension OperationQueue {
  final func blockUntilFinished(_ operations: [Operation]) {
    let thread = ThreadState.current
    let outer = thread.batch
    thread.batch = AwaitedBatch(queue: self, operations: operations)
    defer {
      thread.batch?.wait?.end()
      thread.batch = outer
    }
    // The last tends to finish last, so this way round the thread sleeps once and not for each.
    for index in operations.indices.reversed() {
      thread.batch?.position = index
      UnownedOperation(operations[index]).withObject { operation in
        operation.waitUntilFinished()
        // An override may never notify. Until its `start()` has returned, the worker is still to ask.
        let state = operation.lifecycle.current
        if state.hasLeftWorker && state.phase < .finishing { operation.finishIfReported() }
        operation.blockUntilFinishIsOver()
      }
    }
    withExtendedLifetime(operations) {}
  }
}

extension Awaited {
  /// Blocks until `latch` opens, and lets a diagnosis see the wait.
  func block(until latch: Latch) {
    DeclaredWait.whileBlocked(on: self, until: latch) {
      if !simulateBlocking(until: latch) {
        Platform.sharedExecutor.block(until: latch, awaiting: self)
      }
    }
    withExtendedLifetime(self) {}
  }
}
