// What the policy makes of a `WakeMeter`.
extension PoolPolicy {
  /// Counting is dear, so it ends for a queue that has gone wide without queueing.
  func countsWakes(of thread: BusyThread) -> Bool {
    guard !thread.servesWait, let client = clients[thread.client], client.allowance.limit == 0
    else {
      return false
    }
    return client.possibleContenders < ThreadAllowance.range
      || wakeMeters[thread.client]?.holdsGrowth == true
  }

  mutating func noteWakes(_ count: Int, of id: PoolThreadID, at now: Nanoseconds) {
    guard count > 0, review.due != nil, let thread = busyThreads[id], countsWakes(of: thread) else {
      return
    }
    if !thread.hasWoken { change(id, at: now) { $0.hasWoken = true } }
    // Threads that began together wake together, so their rate must include the sleep before that.
    let fresh = WakeMeter(at: max(thread.began, thread.activityBegan))
    wakeMeters[thread.client, default: fresh].record(count, of: id)
  }

  /// A queue whose threads keep contending has not stalled, though nothing may finish.
  mutating func reviewWakes(at now: Nanoseconds) {
    // The keys themselves would share the table, so that each meter was copied to be changed.
    for id in Array(wakeMeters.keys) {
      guard let client = clients[id], !client.isIdle else {
        wakeMeters[id] = nil
        continue
      }
      wakeMeters[id]?.review(threads: client.possibleContenders, at: now)
      guard wakeMeters[id]?.holdsGrowth == true else { continue }
      withClient(id, at: now) { client in
        client.allowance.stopWidening(at: now)
        // Reviews pass over threads in known waits, whose work would then seem only to compute.
        (client.lastBlocked, client.onlyComputes) = (now, false)
      }
    }
  }
}
