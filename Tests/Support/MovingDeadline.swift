import Foundation

/// A deadline that lies `limit` seconds of a test's own time after its last beat.
///
/// It counts checks instead of reading a clock, so a process that was paused loses only one.
struct MovingDeadline {
  private static let checksPerLimit = 10.0

  let checkInterval: TimeInterval
  private let heartbeat: Heartbeat
  private var lastCount: Int
  private var lastProcessorSeconds = processorSeconds
  private var quietChecks = 0.0

  init(limit: TimeInterval, for heartbeat: Heartbeat) {
    checkInterval = limit / Self.checksPerLimit
    self.heartbeat = heartbeat
    lastCount = heartbeat.count
  }

  /// Returns whether the deadline has passed. Call it once after each `checkInterval`.
  mutating func check() -> Bool {
    let (count, used) = (heartbeat.count, processorSeconds)
    // Tests that only wait slow nobody, so several that hang do not put off each other's deadlines.
    let isBusy = used - lastProcessorSeconds > checkInterval / 4
    quietChecks = count == lastCount ? quietChecks + (isBusy ? Watchdog.shareOfEachTest : 1) : 0
    (lastCount, lastProcessorSeconds) = (count, used)
    return quietChecks >= Self.checksPerLimit
  }
}
