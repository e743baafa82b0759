/// An `isReady` override may turn true without notifying. So the vetoed operations are *polled*
/// when ready work runs out, using at most a twenty-fifth of a core however many they are. In case it
/// never does, they are also polled after each ``Round``.
struct Polling {
  /// Whether user code has run, or the queue has opened or been added to, since they were last asked.
  var mayBeDue = false
  /// When all the time that has been spent will have been paid for.
  private var paidUntil: Nanoseconds = 0

  /// Returns how long to pause before asking again, or nil if it is not worth a timer.
  mutating func spend(_ cost: Nanoseconds, at now: Nanoseconds) -> Nanoseconds? {
    paidUntil = max(paidUntil, now) + cost * 25
    return paidUntil - now > .milliseconds(2) ? paidUntil - now : nil
  }
}

extension Scheduler {
  @inline(__always)
  var shouldPoll: Bool {
    !vetoed.isEmpty && polling.mayBeDue && workers.pollingCount == 0 && hasFreeSlot
      && lists.readyCount | lists.scheduledCount == 0 && nextClosure() == nil
  }

  mutating func beginPoll(by worker: inout WorkerState) -> Assignment {
    polling.mayBeDue = false
    workers.give(&worker, .polling)
    return .poll
  }

  /// For a worker that must start nothing. If work has become ready, the poll waits until that is done.
  mutating func assignOnlyPoll(_ worker: inout WorkerState) -> Assignment {
    workers.endRole(of: &worker) && shouldPoll ? beginPoll(by: &worker) : .leave
  }
}

extension OperationQueue {
  /// Asks every vetoed `isReady` again. If that has used too much processor time, a delayed worker
  /// does the next poll.
  final func pollVetoed() {
    let (count, executor) = update { ($0.vetoed.count, self.executor) }
    let began = executor.processorTime
    var changed: [(operation: Operation, readiness: Readiness)] = []
    // Short runs keep each event short, however many are held.
    for first in stride(from: 0, to: count, by: 1_000) {
      for operation in update({ $0.rotateVetoed(by: min(1_000, count - first)) }) {
        var readiness = operation.askReadiness()
        // Only a worker may ask this, since a notifier could be holding the lock that it takes.
        let hasOwnFlag =
          readiness.answer == .vetoed && !readiness.isCancelled && operation.isCancelled
        if hasOwnFlag { readiness.isCancelled = true }
        // The version on record must not fall so far behind that it would seem to be ahead.
        let isNews =
          readiness.answer != .vetoed || hasOwnFlag || readiness.version.isMultiple(of: 1 << 16)
        if isNews { changed.append((operation, readiness)) }
      }
    }
    setReadiness(changed.map { (UnownedOperation($0.operation), $0.readiness) })
    withExtendedLifetime(changed) {}
    let cost = executor.processorTime - began
    let pause = update { scheduler in
      scheduler.polling.spend(cost, at: .now).map { delay in
        scheduler.workers.requestPoll()
        return (delay: delay, request: scheduler.request(as: .polling), executor: self.executor)
      }
    }
    if let pause { pause.executor.send(pause.request, after: pause.delay) }
  }
}
