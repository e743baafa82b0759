import Synchronization

/// What an operation knows of its own life, in one word, and every transition of that word.
///
/// Transitions may race; the assertions mark those that are reserved to one thread. Each is applied
/// atomically and returns what to do next, so of two that race for a step only one takes it.
struct LifecycleState: Hashable {
  /// How far the base class's `start()` has come. The base getters answer from this. A subclass that
  /// replaces `start()` leaves it at `notCalled`, and reports its state by notifications.
  enum BaseStart: UInt16 {
    case notCalled, executing, returned
    /// It has returned, but an `isFinished` override said no. A notification will finish it.
    case awaitingOverride
  }

  /// Facts that are set once and never cleared.
  private enum Flag: UInt16 {
    case added = 0x20
    case cancelled = 0x40
    case started = 0x80
    case startedByQueue = 0x100
    case executed = 0x200
    case leftWorker = 0x400
    case countsForProgress = 0x800
    case dependents = 0x1000
    /// It has allocated the fields that few operations use.
    case coldStorage = 0x2000
    case watchers = 0x4000
  }

  /// Three bits of phase, two of `baseStart`, and the flags.
  fileprivate var bits: UInt16 = 0

  // MARK: Adding

  enum AddingMistake { case alreadyQueued, alreadyExecuting, alreadyFinished }

  /// The operation is being added to a queue.
  mutating func add() -> AddingMistake? {
    if isFinished { return .alreadyFinished }
    if hasExecuted { return .alreadyExecuting }
    if isAdded { return .alreadyQueued }
    assert(phase == .created)
    set(.added)
    return nil
  }

  // MARK: Running

  /// A worker has taken the operation. Returns whether it should call `start()`, which it must not
  /// if the operation has reported finished meanwhile.
  mutating func startByQueue() -> Bool {
    assert(isAdded && !isStartedByQueue, "Its queue starts an operation once.")
    guard phase < .finishing else { return false }
    run()
    set(.startedByQueue)
    return true
  }

  enum MainOutcome { case run, skip, alreadyOver, startedTwice }

  /// The base `start()` has been called, and has asked `isCancelled`.
  mutating func enterMain(isCancelled: Bool, reportingProgress: Bool = false) -> MainOutcome {
    assert(isStartedByQueue || !isAdded || phase >= .finishing, "Only its queue may start it.")
    guard phase < .finishing else { return .alreadyOver }
    switch baseStart {
    case .executing: return .startedTwice
    case .returned: return .alreadyOver
    case .awaitingOverride: return hasExecuted ? .startedTwice : .alreadyOver
    case .notCalled:
      run()
      if isCancelled {
        baseStart = .returned
        return .skip
      }
      execute(reportingProgress: reportingProgress)
      return .run
    }
  }

  /// Skipping `main()` did not make `isFinished` true. Returns whether to run it after all.
  ///
  /// A subclass that keeps its own cancelled flag and its own finished flag finishes inside
  /// `main()`, and would otherwise hold its slot for ever.
  mutating func undoSkip(reportingProgress: Bool = false) -> Bool {
    assert(hasBaseStartReturned)
    let runs = !isCancelled && phase < .finishing
    if runs { execute(reportingProgress: reportingProgress) } else { baseStart = .awaitingOverride }
    return runs
  }

  /// The work is done, so the base `isFinished` turns true. The caller then asks the getter.
  mutating func leaveMain() {
    if baseStart != .awaitingOverride { baseStart = .returned }
  }

  /// An override said that the operation is not finished, although the base class's work is done.
  mutating func awaitOverride() {
    assert(baseStart != .notCalled)
    if baseStart == .returned { baseStart = .awaitingOverride }
  }

  /// A subclass has notified that `isExecuting` is true. Returns whether that is news.
  mutating func reportExecuting() -> Bool {
    defer { set(.executed) }
    if phase < .finishing { run() }
    return !hasExecuted
  }

  /// The queue's call of `start()` has returned before the operation was seen to finish.
  mutating func leaveWorker() {
    assert(isStartedByQueue)
    set(.leftWorker)
  }

  // MARK: Cancelling

  enum CancelOutcome {
    /// It no longer waits for dependencies, so `isReady` must be asked again.
    case cancelledBeforeStart
    case cancelledWhileRunning
    case noChange
    /// The answer of `isFinished` is out of date.
    case askAgain
  }

  /// `cancel()` has been called, and `isFinished` said no when the state was `earlier`.
  mutating func cancel(unfinishedAt earlier: LifecycleState) -> CancelOutcome {
    assert(earlier.phase <= phase)
    if isCancelled || phase >= .finishing { return .noChange }
    if isFinished && !earlier.isFinished { return .askAgain }
    set(.cancelled)
    // A subclass can say that it is executing while its queue still holds it back.
    let isUnderWay = isStartedByQueue || baseStart != .notCalled
    return isUnderWay ? .cancelledWhileRunning : .cancelledBeforeStart
  }

  // MARK: Finishing

  enum FinishOutcome { case alreadyBegun, begun, begunWithDependents }

  /// `isFinished` has been seen true. Only the first caller has anything to do.
  mutating func beginFinish() -> FinishOutcome {
    guard phase < .finishing else { return .alreadyBegun }
    phase = .finishing
    return has(.dependents) ? .begunWithDependents : .begun
  }

  /// That caller has told the dependents and the queue. Returns whether there may be watchers to tell.
  mutating func endFinish() -> Bool {
    assert(phase == .finishing, "Only the thread that began the finish ends it.")
    phase = .finished
    return hasWatchers
  }

  // MARK: Attaching

  // Each of these races with the finish. As both change one word, whichever comes second sees the
  // first: either the finish finds the flag, or the caller is told that it is too late.

  /// Another operation is about to depend on this one. Returns whether it must wait.
  mutating func addDependent() -> Bool {
    if phase < .finishing { set(.dependents) }
    return phase < .finishing
  }

  /// Returns whether the watcher will hear of the finish.
  mutating func addWatcher() -> Bool {
    assert(hasColdStorage, "Watchers are kept there.")
    set(.watchers)
    return phase < .finished
  }

  mutating func addColdStorage() {
    assert(!hasColdStorage)
    set(.coldStorage)
  }

  // MARK: Reading

  private(set) var phase: Phase {
    @inline(__always) get { Phase(rawValue: UInt8(bits & 0x7)) ?? .finished }
    set { bits = bits & ~0x7 | UInt16(newValue.rawValue) }
  }

  private(set) var baseStart: BaseStart {
    get { BaseStart(rawValue: bits >> 3 & 0x3) ?? .notCalled }
    set { bits = bits & ~0x18 | newValue.rawValue << 3 }
  }

  // What the base getters of these names answer.
  var isExecuting: Bool { baseStart == .executing && phase < .finishing }
  @inline(__always) var isFinished: Bool { hasBaseStartReturned || phase >= .finishing }
  var isCancelled: Bool { has(.cancelled) }

  @inline(__always)
  var hasBaseStartReturned: Bool { baseStart == .returned || baseStart == .awaitingOverride }
  var isAdded: Bool { has(.added) }
  /// Whether it has been `running`. One that finishes early never is.
  var hasStarted: Bool { has(.started) }
  var isStartedByQueue: Bool { has(.startedByQueue) }
  /// Whether `isExecuting` has been true. It stays false if cancelling skipped `main()`.
  var hasExecuted: Bool { has(.executed) }
  var hasLeftWorker: Bool { has(.leftWorker) }
  /// Whether its queue is reporting progress, and the base `start()` has let its work begin.
  var countsForProgress: Bool { has(.countsForProgress) }
  var hasColdStorage: Bool { has(.coldStorage) }
  var hasWatchers: Bool { has(.watchers) }

  private mutating func run() {
    phase = .running
    set(.started)
  }

  private mutating func execute(reportingProgress: Bool) {
    baseStart = .executing
    set(.executed)
    if reportingProgress { set(.countsForProgress) }
  }

  private func has(_ flag: Flag) -> Bool { bits & flag.rawValue != 0 }
  private mutating func set(_ flag: Flag) { bits |= flag.rawValue }
}

/// A ``LifecycleState`` that threads share without a lock.
struct AtomicLifecycleState: ~Copyable {
  private let bits = Atomic<UInt16>(0)

  @inline(__always)
  var current: LifecycleState { LifecycleState(bits: bits.load(ordering: .sequentiallyConsistent)) }

  /// Applies `transition`, again if another thread got in between, and returns its outcome.
  @inline(__always)
  func apply<Outcome>(_ transition: (inout LifecycleState) -> Outcome) -> Outcome {
    var old = current
    while true {
      var new = old
      let outcome = transition(&new)
      if new == old { return outcome }
      let (isStored, found) = bits.compareExchange(
        expected: old.bits, desired: new.bits, ordering: .sequentiallyConsistent)
      if isStored { return outcome }
      old.bits = found
    }
  }
}
