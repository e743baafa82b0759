import Synchronization

/// A *worker* is one visit of a thread to a queue. It asks for assignments until told to leave.
///
/// Threads are given workers and not operations, so one hand-over serves a whole backlog. The pool
/// calls ``takeTurn(on:timeSlice:signals:)``, and on a Dispatch queue it takes one assignment.
struct Worker: Sendable {
  let queue: OperationQueue
  var state: WorkerState
  private(set) var idleTimer: IdleTimer
  private(set) var result = TurnResult()
  private var deferredFrees = DeferredFrees()
  #if os(Linux)
    /// Set by the pool that runs this worker, which outlives it.
    var pool: Unmanaged<SharedPool>?
  #endif
  /// Whether its turn must end, because its queue may have to wait for its completion blocks,
  /// or because the pool now counts its thread with those.
  private var mustYield = false

  /// Only a worker that takes a turn needs the `time` of its request.
  @inline(__always)
  init(_ request: consuming WorkerRequest, madeAt time: Nanoseconds = 0) {
    (state, idleTimer) = (WorkerState(request), IdleTimer(requestedAt: time))
    queue = request.queue
  }

  /// Works until the queue has no use for this worker, or its time is up.
  @inline(__always)
  mutating func takeTurn(
    on thread: ThreadState, timeSlice: TimeSlice, signals: () -> AllPoolSignals
  ) {
    let queueQoS = queue.firstQoS
    var clock = TurnClock(at: .now)
    // Busy workers beyond the cores are probably blocked.
    var options = WorkerOptions(countsOvertakersFrom: Int32(Platform.coreCount) + 1)
    while true {
      let pool = PoolSignals(signals(), queueQoS: queueQoS)
      let mustShare = timeSlice.isStrict || pool.isContended(state.qos)
      let isTimed = clock.step(isSharing: mustShare, hasSlept: state.role == .napping) { .now }
      let length = mustShare ? timeSlice.length : PoolLimits.longestTurn
      if mustYield || clock.elapsed > length { return leave(on: thread) }

      state.qualities = pool.qualitiesOpenToAll
      options.maySpin = !mustShare && idleTimer.maySpin
      options.servesOldestFirst = mustShare && pool.servesOldestFirst
      options.timeSinceRateCheck =
        isTimed && !mustShare ? idleTimer.timeSinceRateCheck(at: clock.now) : nil
      let goesOn =
        pool.isCrowded
        ? stepInCrowdedPool(options, on: thread) : perform(nextAssignment(options), on: thread)
      guard goesOn else { return }
    }
  }

  /// Takes one assignment, and counts it with the whole pool if it overtakes. Many queues could otherwise
  /// block every thread between them.
  @inline(never)
  private mutating func stepInCrowdedPool(_ usual: WorkerOptions, on thread: ThreadState) -> Bool {
    #if os(Linux)
      if let pool = pool?.takeUnretainedValue() {
        var options = usual
        // Even a queue's first few workers may be blocked, though a large machine has cores for more.
        options.countsOvertakersFrom -= Int32(PoolLimits.crowd)
        options.overtakersInPool = Int16(pool.runningOvertakers[state.qos])
        let assignment = nextAssignment(options)
        guard state.overtaking != nil else { return perform(assignment, on: thread) }
        _ = pool.runningOvertakers.increment(state.qos)
        defer { pool.runningOvertakers.decrement(state.qos) }
        return perform(assignment, on: thread)
      }
    #endif
    return perform(nextAssignment(usual), on: thread)
  }

  /// Ends the visit, although there may be work left.
  mutating func leave(on thread: ThreadState) {
    guard let finished = dismiss(mayComplete: true) else { return }
    _ = perform(.complete(finished), on: thread)
    _ = dismiss(mayComplete: false)
  }

  private mutating func dismiss(mayComplete: Bool) -> DueCompletion? {
    queue.update(catchingUpOn: .nothing) { scheduler in
      result.hasAskedForMore = scheduler.workers.requested.contains(state.qos)
      return scheduler.dismiss(&state, mayComplete: mayComplete)
    }
  }

  @inline(__always)
  mutating func nextAssignment(_ options: WorkerOptions = WorkerOptions()) -> Assignment {
    queue.update(catchingUpOn: .nothing) { scheduler in
      let assignment = scheduler.assign(&state, options)
      if state.role == .spinning { queue.wakeFlag.store(false, ordering: .relaxed) }
      return assignment
    }
  }

  /// Returns false when the visit is over.
  @inline(__always)
  mutating func perform(_ assignment: consuming Assignment, on thread: ThreadState) -> Bool {
    switch consume assignment {
    case .start(let operation):
      thread.status.begin(state.qosOfWork, arrival: state.arrival)
      Self.start(operation, of: queue, on: thread)
      deferredFrees.keepMemory(of: operation)
    case .run(let place, let isCancelled):
      thread.status.begin(state.qosOfWork, arrival: state.arrival)
      thread.whileRunning(.closure(place), of: queue) { if !isCancelled { place.runClosure() } }
      queue.removeClosure(at: place)
    case .complete(let block): complete(block, on: thread)
    case .poll:
      queue.pollVetoed()
      return true
    case .spin:
      spin()
      return true
    case .nap:
      idleTimer.nap()
      return true
    case .leave: return false
    }
    result = TurnResult(finishes: result.finishes &+ 1)
    idleTimer.noteWork()
    return true
  }

  @inline(never)
  private mutating func spin() {
    #if os(Linux)
      let isWanted = { [pool, state, queueQoS = queue.firstQoS] in
        let signals = pool?.whileKeptAlive { PoolSignals($0.currentSignals, queueQoS: queueQoS) }
        return signals?.isContended(state.qos) == true
      }
    #else
      let isWanted = { false }
    #endif
    // The flag is only a hint: the worker asks again after a moment anyway.
    idleTimer.spin { [queue] in queue.wakeFlag.load(ordering: .relaxed) || isWanted() }
    result.hasSpunInVain = !idleTimer.maySpin
  }

  /// Runs an operation that the scheduler has handed out.
  @inline(__always)
  static func start(_ operation: Operation, of queue: OperationQueue, on thread: ThreadState) {
    thread.whileRunning(.operation(UnownedOperation(operation)), of: queue) {
      Platform.withAutoreleasePool { operation.startByQueue() }
    }
  }

  /// Runs an operation's completion block, unless the pool is taking those over.
  @inline(__always)
  private mutating func complete(_ block: DueCompletion, on thread: ThreadState) {
    #if os(Linux)
      if let pool {
        mustYield = pool.whileKeptAlive { $0.complete(block, of: queue, on: thread) }
        return
      }
    #endif
    _ = Self.complete(block, on: thread)
  }

  /// Returns whether the pool has meanwhile begun to count the thread with the completion blocks.
  @inline(__always)
  static func complete(_ block: DueCompletion, on thread: ThreadState) -> Bool {
    thread.status.enterCompletion(at: block.qos)
    Platform.withAutoreleasePool { block.operation.runCompletionBlock() }
    return thread.status.leaveCompletion()
  }
}
