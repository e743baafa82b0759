// A Dispatch queue has other work, which it runs in the order that it came. A block may even wait there
// for the operations that were added before it. So, as on Foundation, the Dispatch queue gets an item for
// each operation at the moment that it could start. An item is a worker that takes one assignment, the
// best at the time, so priority and suspension still apply.
extension Scheduler {
  /// With no limit the rest of a backlog waits here, so that it does not shut out the other work of an
  /// `underlyingQueue`. On the global queues that would let all of the program's later work pass it.
  private var mostDispatchItems: Int {
    limit == nil && (executorKind == .underlyingQueue || hasWastedItems) ? 128 : .max
  }

  /// Each pause of a queue can cost its whole backlog's items. Replacing those every time would be
  /// quadratic, so each entry pays for only a few.
  private var hasWastedItems: Bool {
    workers.totalRequestCount > 4 * (line.removalCount + line.count)
  }

  /// There is something for a worker to do at each of the `wanted` qualities.
  @inline(never)
  mutating func requestDispatchItems(for wanted: QoSSet, _ wakeUps: inout WakeUps) {
    // An operation that took the item of a poll would start ahead of its turn.
    if shouldPoll {
      workers.requestPoll()
      wakeUps.sendsPoll = true
      return
    }
    for qos in wanted {
      let qualities = qualities(servedAt: qos)
      let needed = min(max(1, startableCount(among: qualities)), mostDispatchItems)
      let missing = needed - workers.requestCount(among: qualities)
      guard missing > 0 else { continue }
      workers.request(qos, count: missing)
      wakeUps.newWorkers.insert(qos)
      wakeUps.dispatchItems[qos.index] += Int32(missing)
    }
  }

  /// Whether new work of the queue's quality would get no item.
  @inline(never)
  var hasAllDispatchItems: Bool {
    let qualities = qualities(servedAt: qos)
    let freeSlots = (limit ?? .max) - slotsInUse
    let requested = workers.requestCount(among: qualities)
    return requested >= mostDispatchItems
      || requested - lists.scheduledCount(among: listsHolding(qualities)) >= freeSlots
  }
}
