// A worker may go on to its queue's work of another quality of service, since handing that to another
// thread would cost more than a short operation. The pool is not told. If it later finds the thread
// in such work, it counts the thread there, which frees a place where it came from.
extension PoolPolicy {
  /// Whether a thread of any quality may start this tier's work. None may once that could take the
  /// tier past the threads that it would be given.
  func isOpenToAll(_ tier: Int) -> Bool {
    let (threads, floor) = (tiers[tier].threads, floorSize(in: tier))
    return threads.busy < floor && hasFreeCore(in: tier)
      || threads.changedQoS == 0 && threads.blocked + threads.longRunning < floor
  }

  /// A thread has been found in work of this quality.
  mutating func noteWork(of id: PoolThreadID, at qos: QoS?, now: Nanoseconds) {
    guard let qos, let client = busyThreads[id]?.client, client.qos != qos, client != .completions
    else { return }
    change(id, at: now) { ($0.client.qos, $0.hasChangedQoS) = (qos, true) }
  }
}
