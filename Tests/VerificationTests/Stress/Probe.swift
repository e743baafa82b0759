import MiniOps
import Synchronization
import TestSupport

/// An operation that checks the scheduler's promises as it starts.
///
/// Sendable because every variable is atomic or locked.
final class Probe: Operation, @unchecked Sendable {
  enum Style: CaseIterable {
    case synchronous
    case callback
    /// Reports finished at a moment of its own, which may be before it starts.
    case impatient
  }

  let style: Style
  let track: Arena.Track
  private let tally: Tally
  private let pendingCallbacks: Locked<[Probe]>

  /// Readings of the tally's clock. An edge only ever points at an operation that was added before
  /// its dependent was born, which rules out cycles, through barriers too.
  let bornAt: Int
  let addedAt = Atomic<Int>(.max)

  /// What must be true by the time it starts, unless it is cancelled.
  let promises = Locked<[(complaint: String, isKept: @Sendable () -> Bool)]>([])

  private let holds = Atomic<Int>(0)
  private let starts = Atomic<Int>(0)
  private let reports = Atomic<Int>(0)
  private let startedUncancelled = Atomic<Int>(0)

  init(_ style: Style, on track: Arena.Track, in arena: Arena) {
    self.style = style
    self.track = track
    tally = arena.tally
    pendingCallbacks = arena.pendingCallbacks
    bornAt = tally.clock.bump()
    tally.created.bump()
  }

  deinit {
    tally.require(style == .impatient || starts.value == 1, "an operation was lost")
    // This would hang if the last release came under the queue's lock.
    _ = track.queue.operationCount
    tally.freed.bump()
  }

  override var isReady: Bool { super.isReady && holds.value == 0 }
  override var isFinished: Bool { style == .synchronous ? super.isFinished : reports.value > 0 }

  func hold(_ change: Int) {
    holds.bump(change)
    didChangeValue(forKey: "isReady")
  }

  override func start() {
    tally.require(starts.bump() == 1, "an operation started twice")
    let promises = promises.exchange([])
    if !isCancelled {
      for promise in promises { tally.require(promise.isKept(), promise.complaint) }
    }
    // An impatient one can give up its slot at any moment, so it is not counted.
    guard style != .impatient else { return }

    tally.require(track.inFlight.bump() <= track.ceiling ?? .max, "the limit was exceeded")
    if !isCancelled { track.uncancelledInFlight.bump(startedUncancelled.bump()) }
    if style == .callback { return pendingCallbacks.update { $0.append(self) } }
    land()
    super.start()
  }

  func callBack() {
    land()
    reportFinished()
  }

  func reportFinished() {
    reports.bump()
    didChangeValue(forKey: "isFinished")
  }

  private func land() {
    track.inFlight.bump(-1)
    track.uncancelledInFlight.bump(-startedUncancelled.value)
  }
}
