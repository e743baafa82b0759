import MiniOpsCore
import MiniOpsExtras

/// What one operation needs before it starts: that its delay is over, and then its shares of pools.
///
/// A ticket takes all its shares or none. It joins the line of each pool that refuses it, and stays
/// there until it has them all. A pool refuses whoever ranks behind the first in its line. So nobody
/// is passed for ever, and as all lines go by one ranking, they cannot wait for each other.
///
/// Shares come before a slot, which may be long in coming. So the first in a line *recalls* the shares
/// of those that it outranks. Each one's queue answers, and unless it has a slot by then it asks anew.
///
/// Sendable because `lock` guards every variable.
final class Ticket: StartGate, @unchecked Sendable {
  fileprivate struct Share {
    let pool: ResourcePool
    var amount: Int
    var placeInLine: Heap<GatePlace, Ticket>.Node?
    var holding: LinkedList<(ticket: Ticket, amount: Int)>.Node?
    var placeAmongRecallable: Heap<LastFirst, Ticket>.Node?

    var label: String { "\(amount) of \(pool.label)" }
    var fits: Bool { amount <= pool.available }

    /// The first in the pool's line, if that ranks ahead of `place`.
    func rival(aheadOf place: GatePlace) -> Ticket? {
      pool.line.first.flatMap { $0.key < place ? $0.element : nil }
    }
  }

  /// Orders places from the last to the first.
  struct LastFirst: Comparable {
    let place: GatePlace

    static func < (lhs: LastFirst, rhs: LastFirst) -> Bool { rhs.place < lhs.place }
  }

  /// It guards every ticket and pool, since any two pools may be needed at once.
  static let lock = Lock()

  private var shares: [Share] = []
  private var delay: Duration?
  private var isDelayOver = false
  /// Set while the operation asks for its shares, or has them.
  private var claim: (operation: Operation, place: GatePlace)?
  private var isGranted = false
  private var isRecalled = false
  /// How many holders it has recalled since it last had its shares.
  private var recallCount = 0

  // MARK: Setting up

  func amount(of pool: ResourcePool) -> Int {
    Self.lock.withLock { shares.first { $0.pool === pool }?.amount ?? 0 }
  }

  func require(_ amount: Int, of pool: ResourcePool) {
    Self.lock.withLock {
      guard let index = shares.firstIndex(where: { $0.pool === pool }) else {
        return shares.append(Share(pool: pool, amount: amount))
      }
      shares[index].amount += amount
    }
  }

  func beginDelay(of duration: Duration) { Self.lock.withLock { delay = duration } }

  /// The caller must then tell the operation's queue.
  func endDelay() { Self.lock.withLock { isDelayOver = true } }

  // MARK: Deciding

  var isOpen: Bool { Self.lock.withLock { !isDelayed && (isGranted || shares.isEmpty) } }

  private var isDelayed: Bool { delay != nil && !isDelayOver }

  var needsShares: Bool { Self.lock.withLock { !shares.isEmpty } }

  static func settle(_ requests: [GateRequest]) -> [Operation] {
    lock.withLock {
      var changed: [Operation] = []
      var candidates = Heap<GatePlace, Ticket>()
      for request in requests {
        guard let ticket = request.gate as? Ticket, !ticket.shares.isEmpty else { continue }
        let place = ticket.isDelayed ? nil : request.place
        if place == ticket.claim?.place && !ticket.isRecalled { continue }
        ticket.claim = place.map { (request.operation, $0) }
        if let place, ticket.isGranted, request.hasSlot || !ticket.isRecalled {
          ticket.setRecallable(at: request.hasSlot ? nil : place)
        } else {
          if ticket.isGranted { changed.append(request.operation) }
          ticket.withdraw()
          if let place { _ = candidates.insert(ticket, at: place) }
        }
        ticket.isRecalled = false
        ticket.nominateFirstInEachLine(to: &candidates)
      }
      while let next = candidates.first {
        candidates.remove(next)
        let ticket = next.element
        // A later request may have moved it, and it may have been nominated twice.
        guard let claim = ticket.claim, claim.place == next.key, !ticket.isGranted else { continue }
        if ticket.takeSharesOrJoinLines(at: claim.place) {
          changed.append(claim.operation)
          ticket.nominateFirstInEachLine(to: &candidates)
        } else {
          changed += ticket.recallHolders(behind: claim.place)
        }
      }
      return changed
    }
  }

  private func nominateFirstInEachLine(to candidates: inout Heap<GatePlace, Ticket>) {
    for share in shares {
      if let first = share.pool.line.first { _ = candidates.insert(first.element, at: first.key) }
    }
  }

  /// Returns whether it took them.
  private func takeSharesOrJoinLines(at place: GatePlace) -> Bool {
    let refused = shares.indices.filter {
      !shares[$0].fits || shares[$0].rival(aheadOf: place) != nil
    }
    for index in refused where shares[index].placeInLine == nil {
      shares[index].placeInLine = shares[index].pool.line.insert(self, at: place)
    }
    guard refused.isEmpty else { return false }
    withdraw()
    for (index, share) in shares.enumerated() {
      share.pool.available -= share.amount
      shares[index].holding = share.pool.holders.append((self, share.amount))
    }
    (isGranted, recallCount) = (true, 0)
    setRecallable(at: place)
    return true
  }

  /// Returns the operations whose queues must answer. A round can need an event in each of those, so
  /// it recalls twice as many as the round before.
  private func recallHolders(behind place: GatePlace) -> [Operation] {
    var recalled: [Operation] = []
    for share in shares where !share.fits && share.rival(aheadOf: place) == nil {
      for _ in 0...recallCount {
        guard let last = share.pool.recallable.first, place < last.key.place else { break }
        last.element.setRecallable(at: nil)
        last.element.isRecalled = true
        if let claim = last.element.claim { recalled.append(claim.operation) }
      }
    }
    recallCount += recalled.count
    return recalled
  }

  private func setRecallable(at place: GatePlace?) {
    for index in shares.indices {
      let pool = shares[index].pool
      if let node = shares[index].placeAmongRecallable.take() { pool.recallable.remove(node) }
      guard let place else { continue }
      shares[index].placeAmongRecallable = pool.recallable.insert(self, at: LastFirst(place: place))
    }
  }

  /// Leaves every line, and gives back what it holds.
  private func withdraw() {
    setRecallable(at: nil)
    for index in shares.indices {
      let pool = shares[index].pool
      if let node = shares[index].placeInLine.take() { pool.line.remove(node) }
      guard let node = shares[index].holding.take() else { continue }
      pool.holders.remove(node)
      pool.available += shares[index].amount
    }
    isGranted = false
  }
}

// What traces, diagnoses and waits are told.
extension Ticket {
  var summary: String {
    let (delay, shares) = Self.lock.withLock { (self.delay, self.shares.map(\.label)) }
    return ((delay.map { ["a delay of \($0)"] } ?? []) + shares).joined(separator: " and ")
  }

  var status: GateStatus {
    Self.lock.withLock {
      var status = GateStatus()
      (status.isDelayed, status.obstacles) = (isDelayed, obstacles)
      if isGranted { status.holdings = shares.map(\.label).joined(separator: " and ") }
      return status
    }
  }

  /// The caller holds `lock`. Only the first in a line waits for room, or each amount that is asked for
  /// would list all the holders again.
  private var obstacles: [Obstacle] {
    guard let place = claim?.place, !isGranted else { return [] }
    return shares.compactMap { share in
      share.rival(aheadOf: place)?.turn(in: share.pool)
        ?? (share.fits ? nil : Self.room(for: share))
    }
  }

  /// Cleared once the pool's holders leave enough.
  private static func room(for share: Share) -> Obstacle {
    let (pool, amount) = (share.pool, share.amount)
    let id = Obstacle.ID(owner: pool, number: amount)
    return Obstacle(id: id, label: share.label, tolerance: pool.capacity - amount) {
      lock.withLock {
        // Until a recall is answered, it is not known who will keep a share.
        if pool.holders.elements.contains(where: \.ticket.isRecalled) { return [] }
        return pool.holders.elements.compactMap { holder in
          holder.ticket.claim.map { .operation($0.operation, weight: holder.amount) }
        }
      }
    }
  }

  /// Cleared once this ticket, which is first in the line of `pool`, has left it.
  private func turn(in pool: ResourcePool) -> Obstacle {
    let id = Obstacle.ID(owner: self, number: shares.firstIndex { $0.pool === pool } ?? 0)
    return Obstacle(id: id, label: "its turn in \(pool.label)", tolerance: 0) {
      Self.lock.withLock { self.obstacles.map { .obstacle($0) } }
    }
  }
}
