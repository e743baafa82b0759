#if os(Linux)
  import Synchronization

  /// One thread of the pool: it sleeps until it is handed a job, runs it, and sleeps again.
  ///
  /// Sendable because the pool's lock guards every variable but `observer`, which only the monitor uses.
  final class PoolThread<Job: PoolJob>: @unchecked Sendable {
    let id: PoolThreadID
    let qos: QoS

    /// What to run on waking. Nil means exit.
    var job: Job?
    var timeSlice = TimeSlice(length: 0)
    var jobCount = 0
    let wakeUp = MonotonicSemaphore()

    /// Set after a signal, for a thread that spins. It is only a hint.
    let wasSignalled = Atomic<Bool>(false)

    /// Nil until the thread has started.
    var probe: ThreadProbe?
    var observer = ThreadObserver()

    init(id: PoolThreadID, qos: QoS) {
      self.id = id
      self.qos = qos
    }

    func wake() {
      wakeUp.signal()
      wasSignalled.store(true, ordering: .relaxed)
    }
  }
#endif
