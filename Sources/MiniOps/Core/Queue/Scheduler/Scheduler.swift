import Synchronization

/// What a queue has put off, and must catch up on before an event.
enum DeferredWork {
  /// For a worker's commonest events, which let nothing overtake what was added before them.
  case nothing
  /// For an event that looks at the line, or adds an ordinary entry at its back. Such an entry outranks
  /// a low priority, so while one of those is ready, this means the slots too.
  case inbox
  /// For any other, since it could take a free slot from the work that is due it.
  case inboxAndSlots
}

/// Every decision of one queue: what is ready, what gets a slot, and when a worker is needed.
///
/// It has no threads or clocks, and never calls user code. The queue reports an event under its
/// lock, calls ``conclude()``, and acts on the result after unlocking. This file has the events of
/// operations. The others are in the files beside it.
struct Scheduler: ~Copyable {
  var line = Line()
  // Besides the line, an operation is in the one list that its phase calls for, if any.
  var lists = WorkLists()
  private(set) var vetoed = IndexedDeque()
  private(set) var parked = IndexedDeque()

  var slotsInUse = 0
  /// The operations that have left the line and are still finishing.
  private var finishingCount = 0

  var barrierCount = 0
  /// The oldest barrier. Later work waits for it.
  var firstBarrier: Place?
  private(set) var isBarrierRunning = false
  /// Calls of `cancelAllOperations()` in progress.
  var cancelAllCount = 0
  /// Whether only cancelled work may start. That ends early if a `cancel()` stalls the queue.
  var isHoldingBackUncancelled = false
  /// Closures before this sequence number have been cancelled.
  var firstUncancelled: UInt64 = 0

  /// Nil leaves it to the number of threads.
  var limit: Int? { willSet { willChangeRoom() } }
  var isSuspended = false { willSet { willChangeRoom() } }
  /// Operations before this sequence number have been in the queue while it ran with no limit.
  private(set) var firstAlwaysLimited: UInt64 = 0
  /// A closure runs at the present quality, but its wrapper reports the one that it was added at. The line
  /// stores one for each segment, so a change starts a new segment.
  var qos = QoS.default { didSet { if qos != oldValue { line.endSegment() } } }
  var executorKind = ExecutorKind.pool

  var workers = Workers()
  var waiters = Waiters()
  var arrivals = Arrivals()
  var polling = Polling()
  var rounds = Rounds()
  var counts = OperationCounts()
  /// Nil unless a policy is holding operations back.
  var gatekeeper: Gatekeeper?
  /// The slots of running operations that only wait for other queues, as groups do.
  var slotsAwaitingOtherQueues = 0

  /// Set by the queue of which this is a part.
  var queue: Unmanaged<OperationQueue>!
  private(set) var isInboxOpen = false
  /// It is large and few events use it, so it comes after what they all do.
  var releaseOrder = ReleaseOrder()

  /// Never used. An atomic cannot be moved, so the scheduler is passed by its address, where Swift
  /// would otherwise copy all of it for each call.
  private let anchor = Synchronization.Atomic<Bool>(false)

  var operationCount: Int { line.count &- barrierCount }
  var hasOperations: Bool { line.count | finishingCount != 0 }
  var runsWithNoLimit: Bool { limit == nil && !isSuspended }
  /// A suspended queue has none to give.
  var hasFreeSlot: Bool { !isSuspended && slotsInUse < limit ?? .max }

  private mutating func willChangeRoom() {
    polling.mayBeDue = true
    if runsWithNoLimit { firstAlwaysLimited = line.nextSequence }
  }

  // MARK: Beginning and ending an event

  /// Takes in what was added with no event, and if need be gives out the slots that have been left free.
  /// A closure is wrapped to hold one.
  @inline(__always)
  mutating func catchUp(on deferred: DeferredWork) {
    guard deferred != .nothing else { return }
    if isInboxOpen { emptyInbox() }
    guard deferred == .inboxAndSlots || lists.hasLowPriority else { return }
    if line.unstartedClosureCount | lists.readyCount > 0 { giveOutSlots(fillingAll: true) }
  }

  /// Ends an event of a draining backlog, or returns false if it needs ``conclude()``.
  ///
  /// While a spare worker is looking, there is nothing to do but pass a slot on. If any worker would
  /// take the next in rank, the slot is just left free for that, until an event catches up.
  @inline(__always)
  mutating func concludeQuickly() -> Bool {
    guard !line.isEmpty, gatekeeper == nil, isEveryQualityCovered else { return false }
    guard limit != nil else { return true }
    if !lists.withReady.subtracting(QoSSet(.default)).isEmpty { giveOutSlots() }
    recordArrivals()
    return true
  }

  /// Ends an event. Its slots are given out only now, so all that it made ready competes for them.
  @inline(__always)
  mutating func conclude() -> WakeUps {
    // Under a very wide limit, one later event could otherwise have to wrap thousands of closures.
    let hasManyToWrap = min(line.unstartedClosureCount, limit ?? 0) > 1_000
    if lists.readyCount > 0 || hasManyToWrap { giveOutSlots(fillingAll: hasManyToWrap) }
    recordArrivals()
    var wakeUps = WakeUps()
    requestWorkers(&wakeUps)
    if isInboxOpen && !mayLeaveInboxOpen {
      emptyInbox(closing: true)
      requestWorkers(&wakeUps)
    }
    return wakeUps
  }

  /// Under an explicit limit slots are usually given out ahead of workers. With no limit the backlog stays
  /// ready until a worker comes, so that priority and suspension still apply to it.
  ///
  /// A closure can hold a slot only once it is wrapped. So until an event might give its slot to
  /// something else, that is just left free for it.
  @inline(__always)
  mutating func giveOutSlots(fillingAll: Bool = false) {
    if let limit, !isSuspended, slotsInUse &- parked.count < limit {
      giveOutSlots(upTo: limit, fillingAll: fillingAll)
    }
  }

  @inline(never)
  private mutating func giveOutSlots(upTo limit: Int, fillingAll: Bool) {
    while slotsInUse - parked.count < limit {
      let next = lists.firstReady()
      if let closure = nextClosure(before: next) {
        let freeSlots = limit - (slotsInUse - parked.count)
        // If every free slot is due to a closure, nothing overtakes those, so they can stay bare.
        let areAllForClosures = next.map { closureCount(before: $0) >= freeSlots } ?? true
        if areAllForClosures && !fillingAll { return }
        wrapUnstartedClosure(at: closure)
        continue
      }
      guard let next else { return }
      // A cancelled operation may take the slot of a parked one, since a `cancel()` override may
      // wait for its own operation.
      while slotsInUse >= limit, let idler = parked.first { move(idler) { $0.block(.waiting) } }
      move(next) { $0.schedule() }
    }
  }

  /// Frees the buffers that are kept for the next work, if nothing at all is under way. The inbox
  /// must be closed.
  @inline(never)
  mutating func freeStorageIfIdle() {
    guard !hasOperations, workers.isEmpty, lists.withCompletions.isEmpty else { return }
    line.freeStorage()
    arrivals.freeStorage()
    lists = WorkLists()
    vetoed = IndexedDeque()
    parked = IndexedDeque()
    queue.whileKeptAlive { $0.inbox.freeStorage() }
  }

  // MARK: The inbox

  /// Whether an ordinary entry could join the line late and nobody could tell: it would outrank
  /// nothing that is ready, and another event is sure to come before it could start.
  @inline(__always)
  private var mayLeaveInboxOpen: Bool {
    let needsNoWorker =
      executorKind == .pool
      ? workers.looking.contains(qos) : !line.isEmpty && hasAllDispatchItems
    return (needsNoWorker || !hasFreeSlot && !line.isEmpty) && !lists.hasLowPriority
      && gatekeeper == nil
  }

  /// Adding to a queue that is at work may be the start of a stream.
  @inline(__always)
  mutating func openInboxIfBusy() {
    guard !isInboxOpen && !line.isEmpty && mayLeaveInboxOpen else { return }
    let arrival = arrivals.current()
    queue.whileKeptAlive { $0.inbox.open(for: arrival) }
    isInboxOpen = true
  }

  @inline(never)
  mutating func emptyInbox(closing: Bool = false) {
    let (inbox, next) = (queue.whileKeptAlive { $0.inbox }, closing ? nil : arrivals.current())
    let arrival: Arrival
    (arrival, isInboxOpen) = inbox.empty(stayingOpenFor: next) { admit($0) }
    if lists.readyCount > 0 { giveOutSlots() }
    recordArrivals(at: arrival)
  }

  // MARK: Events of operations

  @inline(__always)
  mutating func admit(_ entry: consuming Entry) {
    switch consume entry {
    case .closure(let closure): admit(closure)
    case .operation(let submission): admit(submission)
    }
  }

  mutating func admit(_ submission: Submission) {
    let operation = submission.operation
    // One that has finished meanwhile is dropped. Its adder still holds it.
    guard operation.record.phase == .created else {
      counts.countAsFinished(operation)
      return operation.release()
    }
    if !vetoed.isEmpty { polling.mayBeDue = true }
    enter(submission, at: line.appendPlace())
    if gatekeeper != nil || operation.withObject({ $0.isGated }) { showToGatekeeper(operation) }
    reconsider(operation)
    if operation.record.phase == .blocked { releaseOrder.hasNewBlocked = true }
  }

  /// Ranks an operation, and stores it at its place in the line.
  @inline(__always)
  mutating func enter(_ submission: Submission, at place: Place) {
    let operation = submission.operation
    // Quality of service does not reorder a serial queue. A change of priority or of readiness that
    // reached the lock before the submission did is kept.
    let priority = submission.priority ?? (limit == 1 ? .normal : submission.qos.impliedPriority)
    operation.updateRecord { record in
      let level = record.rank == .unassigned ? Rank.level(of: priority) : record.rank.level
      if !record.readiness.isNewer(than: submission.readiness) {
        record.readiness = submission.readiness
      }
      (record.rank, record.qos) = (Rank(level: level, sequence: place.sequence), submission.qos)
      record.admit()
    }
    place.store(operation)
    if operation.record.isBarrier {
      (barrierCount, firstBarrier) = (barrierCount + 1, firstBarrier ?? place)
    }
  }

  @inline(__always)
  mutating func setReadiness(
    _ readiness: Readiness, of operation: UnownedOperation, in event: inout ReleaseOrder.Event
  ) {
    guard readiness.isNewer(than: operation.record.readiness) else { return }
    if readiness.answer != .ready { noteHoldingBack(operation, by: readiness) }
    operation.updateRecord { $0.readiness = readiness }
    if limit == nil && operation.record.phase == .blocked && blockReason(of: operation) == nil {
      rankAsReleased(operation, in: &event)
    }
    reconsider(operation)
  }

  /// The priority is read under the lock, so that of two racing setters the one that stuck counts.
  mutating func reprioritize(_ operation: UnownedOperation) {
    let level = Rank.level(of: operation.withObject { $0.storedPreferences.priority } ?? .normal)
    guard level != operation.record.rank.level else { return }
    rerank(operation, as: Rank(level: level, sequence: line.takeSequence()))
  }

  mutating func rerank(_ operation: UnownedOperation, as rank: Rank) {
    // Only the ready are kept in the order of their ranks.
    if operation.record.phase == .ready { move(operation) { $0.block(.waiting) } }
    operation.updateRecord { $0.rank = rank }
    reconsider(operation)
  }

  /// Moves the first of the vetoed to the back of their list, and returns them.
  mutating func rotateVetoed(by count: Int) -> [Operation] {
    (0..<min(count, vetoed.count)).compactMap { _ in
      guard let first = vetoed.first else { return nil }
      move(first) { $0.block(.vetoed) }
      return first.strong
    }
  }

  /// Hands an operation that may start to a worker.
  @inline(__always)
  mutating func handOut(_ operation: UnownedOperation) {
    move(operation) { $0.run() }
    if operation.record.isBarrier { isBarrierRunning = true } else { counts.running &+= 1 }
  }

  /// Takes a finished operation, started or not, out of the line. A repeat does nothing.
  @inline(__always)
  mutating func removeFromLine(_ operation: UnownedOperation) {
    guard operation.record.phase.isQueued || operation.record.phase == .running else { return }
    counts.countAsFinished(operation)
    move(operation) { $0.beginFinish() }
    finishingCount &+= 1
    let place = line.place(of: operation)
    if operation.record.isBarrier { liftBarrier(at: place) }
    vacate(place)
    // This drops the queue's reference. The caller holds another.
    operation.release()
  }

  /// Takes it out of the line if need be, and frees its slot.
  @inline(__always)
  mutating func remove(_ operation: UnownedOperation) {
    removeFromLine(operation)
    if operation.record.phase == .finishing { finishingCount &-= 1 }
    if operation.record.isBarrier && operation.record.holdsSlot { isBarrierRunning = false }
    move(operation) { $0.endFinish() }
    if gatekeeper != nil { removeFromGatekeeper(operation) }
    polling.mayBeDue = true
  }

  // MARK: Moving between phases

  /// Moves an operation that has not started to the phase that the facts now call for.
  @inline(__always)
  mutating func reconsider(_ operation: UnownedOperation) {
    let record = operation.record
    guard record.phase.isQueued else { return }
    var reason = blockReason(of: operation)
    if gatekeeper != nil { reason = consultGatekeeper(about: operation, given: reason) }
    if let reason {
      if !record.isBlocked(reason) { move(operation) { $0.block(reason) } }
    } else if record.phase == .blocked {
      move(operation) { if $0.holdsSlot { $0.schedule() } else { $0.becomeReady() } }
    }
  }

  @inline(__always)
  private func blockReason(of operation: UnownedOperation) -> BlockReason? {
    let record = operation.record
    switch record.readiness.answer {
    case .waiting: return .waiting
    case .vetoed:
      let isTooLate = record.isCommitted && record.readiness.isCancelled
      if !isTooLate || operation.withObject(\.isGated) { return .vetoed }
    case .ready: break
    }
    // The answer covers dependencies, since the base `isReady` says yes once cancelled.
    if record.readiness.isCancelled { return nil }
    if barrierCount > 0 && isHeldByBarrier(operation) { return .waiting }
    if isHoldingBackUncancelled { return record.holdsSlot ? .parked : .waiting }
    return nil
  }

  /// Makes a transition, and keeps the lists and the count of slots in step with it.
  @inline(__always)
  private mutating func move(
    _ operation: UnownedOperation, _ transition: (inout SchedulingRecord) -> Void
  ) {
    if operation.record.isListed { removeFromList(operation) }
    if operation.record.holdsSlot { slotsInUse &-= 1 }
    operation.updateRecord(transition)
    if operation.record.holdsSlot { slotsInUse &+= 1 }
    if operation.record.isListed { insertIntoList(operation) }
  }

  /// The quality under which an operation is listed. A user's Dispatch queue has one order for all.
  @inline(__always)
  func list(holding operation: UnownedOperation) -> QoS {
    executorKind == .underlyingQueue ? .default : operation.record.qos
  }

  @inline(never)
  private mutating func insertIntoList(_ operation: UnownedOperation) {
    let qos = list(holding: operation)
    switch operation.record.phase {
    case .ready: lists.insertReady(operation, at: qos)
    case .scheduled: lists.appendScheduled(operation, at: qos)
    case _ where operation.record.blockReason == .vetoed: vetoed.append(operation)
    default: parked.append(operation)
    }
  }

  @inline(never)
  private mutating func removeFromList(_ operation: UnownedOperation) {
    let qos = list(holding: operation)
    switch operation.record.phase {
    case .ready: lists.removeReady(operation, at: qos)
    case .scheduled: lists.removeScheduled(operation, at: qos)
    case _ where operation.record.blockReason == .vetoed: vetoed.remove(operation)
    default: parked.remove(operation)
    }
  }
}
