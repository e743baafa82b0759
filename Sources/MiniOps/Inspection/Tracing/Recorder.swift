import Foundation

/// Turns the events of operations into a ``Recording``, in bounded memory.
///
/// The clock is read under the lock, so the times are in the order in which events were noted.
///
/// Sendable because `lock` guards every variable. It is taken before an operation's own locks.
package final class Recorder: @unchecked Sendable {
  /// Which operations are kept, when there are more than the capacity.
  package enum Retention {
    case first
    /// Those that finished last, and besides them all that have not finished.
    case latest
  }

  /// One operation as it is being followed. Sendable because its recorder's lock guards it.
  package final class Entry: @unchecked Sendable {
    /// Nil once it has finished. Until then it may be read under the lock: an operation lives until
    /// its last event has been noted, and noting that takes the lock.
    fileprivate var subject: (any TraceSubject)?
    fileprivate var draft: RecordDraft

    fileprivate init(_ subject: any TraceSubject, draft: RecordDraft) {
      (self.subject, self.draft) = (subject, draft)
    }
  }

  static var defaultCapacity: Int { 100_000 }
  /// A graph can have far more edges than operations, so they need a bound of their own.
  private static var dependenciesPerOperation: Int { 10 }
  /// So do waits and changes of settings.
  private static var callsPerOperation: Int { 4 }

  /// Nil stands for every queue.
  private let coveredQueues: Set<Serial>?
  private let retention: Retention
  private let capacity: Int
  private let dependencyCapacity: Int
  private let callCapacity: Int
  private let clock = RecordingClock()
  /// The time that measures a recording with no operations, or nil for real time.
  private let defaultTime: SimulatedTime?

  private let lock = NSLock()
  private var isStopped = false
  private var arrivalCount = 0
  private var eventCount = 0
  private var kept: [Serial: Entry] = [:]
  private var unfinished: [Serial: Entry] = [:]
  /// In the order finished. The first `evictedCount` are nil.
  private var finished: [Entry?] = []
  private var evictedCount = 0
  /// Of the entries that count against the capacity.
  private var dependencyCount = 0
  private var droppedOperationCount = 0
  private var droppedDependencyCount = 0
  /// A ring, in which the oldest follows the newest once calls have been dropped for later ones.
  private var calls: [CallRecord<Serial>] = []
  private var oldestCall = 0
  private var droppedCallCount = 0
  private var coreCount = 1

  package init(
    queues: [Serial]?, keeping retention: Retention, capacity: Int,
    defaultTime: SimulatedTime? = nil
  ) {
    self.defaultTime = defaultTime
    coveredQueues = queues.map(Set.init)
    self.retention = retention
    self.capacity = capacity
    func room(for countEach: Int) -> Int { min(capacity, .max / countEach) * countEach }
    dependencyCapacity = room(for: Self.dependenciesPerOperation)
    callCapacity = room(for: Self.callsPerOperation)
  }

  /// Notes how many cores the process may use, which only the scheduler knows.
  package func noteCoreCount(_ count: Int) { lock.withLock { coreCount = count } }

  // MARK: Following

  package func covers(queue: Serial) -> Bool { coveredQueues?.contains(queue) ?? true }

  /// Begins the record of an operation, or returns nil if its events are not wanted.
  package func begin(_ arrival: TraceArrival, of subject: any TraceSubject) -> Entry? {
    lock.withLock {
      guard !isStopped && arrival.time?.isStopped != true else { return nil }
      guard retention == .latest || arrivalCount < capacity else {
        droppedOperationCount += 1
        return nil
      }
      let now = clock.now(in: arrival.time)
      let entry = Entry(subject, draft: RecordDraft(arrival, order: arrivalCount, at: now))
      arrivalCount += 1
      (kept[arrival.serial], unfinished[arrival.serial]) = (entry, entry)
      return entry
    }
  }

  package func note(_ event: TraceEvent, in entry: Entry) {
    lock.withLock {
      // Events from different threads can overtake each other, and the finish is final.
      guard !isStopped, let subject = entry.subject else { return }
      let now = clock.now(in: entry.draft.arrival.time)
      note(event, in: &entry.draft, at: now)
      switch event {
      case .started:
        // Read now, since some operations drop their dependencies as they run.
        entry.draft.dependencies = dependenciesToKeep(of: subject)
      case .finished:
        close(&entry.draft, of: subject, at: now)
        entry.subject = nil
        retire(entry)
      default: break
      }
    }
  }

  package func note(_ fact: TraceFact, about operation: Serial) {
    lock.withLock { kept[operation]?.draft.note(fact) }
  }

  /// Notes a call that is about to return. One about a simulation's queue must not be passed.
  package func note(_ call: TraceCall<Serial>, by stamp: TraceStamp<Serial>) {
    lock.withLock {
      let isWanted =
        switch call {
        case .waitForOperation(let serial): kept[serial].map { $0.draft.arrival.time == nil }
        case .waitForQueue(let queue), .change(let queue, _): covers(queue: queue)
        }
      guard !isStopped && isWanted == true else { return }
      keep(CallRecord(call: call, stamp: stamp, time: clock.now(in: nil), position: arrivalCount))
    }
  }

  private func note(_ event: TraceEvent, in draft: inout RecordDraft, at now: Nanoseconds) {
    eventCount += 1
    draft.note(event, at: now, order: eventCount)
  }

  /// Takes the last look at an operation.
  private func close(_ draft: inout RecordDraft, of subject: any TraceSubject, at now: Nanoseconds)
  {
    if draft.record.started == nil { draft.dependencies = dependenciesToKeep(of: subject) }
    // The announcement may still be on its way, and will come too late.
    if subject.wasCancelled { note(.cancelled, in: &draft, at: now) }
    // An override of `start()` does not say that it has left its work out.
    if draft.wasCancelledAtStart && !subject.hasExecuted { draft.record.wasSkipped = true }
    draft.record.name = subject.name ?? ""
    draft.record.priority = draft.record.priority ?? subject.priority
    draft.record.quality = draft.record.quality ?? subject.quality
  }

  // MARK: The bound

  private func dependenciesToKeep(of subject: any TraceSubject) -> [Serial] {
    let all = subject.dependencies
    let kept = min(all.count, dependencyCapacity - (retention == .first ? dependencyCount : 0))
    if retention == .first { dependencyCount += kept }
    droppedDependencyCount += all.count - kept
    return kept == all.count ? all : Array(all.prefix(kept))
  }

  private func keep(_ call: CallRecord<Serial>) {
    guard calls.count == callCapacity else { return calls.append(call) }
    droppedCallCount += 1
    guard retention == .latest && !calls.isEmpty else { return }
    calls[oldestCall] = call
    oldestCall = (oldestCall + 1) % calls.count
  }

  private func retire(_ entry: Entry) {
    unfinished[entry.draft.arrival.serial] = nil
    finished.append(entry)
    guard retention == .latest else { return }
    dependencyCount += entry.draft.dependencies.count
    while finished.count - evictedCount > capacity || dependencyCount > dependencyCapacity {
      if let evicted = finished[evictedCount].take() {
        dependencyCount -= evicted.draft.dependencies.count
        kept[evicted.draft.arrival.serial] = nil
      }
      evictedCount += 1
      droppedOperationCount += 1
    }
    // Seldom enough that moving the rest costs a constant for each operation.
    if evictedCount > finished.count / 2 {
      finished.removeFirst(evictedCount)
      evictedCount = 0
    }
  }

  // MARK: Stopping

  /// Ends the records of a simulation that is over, so that they show it as it stood, and not how
  /// it was cleaned up.
  package func endRecords(on time: SimulatedTime) {
    lock.withLock {
      for entry in openEntries(where: { $0.draft.arrival.time === time }) {
        closeEarly(entry, at: clock.now(in: time))
        retire(entry)
      }
    }
  }

  private func openEntries(where isIncluded: (Entry) -> Bool = { _ in true }) -> [Entry] {
    unfinished.values.filter(isIncluded).sorted { $0.draft.order < $1.draft.order }
  }

  /// Ends the recording and hands it over. A second call finds no operations.
  package func stop() -> Recording {
    let (entries, orderedCalls, outline) = lock.withLock {
      isStopped = true
      let realEnd = clock.now(in: nil)
      func end(on time: SimulatedTime?) -> Nanoseconds { time.map(clock.now) ?? realEnd }
      let open = openEntries()
      for entry in open { closeEarly(entry, at: end(on: entry.draft.arrival.time)) }
      let entries = finished.compactMap { $0 } + open
      // The watchers of stuck operations keep the recorder for good, but need not keep its buffer.
      defer { (kept, unfinished, finished, calls, oldestCall) = ([:], [:], [], [], 0) }
      let outline = Recording(
        end: entries.map { end(on: $0.draft.arrival.time) }.max() ?? end(on: defaultTime),
        droppedOperationCount: droppedOperationCount,
        droppedDependencyCount: droppedDependencyCount, droppedCallCount: droppedCallCount,
        coreCount: coreCount)
      return (entries, Array(calls[oldestCall...] + calls[..<oldestCall]), outline)
    }
    var recording = outline
    var numbering = Numbering(entries.sorted { $0.draft.order < $1.draft.order }.map(\.draft))
    numbering.fill(&recording, calls: orderedCalls)
    recording.accountForBarriers()
    return recording
  }

  private func closeEarly(_ entry: Entry, at now: Nanoseconds) {
    guard let subject = entry.subject.take() else { return }
    if subject.hasFinished {
      // A waiter can wake, and stop the recording, just before the finish is announced.
      note(.finished, in: &entry.draft, at: now)
    } else {
      entry.draft.record.cutOff = now
      let isHeldBack = entry.draft.record.started == nil && subject.awaitsDependencies
      if isHeldBack { entry.draft.record.ready = nil }
    }
    close(&entry.draft, of: subject, at: now)
  }
}
