/// Keeps a queue with no limit close to Foundation's order, which is that in which work becomes ready.
///
/// An operation is *released* when it becomes ready after it was added. If it keeps its place, each item
/// of a batch is seen through before the next begins. But a chain then overtakes later work at every step,
/// and one that produces runs far ahead of what consumes. So once a backlog has lasted for a few releases:
///
/// - Released operations start in the order released.
/// - They still pass later work that was ready when it was added, but each stands further back than the last.
/// - They pass nothing once that seems to do harm: if steps add work, which may be what consumes, if work piles
///   up beside a long chain, or if many that have passed are blocked, perhaps for what they passed.
///
/// The line notes when each became ready, so that in the last case those that wait can go back there.
struct ReleaseOrder {
  /// What one event has decided. Its operations are treated alike, and count as one release.
  struct Event {
    /// The step of a chain that its operations are. Only a finish in the same queue can show it to be an
    /// early one.
    fileprivate let depth: CappedCount
    fileprivate var keepsPlaces: Bool?

    @inline(__always)
    init(finishing operation: UnownedOperation? = nil) {
      depth = operation?.record.depth.next ?? .overCap
    }
  }

  /// What is known of the work that has been waiting since none was.
  fileprivate struct Backlog {
    /// The sequence number in the last rank that it gave, for each level of priority.
    var last = SIMD8<UInt64>()
    /// Those up to the cap keep their places. Few pipelines have more stages.
    var releases = CappedCount.zero
    /// The releases that followed an add, which the step before them may have made.
    var releasesAfterAdds = CappedCount.zero
    /// Whether work that was not ready has been added, other than during the first few releases.
    var hasHadBlocked = false
    /// Whether the rest of its releases go to the back.
    var passesNothing = false
  }

  /// How many releases in a row may pass one other entry.
  fileprivate static var mostPasses: UInt64 { UInt64(CappedCount.cap) }

  fileprivate var backlog = Backlog()
  /// Whether anything that has been added since the last release was not ready.
  var hasNewBlocked = false
  /// Set if the order added was chosen with care, so that every operation keeps its place.
  fileprivate var isDisabled = false
  /// The line's next sequence number as of the last release.
  fileprivate var firstNew = Rank.firstSequence

  fileprivate var hasReleases: Bool { backlog.releases > .zero }

  /// Whether a released operation may be ahead of work that Foundation would start first.
  var mayHavePassed: Bool { hasReleases && !isDisabled }

  /// From now on the backlog's releases take Foundation's order.
  mutating func stopPassing() { backlog.passesNothing = hasReleases }

  /// Stops the passing if what has been added since the last release may be the product of a chain.
  fileprivate mutating func weighAdds(before nextSequence: UInt64, atDepth depth: CappedCount) {
    if hasNewBlocked {
      // It may come from a loop that is still adding pipelines. Short ones can keep their order.
      (backlog.releasesAfterAdds, backlog.hasHadBlocked) = (.zero, true)
    } else if nextSequence > firstNew {
      backlog.releasesAfterAdds = backlog.releasesAfterAdds.next
    }
    let isGrowingChain = depth.isOverCap && backlog.hasHadBlocked
    if isGrowingChain || backlog.releasesAfterAdds.isOverCap { stopPassing() }
  }
}

extension Scheduler {
  /// Ranks an operation that is about to be released in a queue with no limit.
  @inline(never)
  mutating func rankAsReleased(_ operation: UnownedOperation, in event: inout ReleaseOrder.Event) {
    let (record, rank) = (operation.record, operation.record.rank)
    // One that has been ready before could otherwise be put back for ever.
    guard !record.isCommitted, !record.readiness.isCancelled else { return }
    operation.updateRecord { [event] in $0.depth = event.depth }
    if event.keepsPlaces == nil { event.keepsPlaces = countRelease() }
    defer { (releaseOrder.firstNew, releaseOrder.hasNewBlocked) = (line.nextSequence, false) }
    // One that was moved to the front stays there, and one at a gate keeps its place there.
    guard releaseOrder.mayHavePassed, !rank.isAtFront, !operation.withObject(\.isGated)
    else { return }
    // Foundation has not yet given Dispatch anything that was added during the suspension.
    if isSuspended && rank.sequence >= firstAlwaysLimited { return }
    let back = line.takeSequence()
    line.place(of: operation).noteReady(at: back)
    guard event.keepsPlaces == false else { return }

    let last = releaseOrder.backlog.last[rank.level]
    let nearNext = nextEntry(after: last, beside: operation).map { $0 - ReleaseOrder.mostPasses }
    let passing = max(rank.sequence, max(last, nearNext ?? 0) + 1)
    releaseOrder.weighAdds(before: back, atDepth: event.depth)
    // What is added later must not pass it, so it goes no further than the back.
    let sequence = releaseOrder.backlog.passesNothing ? back : min(passing, back)
    releaseOrder.backlog.last[rank.level] = sequence
    operation.updateRecord { $0.rank = Rank(level: rank.level, sequence: sequence) }
  }

  /// Whether the first operation in rank is far down a chain, or may be.
  var isLongChainNext: Bool { nextOperation()?.record.depth.isOverCap == true }

  /// The next backlog begins afresh, if this one is over.
  @inline(__always)
  mutating func forgetReleasesIfNothingWaits() {
    if releaseOrder.hasReleases && !isAnyWorkWaiting { releaseOrder.backlog = .init() }
  }

  private var isAnyWorkWaiting: Bool { lists.readyCount > 0 || closureCountBeforeBarrier > 0 }

  /// Returns whether its operations keep their places. A suspended queue on Foundation keeps them too.
  private mutating func countRelease() -> Bool {
    forgetReleasesIfNothingWaits()
    if isAnyWorkWaiting && !isSuspended {
      releaseOrder.backlog.releases = releaseOrder.backlog.releases.next
    }
    let isEarly = !releaseOrder.backlog.releases.isOverCap && !releaseOrder.backlog.passesNothing
    return isEarly || releaseOrder.isDisabled
  }

  /// The place of the next work that `operation` would pass if it stood at `sequence`. Only the first closure
  /// and the head of its own list are tried, since work that was ready when added is in one of those lines.
  private func nextEntry(after sequence: UInt64, beside operation: UnownedOperation) -> UInt64? {
    func ifLater(_ other: UInt64?) -> UInt64? { other.flatMap { $0 > sequence ? $0 : nil } }
    let first = lists.firstInOrder(
      atLevel: operation.record.rank.level, at: list(holding: operation))
    let (ready, closure) = (ifLater(first?.record.rank.sequence), ifLater(nextClosure()?.sequence))
    return ready.map { min($0, closure ?? $0) } ?? closure
  }
}

extension OperationQueue {
  /// From now on every operation keeps its place.
  package final func keepOrderAdded() { update { $0.releaseOrder.isDisabled = true } }
}
