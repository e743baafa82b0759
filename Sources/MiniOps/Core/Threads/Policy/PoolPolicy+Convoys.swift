// What the policy makes of the findings of a `ConvoyDetector`.
extension PoolPolicy {
  /// Those with no limit, beside another that keeps finishing. A queue's own rate misleads only then. If
  /// nothing finishes, its threads may be taking a mutex to poll for an operation that has yet to start.
  func clientsThatConvoysCouldMislead(at now: Nanoseconds) -> Set<PoolClient.ID> {
    guard clients.count > 1 else { return [] }
    let busy = busyClients
    let finishing = busy.filter { clients[$0]?.allowance.hasFinishedLately(at: now) == true }
    return busy.filter { id in
      clients[id]?.allowance.limit == 0 && finishing.count > (finishing.contains(id) ? 1 : 0)
    }
  }

  /// A queue that has most of its threads in convoys has no use for more.
  mutating func noteConvoys(among observations: [Observation], at now: Nanoseconds) {
    var counts: [PoolClient.ID: Int] = [:]
    for seen in observations where seen.isInConvoy {
      if let id = busyThreads[seen.thread]?.client { counts[id, default: 0] += 1 }
    }
    for (id, waiters) in counts {
      let threads = clients[id]?.activeThreads ?? 0
      // One of them may hold the mutex, and a lone waiter behind that says little.
      guard waiters >= min(2, threads) && 4 * waiters >= 3 * (threads - 1) else { continue }
      clients[id]?.allowance.stopWidening(at: now)
    }
  }
}
