// With no limit, Foundation hands ready work to Dispatch at once, where nothing overtakes it. Here a
// higher priority does, but must not keep that work waiting for ever. It could as an endless stream,
// which a `Round` sees to, or by blocking on every thread until the older work is done. So could
// operations that were released late, and pass work that was ready before them.
extension Scheduler {
  /// Counts the worker if what it is about to start may overtake work that was ready sooner. If too many are
  /// in such work already, it gets what has been ready for longest instead, as on Foundation.
  @inline(never)
  mutating func limitOvertaking(by worker: inout WorkerState, _ options: WorkerOptions) {
    let hasPriorities = lists.prioritizedCount > 0
    guard limit == nil, hasPriorities || releaseOrder.mayHavePassed else { return }
    let qualities = qualities(servedAt: worker.qos)
    // Each pass moves one operation back to where it became ready, which happens to it only once.
    while let next = nextOperation(among: qualities) {
      let closure = qualities.contains(qos) ? startableClosure(before: next) : nil
      let first = closure ?? line.place(of: next)
      let level = closure == nil ? next.record.rank.level : Rank.normalLevel
      let lower = hasPriorities ? oldestOvertakable(among: qualities, below: level) : nil
      let passed = lower.flatMap { $0.earliestReady < first.readySequence ? $0 : nil }
      guard passed != nil || first.isRankedEarly else { return }
      let kind: Overtaking = passed == nil ? .asDependent : .byPriority
      if workers.admitOvertaker(&worker, kind, options) { return }

      let due = passed.flatMap { $0.earliestReady < first.earliestReady ? $0 : nil } ?? first
      guard due.isRankedEarly, let operation = due.operation else { return promote(due) }
      releaseOrder.stopPassing()
      rerank(operation, as: Rank(level: operation.record.rank.level, sequence: due.readySequence))
    }
  }

  /// For a worker that may take the last of a backlog, which must not lower the bound for the next.
  @inline(never)
  mutating func forgetRefusalIfBacklogEnds(at qos: QoS) {
    guard startableCount(among: qualities(servedAt: qos)) <= 1 else { return }
    workers.withFewerOvertakers.remove(qos)
  }

  /// Gives an entry the top priority, and its own place there.
  mutating func promote(_ place: Place) {
    rerank(operation(at: place), as: Rank(level: 0, sequence: place.sequence))
  }

  /// The oldest work below the priority of level `top` that needs only a worker, in a queue with no limit.
  func oldestOvertakable(among qualities: QoSSet, below top: Int = 0) -> Place? {
    guard limit == nil && hasFreeSlot else { return nil }
    var oldest = qualities.contains(qos) && top < Rank.normalLevel ? nextClosure() : nil
    for level in top + 1..<Rank.levelCount {
      guard let first = lists.firstReady(atLevel: level, among: listsHolding(qualities)) else {
        continue
      }
      let place = line.place(of: first)
      if place.earliestReady < oldest?.earliestReady ?? .max { oldest = place }
    }
    return oldest
  }
}

extension Place {
  /// Whether its rank is from before it became ready. A move to the front is meant to last.
  fileprivate var isRankedEarly: Bool {
    guard let rank = operation?.record.rank else { return false }
    return rank.sequence < readySequence && !rank.isAtFront
  }

  /// Neither this entry nor any that ranks behind it at its priority became ready before this.
  fileprivate var earliestReady: UInt64 {
    guard isRankedEarly, let operation else { return readySequence }
    return operation.record.rank.sequence
  }
}
