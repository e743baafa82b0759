/// Who holds the threads of a pool that leaves work waiting, and whether any of them can come free.
///
/// It retains queues and operations, so it must not be dropped while a lock is held.
struct PoolLook {
  let holders: [ThreadNotes.Work]
  /// Whether every thread is asleep with no time limit, and the pool will add none.
  private(set) var isBlocked: Bool

  private init(holders threads: [(notes: ThreadNotes, work: ThreadNotes.Work)], isFull: Bool) {
    holders = threads.map(\.work)
    // Even a thread that waits may be awake, to look for the work that it needs.
    isBlocked = isFull && threads.allSatisfy(\.notes.isAsleep)
  }

  private static func threads(where isHolder: (ThreadNotes.Work) -> Bool)
    -> [(notes: ThreadNotes, work: ThreadNotes.Work)]
  {
    ThreadNotes.all.map { ($0, $0.work) }.filter { isHolder($0.work) }
  }

  /// Swift's pool for the tasks of one priority.
  static func ofSwift(at priority: TaskPriority) -> PoolLook {
    let holders = threads { $0.task?.priority == priority && $0.task?.operation != nil }
    return PoolLook(holders: holders, isFull: holders.count >= SleepProbe.swiftPoolWidth)
  }

  /// A way to look at MiniOps' own pool, or nil unless blocked work keeps `queue` from getting a
  /// thread. The look costs a system call for each thread, and is the same for every queue.
  static func ofMiniOps(refusing queue: OperationQueue) -> (() -> PoolLook)? {
    #if os(Linux)
      guard let pool = queue.currentExecutor as? SharedPool,
        let refusal = pool.lock.withLock({ pool.refusal(ofQueue: queue.serial) })
      else { return nil }
      return {
        let holders = threads(where: \.servesPool)
        // A thread that is between two jobs is not among the holders.
        let isFull = holders.count >= refusal.threadCount && refusal.isFinal
        var look = PoolLook(holders: holders, isFull: isFull)
        if look.isBlocked && pool.isAnyWaitAboutToBeServed { look.isBlocked = false }
        return look
      }
    #else
      return nil
    #endif
  }
}

#if os(Linux)
  extension SharedPool {
    /// Nil unless a request of `queue` waits beside a free core. The caller holds `lock`.
    ///
    /// It is final if no floor can grow and no work is being held back. Work of any quality may be
    /// what the holders are waiting for.
    fileprivate func refusal(ofQueue queue: Serial) -> (threadCount: Int, isFinal: Bool)? {
      let waiting = policy.possibleClients(ofQueue: queue).filter {
        policy.clients[$0]?.requests ?? 0 > 0 && policy.exceedsFloor(in: $0.tier)
          && policy.hasFreeCore(in: $0.tier)
      }
      guard !waiting.isEmpty else { return nil }
      let isFinal =
        policy.usedTiers.allSatisfy { !policy.floorCanGrow(in: $0) }
        && !policy.completions.isHoldingBack
      return (policy.busyThreads.count, isFinal)
    }
  }
#endif
