import Foundation
import Synchronization

/// Ends the process if a test hangs outside a timed wait, where it cannot be unwound.
///
/// A test that keeps making progress may outlast `limit`, until it has also computed for that long.
/// That still stops an endless loop or a quadratic step, however loaded the machine is.
struct Watchdog: Sendable {
  /// Serial, because such a queue gets a thread even when Dispatch's global pool is blocked.
  private static let queue = DispatchQueue(label: "TestSupport.watchdog")
  private static let runningCount = Atomic(0)

  /// Tests that run together slow each other, and nothing tells whose threads used the processor. So
  /// each is charged this part of the time that passes, on either clock.
  static var shareOfEachTest: Double { 1 / Double(max(1, runningCount.load(ordering: .relaxed))) }

  private let name: String
  private let limit: TimeInterval
  private let stopped = Gate()

  /// Starts watching the test called `name`.
  init(name: String, limit: TimeInterval, heartbeat: Heartbeat) {
    (self.name, self.limit) = (name, limit)
    Self.runningCount.add(1, ordering: .relaxed)
    scheduleCheck(of: MovingDeadline(limit: limit, for: heartbeat), charged: (0, 0))
  }

  func stop() {
    stopped.open()
    Self.runningCount.subtract(1, ordering: .relaxed)
  }

  private func scheduleCheck(
    of deadline: MovingDeadline, charged: (wall: TimeInterval, processor: TimeInterval)
  ) {
    let processorStart = processorSeconds
    Self.queue.asyncAfter(deadline: .now() + deadline.checkInterval) {
      if stopped.isOpen { return }
      var (deadline, charged) = (deadline, charged)
      if deadline.check() { fatalError("\(name) hangs") }
      charged.wall += deadline.checkInterval * Self.shareOfEachTest
      charged.processor += (processorSeconds - processorStart) * Self.shareOfEachTest
      // Several cores use up processor time faster than the clock runs, so both must be over.
      if min(charged.wall, charged.processor) > limit {
        fatalError("\(name) has computed for over \(limit) seconds")
      }
      scheduleCheck(of: deadline, charged: charged)
    }
  }
}

/// The seconds that this process has spent on a core. Other load on the machine does not add to it.
var processorSeconds: TimeInterval { Double(clock()) / 1_000_000 }
