// With no limit, Foundation hands ready work to Dispatch at once, where nothing overtakes it. Here a
// higher priority does, but must not keep that work waiting for ever. It could as an endless stream,
// which a `Round` sees to, or by blocking on every thread until the older work is done. So could
// operations that were released late, and pass work that was ready before them.
extension Scheduler {
  /// Counts the worker if what it is about to start overtakes older work. If too many are in such work
  /// already, it gets what would have been overtaken instead.
  @inline(never)
  mutating func limitOvertaking(by worker: inout WorkerState, to most: Int16) {
    let hasPriorities = lists.prioritizedCount > 0
    guard limit == nil, hasPriorities || releaseOrder.mayHavePassed else { return }
    let qualities = qualities(servedAt: worker.qos)
    guard let next = nextOperation(among: qualities) else { return }
    let closure = qualities.contains(qos) ? startableClosure(before: next) : nil
    if hasPriorities, let oldest = oldestOvertakable(among: qualities),
      oldest.sequence < (closure ?? line.place(of: next)).sequence
    {
      if !workers.admitOvertaker(&worker, upTo: most) { promote(oldest) }
    } else if closure == nil, let passed = entry(passedBy: next, among: qualities),
      !workers.admitOvertaker(&worker, upTo: most)
    {
      releaseOrder.stopPassing()
      // What has passed it may have the top priority already.
      promote(passed, before: next.record.rank.sequence)
    }
  }

  /// Gives an entry the top priority, and its own place there unless that is too late.
  mutating func promote(_ place: Place, before sequence: UInt64 = .max) {
    rerank(operation(at: place), as: Rank(level: 0, sequence: min(place.sequence, sequence - 1)))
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
      if place.sequence < oldest?.sequence ?? .max { oldest = place }
    }
    return oldest
  }
}
