/// What a worker is to do next. It holds any operation itself, which may finish on another thread.
enum Assignment {
  case start(Operation)
  case run(closure: Place, isCancelled: Bool)
  /// Run a finished operation's completion block.
  case complete(DueCompletion)
  /// Ask the `isReady` overrides of the vetoed again.
  case poll
  /// Stay for a moment, and then ask again.
  case spin, nap
  case leave
}

/// A finished operation whose completion block has yet to run.
struct DueCompletion {
  let operation: Operation
  /// The operation's quality of service. The block counts for that, whichever worker takes it.
  let qos: QoS
}

/// What a queue must do for its workers once it has unlocked.
struct WakeUps {
  /// The qualities of service at which to send a new worker.
  var newWorkers = QoSSet()
  /// How many to send at each, by its index, if they go to Dispatch.
  var dispatchItems = SIMD8<Int32>()
  /// Whether Dispatch also gets an item that only polls.
  var sendsPoll = false
  var endsSpinning = false
}

// The liveness rule: whenever there is work to hand out, some worker that is not in user code is on
// its way to look. Every event ends by checking it, under the lock that the event holds: either
// `isEveryQualityCovered` is true, or `requestWorkers` makes up for what is missing. That includes
// a worker's taking of an operation, so the next is requested before the first can block,
// and a worker's leaving, so work that arrives just then is not left behind.
extension Scheduler {
  @inline(__always)
  mutating func requestWorkers(_ wakeUps: inout WakeUps) {
    let wanted = qualitiesWithWork
    guard executorKind == .pool || wanted.isEmpty else {
      return requestDispatchItems(for: wanted, &wakeUps)
    }
    if !wanted.intersection(workers.spinning).isEmpty { wakeUps.endsSpinning = true }
    let missing = wanted.subtracting(workers.looking)
    guard !missing.isEmpty else { return }
    for qos in missing { workers.request(qos) }
    wakeUps.newWorkers.formUnion(missing)
  }

  /// The call for a worker that has been counted in this role.
  @inline(__always)
  mutating func request(as role: WorkerRole) -> WorkerRequest {
    WorkerRequest(
      queue: queue.takeUnretainedValue(), arrivals: (nextArrival(), arrivals.newestArrival),
      generation: workers.generation, followsQuickCallbacks: workers.followsQuickCallbacks,
      qos: qos, role: role)
  }

  /// Whether all the work that there is has a worker looking for it, which needs no waking.
  @inline(__always)
  var isEveryQualityCovered: Bool {
    // A spinning worker may need its flag set, which only a full conclusion does.
    guard executorKind == .pool, workers.spinning.isEmpty else { return false }
    let listed = lists.withReady.union(lists.withScheduled).setting(.default, to: false)
    let inUse = listed.union(lists.withCompletions).union(QoSSet(qos))
    return inUse.subtracting(workers.looking).isEmpty
  }

  /// Decides what a worker does next.
  @inline(__always)
  mutating func assign(_ worker: inout WorkerState, _ options: WorkerOptions) -> Assignment {
    guard workers.endRole(of: &worker) else { return .leave }
    worker.qualities = worker.qualities.subtracting(workers.paused).union(QoSSet(worker.qos))
    if worker.role == .busy { polling.mayBeDue = true }
    // What follows a quick callback starts soonest on Dispatch, and a spinner would take it first.
    let maySpin = options.maySpin && !workers.followsQuickCallbacks
    // One that is spinning already would wake Dispatch's thread as it took a completion block. It could
    // lose its core to that, and so run the block after many later ones.
    if worker.role == .spinning && workers.followsQuickCallbacks && !lists.withCompletions.isEmpty {
      return .leave
    }
    if isInboxOpen {
      // Spinning first lets a batch build up in the inbox.
      let spinsFirst = maySpin && worker.role == .busy
      let needsMoreWork = !spinsFirst && !qualitiesWithWork.contains(qos)
      if needsMoreWork || shouldPoll { emptyInbox() }
    }
    if let elapsed = options.timeSinceRateCheck, let rest = restIfSpare(&worker, elapsed: elapsed) {
      return rest
    }

    // Completion blocks go first, or they would pile up with all that they hold.
    if let finished = takeCompletion(for: &worker) { return .complete(finished) }
    if options.servesOldestFirst && makeWayForOlderWork(worker) { return .leave }
    if isRoundOver(at: worker.qos), let poll = endRound(by: &worker) { return poll }
    if workers.busyCount >= options.countsOvertakersFrom {
      limitOvertaking(by: &worker, options)
    }
    if !workers.withFewerOvertakers.isEmpty { forgetRefusalIfBacklogEnds(at: worker.qos) }
    // Its own quality goes first, or a higher one's backlog could keep every worker from it.
    if let assignment = startNext(among: qualities(servedAt: worker.qos), for: &worker) {
      return assignment
    }
    return assignWithoutOwnWork(&worker, maySpin: maySpin)
  }

  @inline(never)
  private mutating func assignWithoutOwnWork(_ worker: inout WorkerState, maySpin: Bool)
    -> Assignment
  {
    forgetOverdueRound(at: worker.qos)
    forgetReleasesIfNothingWaits()
    if let assignment = startNext(among: worker.qualities, for: &worker) { return assignment }
    if shouldPoll { return beginPoll(by: &worker) }
    if worker.role == .busy { workers.isAnyAtWork = false }
    return maySpin ? spinOrLeave(&worker) : .leave
  }

  /// Returns whether the worker must leave, since the next work arrived after its last.
  @inline(never)
  private mutating func makeWayForOlderWork(_ worker: WorkerState) -> Bool {
    // A chain's new steps would otherwise use the turns that are due to an old backlog.
    if isLongChainNext { releaseOrder.stopPassing() }
    guard worker.role == .busy && nextArrival() > worker.arrival else { return false }
    workers.isAnyAtWork = false
    return true
  }

  /// For a worker whose turn is over. Its last completion block must not wait for the next turn.
  mutating func dismiss(_ worker: inout WorkerState, mayComplete: Bool) -> DueCompletion? {
    if worker.role == .busy { (polling.mayBeDue, workers.isAnyAtWork) = (true, false) }
    if lists.readyCount | line.unstartedClosureCount == 0 { forgetOverdueRound(at: worker.qos) }
    forgetReleasesIfNothingWaits()
    return workers.endRole(of: &worker) && mayComplete ? takeCompletion(for: &worker) : nil
  }

  /// A worker always takes the blocks of the quality that it last ran, and those that callbacks of that
  /// quality have left, since no other worker may have a thread to come for them.
  @inline(__always)
  private mutating func takeCompletion(for worker: inout WorkerState) -> DueCompletion? {
    guard !lists.withCompletions.isEmpty else { return nil }
    let last = worker.qosOfWork
    let qualities = worker.qualities.union(QoSSet(last)).union(QoSSet(last.forCompletion))
    let waiting = lists.withCompletions.intersection(qualities)
    guard let qos = waiting.contains(last) ? last : waiting.highest else { return nil }
    workers.noteStart(of: qos, by: &worker)
    return takeCompletion(listedAt: qos)
  }

  @inline(__always)
  mutating func takeCompletion(listedAt list: QoS) -> DueCompletion? {
    guard let operation = lists.takeCompletion(at: list) else { return nil }
    return DueCompletion(operation: operation, qos: qos(of: UnownedOperation(operation)))
  }

  @inline(__always)
  private mutating func startNext(among qualities: QoSSet, for worker: inout WorkerState)
    -> Assignment?
  {
    var next = lists.readyCount | lists.scheduledCount == 0 ? nil : nextOperation(among: qualities)
    let closure = qualities.contains(qos) ? startableClosure(before: next) : nil
    guard closure != nil || next != nil else { return nil }
    worker.arrival = nextArrival()
    if let closure {
      // Only an operation can count for progress.
      guard queue.whileKeptAlive({ $0.isReportingProgress }) else {
        workers.noteStart(of: qos, by: &worker)
        handOutClosure(at: closure)
        return .run(closure: closure, isCancelled: isCancelled(closure))
      }
      next = wrapUnstartedClosure(at: closure)
    }
    guard let next else { return nil }
    workers.noteStart(of: qos(of: next), by: &worker)
    handOut(next)
    return .start(next.strong)
  }

  // MARK: What may start

  /// The quality of service that an operation runs at.
  @inline(__always)
  func qos(of operation: UnownedOperation) -> QoS {
    operation.record.qos == .default ? qos : operation.record.qos
  }

  /// The work that a worker of this quality is for. An `underlyingQueue` has one order for all.
  @inline(__always)
  func qualities(servedAt qos: QoS) -> QoSSet {
    executorKind == .underlyingQueue ? .all : QoSSet(qos)
  }

  /// Operations that take the queue's quality are listed under the default.
  @inline(__always)
  func listsHolding(_ qualities: QoSSet) -> QoSSet {
    qualities.setting(.default, to: qualities.contains(qos))
  }

  /// The operation that a worker for these qualities would start, closures aside.
  @inline(__always)
  func nextOperation(among qualities: QoSSet = .all) -> UnownedOperation? {
    guard !isBarrierRunning else { return nil }
    let chosen = listsHolding(qualities)
    let next =
      lists.firstScheduled(among: chosen)
      ?? (runsWithNoLimit ? lists.firstReady(among: chosen) : nextForFreeSlot)
    return next.flatMap { qualities.contains(qos(of: $0)) ? $0 : nil }
  }

  /// The ready operation that a free slot is due to.
  @inline(__always)
  var nextForFreeSlot: UnownedOperation? {
    guard hasFreeSlot, let next = lists.firstReady() else { return nil }
    return nextClosure(before: next) == nil ? next : nil
  }

  /// The closure that may start ahead of `next`, which may start too.
  @inline(__always)
  func startableClosure(before next: UnownedOperation?) -> Place? {
    guard line.unstartedClosureCount > 0, hasFreeSlot, !isBarrierRunning,
      next?.record.phase != .scheduled
    else { return nil }
    return nextClosure(before: next)
  }

  /// The qualities of service at which a worker would find something to do.
  @inline(__always)
  var qualitiesWithWork: QoSSet {
    var startable = lists.withScheduled
    if hasFreeSlot {
      startable.formUnion(lists.withReady.intersection(limit == nil ? .all : QoSSet(.default)))
    }
    if isBarrierRunning { startable = QoSSet() }
    let needsOwn =
      startable.contains(.default) || startableClosure(before: nil) != nil || shouldPoll
    startable.remove(.default)
    if needsOwn { startable.insert(qos) }
    return startable.union(lists.withCompletions)
  }

  /// How many entries could start now, given a thread each. It may miss cancelled closures.
  @inline(__always)
  func startableCount(among qualities: QoSSet = .all) -> Int {
    let chosen = listsHolding(qualities)
    guard hasFreeSlot else { return lists.scheduledCount(among: chosen) }
    let hasClosures = qualities.contains(qos) && !isHoldingBackUncancelled
    let closures = hasClosures ? closureCountBeforeBarrier : 0
    let needingSlots = lists.readyCount(among: chosen) &+ closures
    return lists.scheduledCount(among: chosen) &+ min(needingSlots, (limit ?? .max) &- slotsInUse)
  }
}
