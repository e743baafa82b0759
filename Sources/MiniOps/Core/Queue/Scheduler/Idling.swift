// How a worker waits when it has nothing to do. Putting a thread to sleep and waking it costs more
// than a hundred empty operations, so a worker that may soon be wanted stays, in one of two ways:
//
// - It *spins* when work has just run out.
// - It *naps* while another gets through short operations. The two would lose more to each other at
//   the queue's lock than the second would add. If the other blocks, it goes back to work.
//
// Either way it counts as looking, so the queue sends for nobody. A napper stops counting when the
// other runs out of work.

/// The point from which a worker measures how quickly its queue starts operations.
struct StartRate {
  /// Operations that start closer together than this gain nothing from a second worker.
  fileprivate static var crowdedGap: Nanoseconds { 1_200 }

  /// The queue's count of starts at the last check.
  var startsSeen: Int?
  /// How many of the starts since then were the worker's own.
  var ownStarts = 0
}

extension Scheduler {
  @inline(__always)
  mutating func spinOrLeave(_ worker: inout WorkerState) -> Assignment {
    guard workers.spinning.isEmpty else { return .leave }
    workers.give(&worker, .spinning)
    return .spin
  }

  /// Returns nil if the worker is needed.
  @inline(never)
  mutating func restIfSpare(_ worker: inout WorkerState, elapsed: Nanoseconds) -> Assignment? {
    let starts = workers.startCount - (worker.rate.startsSeen ?? workers.startCountAtRequest)
    // A busy worker that starts nothing is stuck in a body, and covers for nobody.
    let areOthersStarting =
      workers.isAnyAtWork && workers.busyCount > 0 && starts > worker.rate.ownStarts
    worker.rate = StartRate(startsSeen: workers.startCount)

    let work = qualitiesWithWork.intersection(worker.qualities)
    let wanted = work.setting(qos, to: work.contains(qos) || isInboxOpen && hasFreeSlot)
    func covers(_ others: QoSSet) -> Bool { !others.isEmpty && wanted.subtracting(others).isEmpty }
    let isCovered =
      areOthersStarting && covers(workers.recentlyStarted) || covers(workers.spinning)
      || worker.role == .napping && (work.isEmpty || covers(workers.requested))
    let longestGap = work.isEmpty ? Pause.wakeUpCost : StartRate.crowdedGap
    // A single start has no gap to judge by, and a nap would keep this thread from other queues.
    guard isCovered, elapsed <= Nanoseconds(starts - 1) * longestGap else { return nil }
    guard workers.napping.isEmpty else { return covers(workers.napping) ? .leave : nil }
    workers.give(&worker, .napping)
    return .nap
  }
}
