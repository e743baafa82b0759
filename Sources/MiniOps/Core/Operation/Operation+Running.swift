extension Operation {
  /// Calls `start()` on behalf of the queue.
  @inline(__always)
  final func startByQueue() {
    guard lifecycle.apply({ $0.startByQueue() }) else { return }
    announce(.launched)
    traced(as: .start) { start() }
    guard lifecycle.current.phase < .finishing else { return }
    // An override may finish its work without notifying. A batch's wait asks only once it sees this
    // mark, so the mark comes before the question.
    lifecycle.apply { $0.leaveWorker() }
    finishIfReported()
    if lifecycle.current.phase < .finishing { announce(.leftWorker) }
  }

  /// The body of the base `start()`.
  @inline(__always)
  final func runMain() {
    guard beginWork() else { return }
    traced(as: .main) {
      if lifecycle.current.countsForProgress { runMainReportingProgress() } else { main() }
    }
    endWork()
  }

  /// The first half of the base `start()`: traps on misuse and makes the operation executing.
  ///
  /// - Returns: Whether there is work to do. A cancelled operation is finished instead.
  @inline(__always)
  package final func beginWork() -> Bool {
    let state = lifecycle.current
    if state.phase >= .finishing || state.isFinished && isFinished { return false }
    if !state.isStartedByQueue {
      if state.isAdded { Misuse.startedWhileQueued(self) }
      if state.baseStart == .notCalled && !isReady { Misuse.startedUnready(self) }
      if isGated && !isCancelled { Misuse.startedPastGate(self) }
    }
    // An override may lag behind the base flag, which has already ended the wait for dependencies.
    let skips = isCancelled || lifecycle.current.isCancelled
    let reports = state.isStartedByQueue && isQueueReportingProgress
    switch applyObservably({ $0.enterMain(isCancelled: skips, reportingProgress: reports) }) {
    case .startedTwice: Misuse.startedTwice(self)
    case .alreadyOver: return false
    case .skip: if finishWithoutMain(reportingProgress: reports) { return false }
    case .run: break
    }
    announce(.executing)
    return true
  }

  /// Returns false if `main()` must run after all.
  private final func finishWithoutMain(reportingProgress: Bool) -> Bool {
    guard isFinished else {
      return !applyObservably { $0.undoSkip(reportingProgress: reportingProgress) }
    }
    report(.ended(.skipped))
    carryOutFinish()
    return true
  }

  /// The second half: makes the base `isFinished` true, and finishes unless an override disagrees.
  /// It may be called from any thread, and more than once.
  @inline(__always)
  package final func endWork() {
    applyObservably { $0.leaveMain() }
    if isFinished { carryOutFinish() } else { lifecycle.apply { $0.awaitOverride() } }
  }

  /// The body of the base `cancel()`.
  final func markCancelled() {
    let earlier = lifecycle.current
    if earlier.phase >= .finishing || isFinished { return }
    switch applyObservably({ $0.cancel(unfinishedAt: earlier) }) {
    case .noChange: break
    case .askAgain: markCancelled()
    case .cancelledWhileRunning: announce(.cancelled)
    case .cancelledBeforeStart:
      announce(.cancelled)
      refreshReadiness()
    }
  }

  /// Acts on a change notification from a subclass.
  final func noteChange(forKey key: String) {
    switch key {
    case "isFinished", "finished": finishIfReported()
    case "isExecuting", "executing": noteExecutingIfReported()
    case "isReady", "ready": refreshReadiness()
    default: break
    }
  }

  final func noteExecutingIfReported() {
    if isExecuting && lifecycle.apply({ $0.reportExecuting() }) { announce(.executing) }
  }
}
