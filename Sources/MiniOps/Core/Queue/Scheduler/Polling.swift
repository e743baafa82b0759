/// An `isReady` override may turn true without notifying. So the vetoed operations are *polled*
/// when ready work runs out, using at most a twenty-fifth of a core however many they are. In case it
/// never does, they are also polled after each ``Round``.
struct Polling {
  /// Whether user code has run, or the queue has opened, since they were last asked.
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
}

extension OperationQueue {
  /// Asks every vetoed `isReady` again. If that has used too much processor time, a delayed worker
  /// does the next round.
  final func pollVetoed() {
    let (operations, executor) = update { ($0.vetoed.elements.map(\.strong), self.executor) }
    let began = executor.processorTime
    record(operations.map { (UnownedOperation($0), $0.askReadiness()) })
    withExtendedLifetime(operations) {}
    let cost = executor.processorTime - began
    let pause = update { scheduler in
      scheduler.polling.spend(cost, at: .now).map {
        (delay: $0, request: scheduler.requestWorker(as: .polling), executor: self.executor)
      }
    }
    if let pause { pause.executor.send(pause.request, after: pause.delay) }
  }
}

extension Scheduler {
  /// Counts a worker that the caller will send.
  mutating func requestWorker(as role: WorkerRole) -> WorkerRequest {
    let request = WorkerRequest(
      queue: queue.takeUnretainedValue(), arrival: nextArrival(), generation: workers.generation,
      qos: qos, role: role)
    var worker = WorkerState(request)
    workers.give(&worker, role)
    return request
  }
}
