// A user's Dispatch queue has other work, whose order against the operations shows. A block may even
// wait there for the operations that were added before it. So, as on Foundation, the Dispatch queue gets
// an item for each operation at the moment that it could start. An item is a worker that takes one
// assignment, the best at the time, so priority and suspension still apply.
extension Scheduler {
  /// With no limit the rest of a backlog waits here, so that it does not shut out the Dispatch queue's
  /// other work.
  private var mostDispatchItems: Int { limit == nil ? 128 : .max }

  /// There is something for a worker to do.
  @inline(never)
  mutating func requestDispatchItems(_ wakeUps: inout WakeUps) {
    // An operation that took the item of a poll would start ahead of its turn.
    if shouldPoll {
      workers.requestPoll()
      wakeUps.sendsPoll = true
      return
    }
    let missing = min(max(1, startableCount), mostDispatchItems) - workers.requestCount
    guard missing > 0 else { return }
    workers.request(qos, count: missing)
    wakeUps.newWorkers.insert(qos)
    wakeUps.dispatchItems += missing
  }

  /// Whether new work would get no item.
  @inline(never)
  var hasAllDispatchItems: Bool {
    let slotsToFill = (limit ?? .max) - (slotsInUse - lists.scheduledCount)
    return workers.requestCount >= min(slotsToFill, mostDispatchItems)
  }
}
