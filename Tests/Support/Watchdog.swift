import Foundation
import Synchronization

/// Ends the process if a test hangs outside a timed wait, where it cannot be unwound.
///
/// A test that keeps making progress may outlast `limit`, until it has also computed for that long.
/// That still stops an endless loop or a quadratic step, however loaded the machine is.
///
/// Tests that run together slow each other, and nothing tells whose threads used the processor. So
/// each is charged an equal share of both clocks.
struct Watchdog: Sendable {
  /// What a test has been charged, in seconds.
  private struct Charges {
    var time = 0.0
    var timeSinceBeat = 0.0
    var processorTime = 0.0
  }

  /// Serial, because such a queue gets a thread even when Dispatch's global pool is blocked.
  private static let queue = DispatchQueue(label: "TestSupport.watchdog")
  private static let runningCount = Atomic(0)

  private let name: String
  private let limit: TimeInterval
  private let heartbeat: Heartbeat
  private let stopped = Gate()

  /// Starts watching the test called `name`.
  init(name: String, limit: TimeInterval, heartbeat: Heartbeat) {
    (self.name, self.limit, self.heartbeat) = (name, limit, heartbeat)
    Self.runningCount.add(1, ordering: .relaxed)
    scheduleCheck(adding: Charges())
  }

  func stop() {
    stopped.open()
    Self.runningCount.subtract(1, ordering: .relaxed)
  }

  /// It counts intervals instead of reading a clock, so a process that was paused loses only one.
  private func scheduleCheck(adding earlier: Charges) {
    let (interval, beats, processorStart) = (limit / 30, heartbeat.count, processorSeconds)
    Self.queue.asyncAfter(deadline: .now() + interval) {
      if stopped.isOpen { return }
      let share = 1 / Double(max(1, Self.runningCount.load(ordering: .relaxed)))
      let charges = Charges(
        time: earlier.time + interval * share,
        timeSinceBeat: heartbeat.count == beats ? earlier.timeSinceBeat + interval * share : 0,
        processorTime: earlier.processorTime + (processorSeconds - processorStart) * share)
      if charges.timeSinceBeat > limit { fatalError("\(name) hangs") }
      // Several cores use up processor time faster than the clock runs, so both must be over.
      if charges.time > limit && charges.processorTime > limit {
        fatalError("\(name) has computed for over \(limit) seconds")
      }
      scheduleCheck(adding: charges)
    }
  }
}
