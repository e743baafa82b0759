import Dispatch
import Foundation
import Synchronization

/// The threads that all queues share. It carries out the decisions of a `LaneBoard`.
///
/// Sendable because `lock` guards every variable.
final class LanePool: WorkerSource, @unchecked Sendable {
  static let shared = LanePool()

  private let lock = Lock()
  @exclusivity(unchecked) private var board = LaneBoard(coreCount: Platform.coreCount)
  @exclusivity(unchecked) private var isSurveying = false
  @exclusivity(unchecked) private var wantsSurvey = false

  /// A copy of the board's state, for workers to read without the lock.
  private let isShortOfLanes = Atomic<Bool>(false)

  private let surveyor = DispatchQueue(label: "MiniOps.surveyor")

  func send(_ worker: Worker) {
    update { board.enqueue(worker) }
  }

  /// Changes the board, then wakes the lanes that it calls for.
  @inline(__always)
  private func update<Result>(_ change: () -> Result) -> Result {
    lock.lock()
    let result = change()
    var lanes: [Lane] = []
    while let lane = board.laneToWake() { lanes.append(lane) }
    let isShort = board.isShortOfLanes
    isShortOfLanes.store(isShort, ordering: .relaxed)
    let beginsSurvey = (isShort || wantsSurvey) && !isSurveying
    if beginsSurvey { isSurveying = true }
    lock.unlock()

    for lane in lanes {
      lane.dispatchQueue.async { lane.occupy { self.serve(lane, on: $0) } }
    }
    if beginsSurvey { surveyor.async { self.survey() } }
    return result
  }

  // MARK: The life of a lane

  private func serve(_ lane: Lane, on thread: ThreadState) {
    var isWaking = true
    while var worker = update({
      // It is awake now, and may be going on to work that computes.
      if lane.isBlocked { wantsSurvey = true }
      return board.nextWorker(for: lane, isWaking: isWaking)
    }) {
      run(&worker, on: thread)
      isWaking = false
    }
  }

  /// Runs a worker until its queue has no use for it or its turn is up.
  private func run(_ worker: inout Worker, on thread: ThreadState) {
    let began = Nanoseconds.now
    var steps = 0
    var intent: Intent
    var isShort: Bool
    let hasSpareCore = Platform.coreCount > 1
    repeat {
      // Reading the clock is a fair part of an empty operation's cost, so it is done seldom.
      isShort = isShortOfLanes.load(ordering: .relaxed)
      let isTimeToMeasure = steps % 32 == 0 || worker.badge.role == .standingBy
      intent = .work
      if isShort || isTimeToMeasure {
        let now = Nanoseconds.now
        if steps > 0 && now - began > .milliseconds(isShort ? 1 : 50) {
          intent = .leave
        } else if isTimeToMeasure && !isShort {
          intent = .workIfUseful(elapsed: now - worker.measuredAt)
          worker.measuredAt = now
        }
      }
      steps += 1
    } while worker.step(intent, mayLinger: hasSpareCore && !isShort, on: thread)
  }

  // MARK: Finding blocked lanes

  /// Asks the kernel which lanes are asleep, for as long as a worker is waiting for one.
  private func survey() {
    var laneCount = 0
    repeat {
      // Each lane costs a read of `/proc`, so a large pool is surveyed less often.
      usleep(useconds_t(max(1_000, laneCount * 50)))
      let lanes = lock.withLock { board.awakeLanes.map { (lane: $0, wasBlocked: $0.isBlocked) } }
      laneCount = lanes.count

      var asleep = lanes.filter(\.lane.isAsleepInUserCode)
      if asleep.contains(where: { !$0.wasBlocked }) {
        // A second look tells blocking from a brush with the allocator's lock.
        usleep(100)
        asleep = asleep.filter { $0.wasBlocked || $0.lane.isAsleepInUserCode }
      }
      let blocked = Set(asleep.map { ObjectIdentifier($0.lane) })
      update {
        board.noteBlocked(blocked)
        wantsSurvey = false
      }
    } while shouldKeepSurveying()
  }

  private func shouldKeepSurveying() -> Bool {
    lock.withLock {
      isSurveying = board.isShortOfLanes || wantsSurvey
      return isSurveying
    }
  }
}
