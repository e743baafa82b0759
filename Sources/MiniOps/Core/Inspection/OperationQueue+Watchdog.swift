extension OperationQueue {
  /// Shows a new queue to the watchdog, if `MINIOPS_WATCHDOG` asks for one.
  final func joinWatchdog() {
    StallWatchdog.requested?.watch(
      serial, progress: { [weak self] in self?.progressReading },
      report: { [weak self] in self.map { Survey(of: $0).report } })
  }

  private final var progressReading: StallWatchdog.Reading {
    schedulerLock.withLock {
      StallWatchdog.Reading(
        hasWork: !scheduler.pending.isEmpty || submissionBuffer.isInUse,
        isRunning: scheduler.slotsInUse > 0,
        finishCount: scheduler.pending.removalCount)
    }
  }
}
