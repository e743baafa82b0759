#if os(Linux)
  import Dispatch
  import Synchronization

  /// One thread of the pool: it sleeps until it is handed a worker, runs it, and sleeps again.
  ///
  /// Sendable because the pool's lock guards `job` and `probe`, only the monitor uses `detector`,
  /// and the rest is constant or atomic.
  final class PoolThread: @unchecked Sendable {
    let id: PoolThreadID
    let qos: QoS

    /// What to run on waking. Nil means exit.
    var job: Worker?
    let wakeUp = DispatchSemaphore(value: 0)

    /// Set after a signal, for a thread that spins. It is only a hint.
    let wasSignalled = Atomic<Bool>(false)

    /// Nil until a thread of the system's has taken on this role.
    var probe: ThreadProbe?
    var detector: BlockingDetector?

    private let isClaimed = Atomic<Bool>(false)

    init(id: PoolThreadID, qos: QoS) {
      self.id = id
      self.qos = qos
    }

    func wake() {
      wakeUp.signal()
      wasSignalled.store(true, ordering: .relaxed)
    }

    var isAwaitingSystemThread: Bool { !isClaimed.load(ordering: .relaxed) }

    /// Two threads may be started for this role. Only the first caller is told true.
    func claim() -> Bool {
      !isClaimed.exchange(true, ordering: .acquiringAndReleasing)
    }
  }
#endif
