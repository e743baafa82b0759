// With no limit, Foundation hands ready work to Dispatch at once, where nothing overtakes it. Here a
// higher priority does, but must not keep that work waiting for ever. It could as an endless stream,
// which a `Round` sees to, or by blocking on every thread until the older work is done. So could
// operations that were released late, and pass work that was ready before them.
extension Scheduler {
  /// Counts the worker if what it is about to start overtakes older work. If too many are in such work
  /// already, it gets what would have been overtaken instead.
  @inline(never)
  mutating func limitOvertaking(by worker: inout WorkerState, to most: Int16) {
    let qualities = qualities(servedAt: worker.qos)
    guard limit == nil, let next = nextOperation(among: qualities) else { return }
    let closure = qualities.contains(qos) ? startableClosure(before: next) : nil
    let oldest = lists.prioritizedCount > 0 ? oldestOvertakable(among: qualities) : nil
    let older = oldest.flatMap {
      $0.sequence < (closure ?? line.place(of: next)).sequence ? $0 : nil
    }
    let passed = closure == nil ? entry(passedBy: next, among: qualities) : nil
    guard let overtaken = older ?? passed else { return }
    guard workers.overtakerCounts[worker.qos.index] >= most else {
      return workers.noteOvertaking(by: &worker)
    }
    guard older == nil else { return promote(overtaken) }
    stopPassing()
    // What has passed it may have the top priority already.
    let sequence = min(overtaken.sequence, next.record.rank.sequence - 1)
    rerank(operation(at: overtaken), as: Rank(level: 0, sequence: sequence))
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
      if place.sequence < oldest?.sequence ?? .max { oldest = place }
    }
    return oldest
  }
}
