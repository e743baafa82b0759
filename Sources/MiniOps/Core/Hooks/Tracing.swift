import Foundation
import Synchronization

/// The recorders that are running in this process. It feeds them plain events.
///
/// Sendable because `lock` guards `recorders`.
package final class Tracing: @unchecked Sendable {
  /// Created with the first queue or recorder, which is when the environment is read.
  package static let shared: Tracing = {
    let tracing = Tracing()
    if let file = TraceFile.requested {
      tracing.add(file.recorder)
      file.saveAtEndOfProcess { ThreadStatus.isCurrentNapping }
    }
    return tracing
  }()

  /// The real atomic, since the explorer records nothing.
  private static let hasRecorders = Synchronization.Atomic<Bool>(false)
  private let lastSerial = Atomic<Serial>(0)
  private let lock = Lock()
  private var recorders: [Recorder] = []

  /// All that is paid while nothing is recording. It does not create `shared`.
  @inline(__always)
  static var isOn: Bool { hasRecorders.load(ordering: .relaxed) }

  @inline(__always)
  var isOn: Bool { Self.isOn }

  func nextSerial() -> Serial {
    lastSerial.add(1, ordering: .relaxed).newValue
  }

  /// Starts to record the first `capacity` operations added to `queues`, or to any queue.
  package func startRecorder(queues: [OperationQueue]?, capacity: Int) -> Recorder {
    let recorder = Recorder(
      queues: queues?.map(\.serial), keeping: .first, capacity: capacity,
      defaultTime: queues == nil ? Simulated.current?.time : queues?.first?.simulatedTime)
    add(recorder)
    return recorder
  }

  package func stop(_ recorder: Recorder) -> Recording {
    lock.withLock {
      recorders.removeAll { $0 === recorder }
      Self.hasRecorders.store(!recorders.isEmpty, ordering: .relaxed)
    }
    return recorder.stop()
  }

  /// Stops the time of a simulation that is over, and ends the records of its operations.
  package func endRecords(on time: SimulatedTime) {
    time.stop()
    for recorder in lock.withLock({ recorders }) { recorder.endRecords(on: time) }
  }

  private func add(_ recorder: Recorder) {
    recorder.noteCoreCount(Platform.coreCount)
    lock.withLock {
      recorders.append(recorder)
      Self.hasRecorders.store(true, ordering: .relaxed)
    }
  }

  /// Offers an operation that the caller retains, and is adding to `queue`, to every recorder.
  @inline(never)
  func follow(_ operation: Operation, joining queue: OperationQueue) {
    // The extras have ways to add that pass no method of the queue's.
    let journal = ThreadState.current.journal
    journal.enterCall(adding: journal.isInOutermostCall ? journal.addingMethod : .single)
    defer { journal.leaveCall() }
    for recorder in lock.withLock({ recorders }) where recorder.covers(queue: queue.serial) {
      let serial = operation.requireTraceSerial()
      let parent =
        ThreadState.current.running?.operation?.withObject { $0.traceSerial }
        ?? TaskSlot.current.innermost?.state.traceSerial
      let arrival = TraceArrival(
        serial: serial, type: type(of: operation), kind: operation.traceKind, queue: queue.serial,
        queueName: queue.givenName, settings: queue.settings, parent: parent, journal: journal,
        time: queue.simulatedTime)
      guard let entry = recorder.begin(arrival, of: UnownedOperation(operation)) else { continue }
      journal.cause = serial
      if let gate = operation.startGate { recorder.note(.held(by: gate.summary), in: entry) }

      // A watcher keeps its operation alive until it finishes, which is no longer than a queue does.
      let isWatching = operation.attachWatcher(
        Watcher { event in
          if case .finishing = event {
            let journal = ThreadState.current.journal
            // A waiter may stop the recording before `start()` has returned.
            if let effort = journal.finish(serial) { recorder.note(.body(effort), about: serial) }
            journal.cause = serial
          }
          if let event = TraceEvent(event) { recorder.note(event, in: entry) }
        })
      if operation.history.wasCancelled { recorder.note(.cancelled, in: entry) }
      if !isWatching { recorder.note(.finished, in: entry) }
    }
  }

  func note(_ fact: TraceFact, about operation: Operation) {
    guard let serial = operation.traceSerial else { return }
    for recorder in lock.withLock({ recorders }) { recorder.note(fact, about: serial) }
  }

  func note(_ call: TraceCall<Serial>, by stamp: TraceStamp<Serial>) {
    for recorder in lock.withLock({ recorders }) { recorder.note(call, by: stamp) }
  }
}

extension TraceEvent {
  fileprivate init?(_ event: Watcher.Event) {
    switch event {
    case .ready: self = .ready(cause: ThreadState.current.journal.cause)
    case .cancelled: self = .cancelled
    case .launched:
      let thread = ThreadState.current
      let simulated = thread.simulator.map { TraceWorker.simulated(thread: $0.threadNumber) }
      self = .started(worker: simulated ?? .real(ObjectIdentifier(thread)))
    case .gateOpened: self = .released
    case .turnedAway: self = .held(by: "a closed queue")
    case .executing, .blocked, .unblocked: return nil
    case .leftWorker: self = .leftWorker
    case .task(let event): self = .task(event)
    case .finishing, .finished: self = .finished
    }
  }
}

// None of this calls an override or retains an operation, so tracing cannot run a user's getter or
// `deinit` at a moment when an untraced program would not.
extension UnownedOperation: TraceSubject {
  var name: String? { withObject { $0.nameAsStored } }
  var priority: Int? { withObject { $0.storedPreferences.priority?.rawValue } }
  var quality: Int? { withObject { $0.ownStoredQoS.traced } }
  var wasCancelled: Bool { withObject { $0.history.wasCancelled } }
  var hasExecuted: Bool { withObject { $0.history.hasExecuted } }
  var hasFinished: Bool { withObject { $0.hasFinishedForGood } }
  var awaitsDependencies: Bool { withObject { !$0.isReadyByDefault } }

  var dependencies: [Serial] {
    withObject { operation in
      operation.operationLock.withLock {
        operation.dependencyList?.edges.compactMap { $0.dependency.withObject { $0.traceSerial } }
          ?? []
      }
    }
  }
}

extension OperationQueue {
  /// Nil if its operations run in real time, as they do again once its simulation has ended.
  final var simulatedTime: SimulatedTime? {
    simulator.flatMap { $0.hasEnded ? nil : $0.time }
  }

  final var settings: QueueSettings {
    let underlying = (currentExecutor as? DispatchExecutor)?.queue
    return QueueSettings(
      limit: limit ?? -1, isSuspended: isSchedulerSuspended, quality: qos.qualityOfService.rawValue,
      isMain: isMainQueue, dispatchQueue: underlying.map { Int(bitPattern: ObjectIdentifier($0)) })
  }
}

extension QoS {
  /// As a trace has it.
  fileprivate var traced: Int? { self == .default ? nil : qualityOfService.rawValue }
}

extension Operation {
  /// Tells traces what has become of the operation's task.
  package final func report(_ event: TaskEvent) { announce(.task(event)) }

  /// Tells traces what overrides have said of its rank, since a trace calls none itself.
  @inline(never)
  final func traceOverrides(in submission: Submission) {
    let priority = submission.priority == storedPreferences.priority ? nil : submission.priority
    let quality = submission.qos == ownStoredQoS ? nil : submission.qos.traced
    guard priority != nil || quality != nil else { return }
    Tracing.shared.note(.overridden(priority: priority?.rawValue, quality: quality), about: self)
  }

  fileprivate final var ownStoredQoS: QoS {
    storedPreferences.isQoSInherited ? .default : storedPreferences.qos
  }

  fileprivate final var traceKind: TraceKind {
    isBarrier ? .barrier : type(of: self) == BlockOperation.self ? .block : .subclass
  }

  /// Nil unless a recorder has followed it.
  ///
  /// It takes no lock, since the caller may hold another operation's. The flag is set after the
  /// cold storage, which then stays until `deinit`.
  final var traceSerial: Serial? {
    let serial =
      lifecycle.current.hasColdStorage ? coldStorage?.traceSerial.load(ordering: .relaxed) : nil
    return serial == 0 ? nil : serial
  }

  fileprivate final func requireTraceSerial() -> Serial {
    withColdStorage { coldStorage in
      if coldStorage.traceSerial.load(ordering: .relaxed) == 0 {
        coldStorage.traceSerial.store(Tracing.shared.nextSerial(), ordering: .relaxed)
      }
      return coldStorage.traceSerial.load(ordering: .relaxed)
    }
  }
}
