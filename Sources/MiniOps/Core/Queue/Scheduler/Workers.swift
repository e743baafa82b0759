/// What a worker is doing, as its queue sees it.
enum WorkerRole {
  /// Sent for, and yet to ask for work.
  case requested
  /// In user code, where it may stay for ever.
  case busy
  /// Asking `isReady` overrides again, or pausing after that.
  case polling
  /// Idle for a moment, and due to ask again.
  case spinning, napping
}

/// A queue's call for one more worker. It is small, since an executor may keep it in a long line.
struct WorkerRequest: Sendable {
  let queue: OperationQueue
  /// When the work that it is for arrived, and when the last of the queue's waiting work did.
  let arrivals: (next: Arrival, newest: Arrival)
  let generation: UInt32
  let followsQuickCallbacks: Bool
  var qos: QoS
  /// What the queue counts the worker as until it first asks for work.
  var role: WorkerRole
}

/// How an operation comes to start before work that was ready sooner.
enum Overtaking {
  case byPriority, asDependent
}

/// What the scheduler keeps with each worker.
struct WorkerState {
  /// The quality of service that it was requested for.
  let qos: QoS
  /// Counts the queue's changes of executor. A worker of an earlier one only leaves.
  let generation: UInt32
  /// The qualities whose work it may take: its own, and any more that its executor allows.
  var qualities: QoSSet
  var role: WorkerRole
  /// The quality and the arrival of the work that it was sent for, or has last started.
  var qosOfWork: QoS
  var arrival: Arrival
  /// Set if that work was counted as overtaking older work.
  fileprivate(set) var overtaking: Overtaking?
  var rate = StartRate()

  init(_ request: borrowing WorkerRequest) {
    (qos, generation, role) = (request.qos, request.generation, request.role)
    (qualities, qosOfWork, arrival) = (QoSSet(qos), qos, request.arrivals.next)
  }
}

/// What a worker tells the scheduler when it asks for an assignment.
struct WorkerOptions {
  var maySpin = false
  /// Whether work is piling up, so that all queues' work must start in the order that it arrived.
  var servesOldestFirst = false
  /// A worker that overtakes older work is counted if at least this many others are busy.
  var countsOvertakersFrom = Int32.max
  /// How many may be so counted at one quality. It is as many threads as a queue gets without stalling,
  /// so work that keeps finishing keeps its order, unless other queues have many too. Long sleeps look
  /// like a stall, and do reach it.
  var mostOvertakers = Int16(clamping: ThreadAllowance.range)
  /// How many are so counted at its quality in all queues. They share the pool's threads.
  var overtakersInPool: Int16 = 0
  /// Set when it is time to check that the worker is of use beside the others.
  var timeSinceRateCheck: Nanoseconds?
}

/// A queue's workers, by role.
struct Workers {
  /// By the index of a quality. Only Dispatch has more than one requested at each.
  private var requestCounts = SIMD8<Int32>()
  private var overtakerCounts = SIMD8<Int16>()
  private(set) var busyCount: Int32 = 0
  private(set) var pollingCount: Int32 = 0
  private(set) var generation: UInt32 = 0
  // The qualities that these would take. One worker may spin, and one may nap.
  private(set) var requested = QoSSet()
  private(set) var spinning = QoSSet()
  private(set) var napping = QoSSet()

  /// The qualities that must wait for their completion blocks. The pool holds back their workers, so
  /// no other may start that work until one of those has come.
  var paused = QoSSet()
  /// The qualities that have had an overtaker refused since their work last ran out. So many leave no
  /// thread for the older work, so each that made way for another would stall the queue again.
  var withFewerOvertakers = QoSSet()

  /// Whether a worker has started something since one last ran out of work or time. A worker that has
  /// been busy for longer than that may well be blocked.
  var isAnyAtWork = false
  /// The qualities of what has started in this run of 64 starts, and in the run before.
  private var started = (lately: QoSSet(), before: QoSSet())

  /// Workers requested so far.
  private(set) var totalRequestCount = 0
  /// Operations and completion blocks handed out so far.
  private(set) var startCount = 0
  /// What that was when a worker was last requested.
  private(set) var startCountAtRequest = 0
  /// The count of starts at which the last quick callback stops counting.
  private var endOfQuickCallbacks = 0

  var recentlyStarted: QoSSet { started.lately.union(started.before) }
  /// Whether the next operations would start soonest on Dispatch. See ``Borrowing``.
  var followsQuickCallbacks: Bool { startCount < endOfQuickCallbacks }

  /// The qualities whose work would be noticed without requesting a worker.
  ///
  /// One that naps counts only beside one that is at work. Otherwise it would delay work for nothing.
  @inline(__always)
  var looking: QoSSet {
    requested.union(spinning).union(isAnyAtWork && busyCount > 0 ? napping : QoSSet())
  }

  var isEmpty: Bool {
    requestCounts == .zero && busyCount | pollingCount == 0 && spinning.union(napping).isEmpty
  }

  func requestCount(among qualities: QoSSet) -> Int {
    qualities.reduce(0) { $0 &+ Int(requestCounts[$1.index]) }
  }

  @inline(__always)
  mutating func request(_ qos: QoS, count: Int = 1) {
    requested.insert(qos)
    requestCounts[qos.index] &+= Int32(count)
    totalRequestCount &+= count
    startCountAtRequest = startCount
  }

  /// Counts a worker that is sent only to poll.
  mutating func requestPoll() { pollingCount += 1 }

  /// Stops counting a worker, until it is given a new role. Returns false if the queue has disowned it.
  @inline(__always)
  mutating func endRole(of worker: inout WorkerState) -> Bool {
    guard worker.generation == generation else { return false }
    switch worker.role {
    case .requested:
      requested.remove(worker.qos)
      paused.remove(worker.qos)
      requestCounts[worker.qos.index] &-= 1
    case .busy:
      busyCount &-= 1
      if worker.overtaking.take() != nil { overtakerCounts[worker.qos.index] -= 1 }
    case .polling:
      assert(pollingCount > 0)
      pollingCount &-= 1
    case .spinning: spinning = QoSSet()
    case .napping: napping = QoSSet()
    }
    return true
  }

  @inline(__always)
  mutating func give(_ worker: inout WorkerState, _ role: WorkerRole) {
    worker.role = role
    switch role {
    case .requested: assertionFailure("A worker is requested only once")
    case .busy: busyCount &+= 1
    case .polling: pollingCount &+= 1
    case .spinning: spinning = worker.qualities
    case .napping: napping = worker.qualities
    }
  }

  @inline(__always)
  mutating func noteStart(of qos: QoS, by worker: inout WorkerState) {
    give(&worker, .busy)
    (worker.qosOfWork, isAnyAtWork) = (qos, true)
    worker.rate.ownStarts &+= 1
    startCount &+= 1
    if startCount % 64 == 0 { started = (QoSSet(), started.lately) }
    started.lately.insert(qos)
  }

  /// After a run of starts with no callback, other work decides the queue's speed.
  mutating func noteCallback(isQuick: Bool) { endOfQuickCallbacks = isQuick ? startCount + 64 : 0 }

  /// Counts a worker that is about to be busy. If its quality has the most already, it lowers that bound and
  /// returns false. Those of other queues count half, so all together have at most twice the most, and one
  /// queue cannot use that up.
  mutating func admitOvertaker(
    _ worker: inout WorkerState, _ kind: Overtaking, _ options: WorkerOptions
  ) -> Bool {
    let own = overtakerCounts[worker.qos.index]
    let others = max(0, options.overtakersInPool - own)
    // A quarter leaves threads for the older work even if each overtaker makes some of that block too.
    let fewer = (options.mostOvertakers + 3) / 4
    let most = withFewerOvertakers.contains(worker.qos) ? fewer : options.mostOvertakers
    guard own + others / 2 < most else {
      withFewerOvertakers.insert(worker.qos)
      return false
    }
    overtakerCounts[worker.qos.index] += 1
    worker.overtaking = kind
    return true
  }

  /// For when the queue moves to other threads.
  mutating func disownAll() {
    let next = generation &+ 1
    self = Workers()
    generation = next
  }
}
