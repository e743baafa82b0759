/// What a queue keeps while it has operations with a ``StartGate``, or once it is closed.
///
/// The scheduler tells it when an operation enters, is reconsidered and leaves. The gates hear of
/// all that at the end of the event. A queue that has a gatekeeper keeps its inbox closed, since
/// emptying that gives out slots before then.
///
/// The queue's lock guards every variable. The operations that it holds are the queue's, or held by
/// whoever is finishing them, so it never makes a last release.
final class Gatekeeper {
  fileprivate struct Entry {
    let gate: (any StartGate)?
    /// Whether it was added after the queue was closed.
    let isLate: Bool
    /// A late operation is held until its `cancel()` has been called.
    var awaitsCancel: Bool
    /// The rank that `place` stands for.
    var rank: Rank
    var place: GatePlace
  }

  fileprivate(set) var isClosed = false
  fileprivate(set) var hasGraceEnded = false
  fileprivate var overrunCount = 0
  fileprivate var entries: [UnownedOperation: Entry] = [:]
  /// Those of them whose gates need shares.
  fileprivate var sharers: Set<UnownedOperation> = []
  fileprivate var requests: [GateRequest] = []
  fileprivate var latecomers: [Operation] = []
  /// What ``Scheduler/canOfferSlots`` was when the gates were last settled.
  fileprivate var couldOfferSlots: Bool

  fileprivate init(couldOfferSlots: Bool) {
    self.couldOfferSlots = couldOfferSlots
  }
}

/// What is left to do for gates once the queue has unlocked.
final class GateWork {
  fileprivate var changedHere: [Operation] = []
  fileprivate var changedElsewhere: [Operation] = []
  fileprivate var latecomers: [Operation] = []

  /// For a caller that tells their queues itself.
  func takeChangedElsewhere() -> [Operation] {
    defer { changedElsewhere = [] }
    return changedElsewhere
  }

  @inline(never)
  func perform(for queue: OperationQueue) {
    for operation in changedHere { operation.announceIfGateIsOpen() }
    Operation.gatesDidChange(of: changedElsewhere)
    guard !latecomers.isEmpty else { return }
    for operation in latecomers {
      operation.announce(.turnedAway)
      if operation.isBarrier { operation.carryOutFinish() } else { operation.cancel() }
    }
    // An override may keep a cancelled flag of its own, which the queue never hears of.
    queue.update { scheduler in
      for operation in latecomers.map({ UnownedOperation($0) }) {
        scheduler.gatekeeper?.entries[operation]?.awaitsCancel = false
        scheduler.reconsider(operation)
      }
    }
  }
}

extension Scheduler {
  /// Whether a slot is free, or will come free without the help of other queues. If not, an
  /// operation must take nothing from a gate, since those queues may need it.
  fileprivate var canOfferSlots: Bool { !isSuspended && slotsAwaitingOtherQueues < limit ?? .max }

  /// An operation has been given its first rank.
  @inline(never)
  mutating func showToGatekeeper(_ operation: UnownedOperation) {
    let keeper = requireGatekeeper()
    let (gate, rank) = (operation.withObject { $0.startGate }, operation.record.rank)
    guard gate != nil || keeper.isClosed else { return }
    keeper.entries[operation] = Gatekeeper.Entry(
      gate: gate, isLate: keeper.isClosed, awaitsCancel: keeper.isClosed, rank: rank,
      place: GatePlace(rank))
    if gate?.needsShares == true { keeper.sharers.insert(operation) }
    if keeper.isClosed { keeper.latecomers.append(operation.strong) }
  }

  /// Why an operation is blocked, given that the queue's own rules come to `reason`.
  @inline(never)
  func consultGatekeeper(about operation: UnownedOperation, given reason: BlockReason?)
    -> BlockReason?
  {
    guard let keeper = gatekeeper, var entry = keeper.entries[operation] else { return reason }
    let record = operation.record
    if entry.rank != record.rank {
      (entry.rank, entry.place) = (record.rank, GatePlace(record.rank))
      keeper.entries[operation] = entry
    }
    let isCancelled = record.readiness.isCancelled
    if let gate = entry.gate {
      let isUnblocked = (reason == nil || reason == .parked) && !entry.awaitsCancel
      let wantsToPass = isUnblocked && !isCancelled && (record.holdsSlot || canOfferSlots)
      keeper.requests.append(
        GateRequest(gate: gate, operation: operation.strong, place: wantsToPass ? entry.place : nil)
      )
    }
    let isHeld = !isCancelled && (entry.awaitsCancel || entry.gate?.isOpen == false)
    return reason ?? (isHeld ? .waiting : nil)
  }

  /// Acts on a change of an operation's gate, and repeats its request.
  mutating func revisitGate(of operation: UnownedOperation) {
    guard operation.record.phase == .running else { return reconsider(operation) }
    guard let entry = gatekeeper?.entries[operation], let gate = entry.gate, gate.isOpen else {
      return
    }
    gatekeeper?.requests.append(
      GateRequest(gate: gate, operation: operation.strong, place: entry.place))
  }

  /// An operation has finished, and is giving up its slot.
  @inline(never)
  func removeFromGatekeeper(_ operation: UnownedOperation) {
    guard let gate = gatekeeper?.entries.removeValue(forKey: operation)?.gate else { return }
    gatekeeper?.sharers.remove(operation)
    gatekeeper?.requests.append(GateRequest(gate: gate, operation: operation.strong, place: nil))
  }

  /// Puts an event's requests to the gates, and reconsiders the operations that they let through.
  @inline(__always)
  mutating func settleGates() -> GateWork? {
    guard let gatekeeper else { return nil }
    return settleGates(of: gatekeeper)
  }

  @inline(never)
  private mutating func settleGates(of keeper: Gatekeeper) -> GateWork? {
    if keeper.couldOfferSlots != canOfferSlots {
      keeper.couldOfferSlots = canOfferSlots
      for operation in keeper.sharers { reconsider(operation) }
    }
    var work: GateWork?
    if !keeper.requests.isEmpty || !keeper.latecomers.isEmpty { work = GateWork() }
    while let first = keeper.requests.first {
      let changed = type(of: first.gate).settle(keeper.requests)
      keeper.requests = []
      for operation in changed {
        guard keeper.entries[UnownedOperation(operation)] != nil else {
          work?.changedElsewhere.append(operation)
          continue
        }
        work?.changedHere.append(operation)
        revisitGate(of: UnownedOperation(operation))
      }
    }
    work?.latecomers = keeper.latecomers
    keeper.latecomers = []
    if keeper.entries.isEmpty && !keeper.isClosed { gatekeeper = nil }
    return work
  }

  fileprivate mutating func requireGatekeeper() -> Gatekeeper {
    let keeper = gatekeeper ?? Gatekeeper(couldOfferSlots: canOfferSlots)
    gatekeeper = keeper
    return keeper
  }
}

extension OperationQueue {
  /// Whether ``closeToNewOperations()`` has been called.
  package final var isClosedToNewOperations: Bool {
    schedulerLock.withLock { scheduler.gatekeeper?.isClosed == true }
  }

  /// How many calls of ``endGrace()`` have found work from before the queue was closed.
  package final var graceOverrunCount: Int {
    schedulerLock.withLock { scheduler.gatekeeper?.overrunCount ?? 0 }
  }

  /// Notes that the time is up for the work from before the queue was closed.
  package final func endGrace() {
    update { scheduler in
      scheduler.gatekeeper?.hasGraceEnded = true
      guard let keeper = scheduler.gatekeeper, let oldest = scheduler.line.oldest else { return }
      if oldest.operation.flatMap({ keeper.entries[$0] })?.isLate != true {
        keeper.overrunCount += 1
      }
    }
  }

  /// Cancels every operation that is added from now on, and drops every such barrier. It wakes
  /// whoever waits for room.
  package final func closeToNewOperations() {
    update { scheduler in
      // Whatever is in the inbox counts as from before.
      if scheduler.isInboxOpen { scheduler.emptyInbox(closing: true) }
      scheduler.requireGatekeeper().isClosed = true
      return scheduler.takeWaiterForShorterBacklog()
    }?.send(.finished)
  }

  /// Counts a running operation that only waits for another queue, or with -1 stops counting it.
  package final func countSlotAwaitingOtherQueue(_ change: Int) {
    expectDeclaredWaits()
    update { $0.slotsAwaitingOtherQueues += change }
  }
}
