import MiniOpsCore
import MiniOpsExtras

extension OperationQueue {
  /// Closes the queue for good, gives its operations `grace` to finish, and then cancels the rest.
  ///
  /// From now on an operation that is added is cancelled, and a barrier is dropped. `run` and
  /// `addWhenRoom` throw `CancellationError`, for callers who are already waiting too.
  ///
  /// It returns once the queue is empty, or all that was in it at the end of the grace has finished.
  /// So it waits for an operation that ignores cancellation. Cancelling the calling task ends the
  /// grace. Cancelled operations need a slot to leave, so after the grace or an earlier return a
  /// suspended queue is resumed, and a limit of 0 becomes 1.
  ///
  /// It traps if `grace` is negative, and on the main queue.
  ///
  /// - Parameters:
  ///   - grace: How long the operations that are in the queue may take.
  ///   - clock: What measures that. For a simulation's queue, the default is the simulation's.
  ///   - isolation: The caller's actor. Leave it out.
  /// - Returns: Whether they all finished within the grace.
  @discardableResult
  public final func closeAndDrain(
    grace: Duration, clock: any Clock<Duration> = ContinuousClock(),
    isolation: isolated (any Actor)? = #isolation
  ) async -> Bool {
    requireArgument("grace", grace, of: "closeAndDrain", grace >= .zero, use: "zero or more")
    if isMainQueue {
      fatalError("MiniOps: closeAndDrain cannot close the main queue. Use a queue of your own.")
    }
    // Another call may end the grace first.
    let earlierOverruns = graceOverrunCount
    // No waiting caller may get a slot only because the one before it was turned away.
    beginHoldingBackUncancelled()
    closeToNewOperations()
    cancelWaitingCallsOfRun()
    endHoldingBackUncancelled()

    await waitOut(min(grace, Stopwatch.longestWait), on: clock, isolation: isolation)
    // Producers that go on adding can keep the queue from ever being empty, so it is not awaited.
    var left = QueueSnapshot(of: self).members.map(\.operation)
    while let last = left.popLast() {
      await last.untilFinishedDespiteCancellation(isolation: isolation)
    }
    return graceOverrunCount == earlierOverruns
  }

  /// Returns once the queue is empty, or the grace is over and the rest has been cancelled.
  private final func waitOut(
    _ grace: Duration, on clock: any Clock<Duration>, isolation: isolated (any Actor)?
  ) async {
    let (simulator, alarm, isOver) = (activeSimulator, Alarm(), Signal())
    let watcher = Watcher { _ in isOver.raise() }
    // The timer does the cancelling, since the work may have taken all of Swift's threads.
    let canceller = Canceller {
      self.cancelWhatIsLeft()
      isOver.raise()
    }
    defer { if !canceller.hasBegun { endGraceAndResume() } }
    guard attachIdleWatcher(watcher) else { return }
    defer { detachIdleWatcher(watcher) }
    let stopwatch = Stopwatch(clock).inside(simulator)
    alarm.set(for: stopwatch.now + grace, on: stopwatch, in: simulator) { _ in canceller.begin() }
    defer { alarm.cancel() }

    let wait = DeclaredWait.ofCurrentTask(for: .queue(self))
    defer { wait?.end() }
    await withTaskCancellationHandler {
      await isOver.waitDespiteCancellation()
    } onCancel: {
      canceller.begin()
    }
  }

  /// A cancelled operation needs a slot to leave, and so does each that is added later.
  private final func endGraceAndResume() {
    endGrace()
    if maxConcurrentOperationCount == 0 { maxConcurrentOperationCount = 1 }
    if isSuspended { isSuspended = false }
  }

  private final func cancelWhatIsLeft() {
    // The slots come first, since a `cancel()` override may wait for its own operation.
    beginHoldingBackUncancelled()
    endGraceAndResume()
    cancelAllOperations()
    endHoldingBackUncancelled()
    // An override may keep a cancelled flag of its own, which a delay never hears of.
    let delayed = operations.filter { $0.startGate != nil && $0.isCancelled }
    for operation in delayed { (operation.startGate as? Ticket)?.endDelay() }
    Operation.gatesDidChange(of: delayed)
  }
}
