/// What a thread that waits for a queue's work may run of it.
enum HelpScope {
  /// The operations that it waits for, and their dependencies.
  case awaited
  /// Also those that hold the slots which these need. They could be waiting for the helper.
  case slotHolders
}

// When a waiting thread should run the work that it waits for. It is a last resort: the work starts
// out of turn, and sees the waiter's thread-local state and quality of service.
//
// A nil thread is one of the program's own.
extension PoolPolicy {
  /// How long a queue that has threads must stand still before the program's own threads help it.
  static var outsiderPatience: Nanoseconds { .milliseconds(5_000) }

  /// Whether `thread` may help any queue at all, which saves it a search for what it needs.
  func mayHelpAnyQueue(from thread: PoolThreadID?, at now: Nanoseconds) -> Bool {
    guard retryTime != nil || busyThreads.count >= limits.ceiling else {
      return thread.flatMap { busyThreads[$0] }.flatMap {
        helpScope(for: $0.client, from: thread, at: now)
      } != nil
    }
    return tiers.indices.contains { index in
      positionsWorthTrying(in: index).contains {
        helpScope(for: tiers[index].requests[$0].client, from: thread, at: now) != nil
      }
    }
  }

  /// Nil unless `queue` can get no thread.
  func helpScope(forQueue queue: UInt64, from thread: PoolThreadID?, at now: Nanoseconds)
    -> HelpScope?
  {
    PoolClient.ID.all(ofQueue: queue).compactMap { helpScope(for: $0, from: thread, at: now) }.first
  }

  private func helpScope(for id: PoolClient.ID, from thread: PoolThreadID?, at now: Nanoseconds)
    -> HelpScope?
  {
    guard let client = clients[id], client.requests > 0 else { return nil }
    let isRefused = retryTime != nil || !isWithinCeiling(client, at: id.qos)
    // With no thread, nothing is about to finish.
    let silence = client.threads == 0 ? .max : now - client.allowance.lastFinish
    let mayHelp =
      if let helper = thread.flatMap({ busyThreads[$0] }) {
        isRefused || helper.client == id && client.threads >= client.allowance.cap
      } else {
        isRefused && silence >= Self.outsiderPatience
      }
    return !mayHelp ? nil : silence >= ThreadAllowance.stallTime ? .slotHolders : .awaited
  }

  /// A waiting thread has run an operation.
  mutating func recordHelp(from thread: PoolThreadID?, at now: Nanoseconds) {
    review.noteHelp()
    guard let helper = thread.flatMap({ busyThreads[$0] }) else { return }
    tiers[helper.client.qos.index].lastProgress = now
    withClient(helper.client, at: now) { $0.recordFinishes(1, on: helper, at: now) }
  }
}
