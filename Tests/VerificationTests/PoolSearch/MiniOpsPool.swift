import ProgramModel

@testable import MiniOpsCore

/// Drives the real policy as the real pool and its workers do.
struct MiniOpsPool: SimulatedPool, ~Copyable {
  enum Job {
    case nextOperation(queue: Int)
    case completion(TaskID)
    /// What a known wait needs of one queue. A wait goes by the first task that it awaits.
    case neededWork(wait: TaskID, queue: Int)
  }

  /// A thread that is running a task.
  struct Turn {
    let thread: PoolThreadID
    let job: Job
    var finishes: Int = 0
    /// The task's wakes at the last review, once one has found it blocked.
    var countedWakes: Int?
  }

  struct Queue {
    let client: PoolClient.ID
    let limit: Int
    /// It may still list operations that a wait's thread has taken out of turn.
    var startable = Line<(task: TaskID, arrival: Arrival)>()
    /// The last number that it took.
    var arrival: Arrival = -1
    var newestArrival: Arrival = 0
    var hasRequest: Bool = false
  }

  /// The floor may have to grow past every extra thread before it adds one.
  static let patience: VirtualTime = 300 * .second
  private static let mostSurprises: Int = 8

  var process: VirtualProcess
  var policy: PoolPolicy<Job>
  var queues: [Queue]
  var turns: [TaskID: Turn] = [:]
  /// From the oldest.
  var waits: [KnownWait] = []
  /// For each routine, the starts that the budget could not foresee. A review ends those.
  private var surprises: [Int: Int] = [:]
  /// The completion blocks that workers are running, for each quality of service.
  private var runningCompletions = [Int](repeating: 0, count: QoS.count)
  /// Indexed by each thread's number.
  var threads: [(phase: ThreadPhase, end: VirtualTime)] = []
  /// The threads' numbers, by when their phases end. Some have left those phases early.
  var phaseEnds = TaskHeap<VirtualTime>()
  var random = SeededRandom(seed: 1)

  init(_ program: CompiledProgram, adjusting adjust: (inout PoolLimits) -> Void = { _ in }) {
    var resources = Resources.unlimited
    resources.descriptors = program.machine.descriptorLimit
    var limits = PoolLimits(
      cores: program.machine.cores, quota: program.machine.quota ?? .max, resources: resources)
    adjust(&limits)
    policy = PoolPolicy(limits: limits)
    process = VirtualProcess(program)
    queues = program.queues.enumerated().map { index, queue in
      let qos = QoS(index: queue.qualityOfOperations.rawValue)
      let queueQoS = QoS(index: queue.quality.rawValue)
      return Queue(
        client: .init(queue: UInt64(index + 1), qos: qos, queueQoS: queueQoS),
        limit: queue.limit ?? 0)
    }
  }

  var now: VirtualTime { process.now }

  mutating func handle(_ event: VirtualProcess.Event) {
    switch event {
    case .becameStartable(let task):
      let queue = process.tasks[task].queue
      let latest = policy.latestArrival
      if queues[queue].arrival != latest && policy.takeArrival(at: now) > latest {
        queues[queue].arrival = policy.latestArrival
      }
      queues[queue].startable.append((task, policy.latestArrival))
      queues[queue].newestArrival = policy.latestArrival
      requestThread(for: queue)
    case .bodyEnded(let task): followBody(of: task)
    case .completionEnded(let task):
      var turn = turns.removeValue(forKey: task)!
      if case .nextOperation = turn.job { runningCompletions[client(of: task).qos.index] -= 1 }
      turn.finishes += 1
      if case .completion = turn.job,
        case .completion(let next) = policy.nextCompletion(for: turn.thread, at: now)
      {
        return start(next, in: turn, isBudgeted: true)
      }
      endTurn(of: turn.thread, finishes: turn.finishes)
    case .beganWait(let task, let awaited): beginWait(of: task, for: awaited)
    case .endedWait(let task): endWait(of: task)
    }
  }

  // MARK: Queues

  private func client(of task: TaskID) -> PoolClient.ID { queues[process.tasks[task].queue].client }

  mutating func nextOperation(of queue: Int) -> (task: TaskID, arrival: Arrival)? {
    while let next = queues[queue].startable.first, process.tasks[next.task].phase != .startable {
      queues[queue].startable.popFirst()
    }
    return queues[queue].startable.first
  }

  private mutating func requestThread(for queue: Int) {
    guard !queues[queue].hasRequest, let next = nextOperation(of: queue) else { return }
    queues[queue].hasRequest = true
    policy.submit(
      .nextOperation(queue: queue), for: queues[queue].client,
      limit: queues[queue].limit, arrival: next.arrival, newestArrival: queues[queue].newestArrival,
      at: now)
  }

  // MARK: Turns

  mutating func begin(_ turn: Turn) {
    switch turn.job {
    case .nextOperation(let queue): startNextOperation(of: queue, in: turn)
    case .completion(let task): start(task, in: turn, isBudgeted: true)
    case .neededWork(let wait, let queue): serve(wait, from: queue, in: turn)
    }
  }

  mutating func start(_ task: TaskID, in turn: Turn, isBudgeted: Bool) {
    turns[task] = turn
    turns[task]?.countedWakes = nil
    threads[turn.thread.number] = (.running(task), .max)
    let isExempt =
      !isBudgeted || isOwedBeyondFloor(turn.thread) || isSurprise(task, on: turn.thread)
    process.start(task, isBudgeted: !isExempt)
  }

  /// Whether it is one of the first few on extra threads, of work that no review has seen yet.
  private mutating func isSurprise(_ task: TaskID, on thread: PoolThreadID) -> Bool {
    guard policy.busyThreads[thread]!.isOnTrial, let routine = process.tasks[task].routine,
      surprises[routine.start, default: 0] < Self.mostSurprises
    else { return false }
    surprises[routine.start, default: 0] += 1
    return true
  }

  /// Whether later work has filled the floor, and this thread is for work that it overtook.
  private func isOwedBeyondFloor(_ id: PoolThreadID) -> Bool {
    let thread = policy.busyThreads[id]!
    let (tier, size) = (thread.client.tier, policy.floorSize(in: thread.client.tier))
    return policy.tiers[tier].threads.busy > size
      && policy.threadsByAge(in: tier).count { $0.arrival <= thread.arrival } <= size
  }

  private mutating func startNextOperation(of queue: Int, in turn: Turn) {
    queues[queue].hasRequest = false
    guard let next = nextOperation(of: queue) else { return endTurn(of: turn.thread, finishes: 0) }
    start(next.task, in: turn, isBudgeted: queues[queue].limit <= policy.limits.cores)
    requestThread(for: queue)
  }

  private mutating func followBody(of task: TaskID) {
    var turn = turns.removeValue(forKey: task)!
    turn.finishes += 1
    let (hasCompletion, source) = (process.tasks[task].completion != nil, client(of: task))
    if case .neededWork(let wait, let queue) = turn.job {
      if hasCompletion { handOverCompletion(of: task) }
      return continueServing(wait, from: queue, in: turn)
    }
    if hasCompletion {
      let others = runningCompletions[source.qos.index]
      guard policy.wantsCompletion(from: source, beside: others, at: now) else {
        runningCompletions[source.qos.index] += 1
        return start(task, in: turn, isBudgeted: false)
      }
      handOverCompletion(of: task)
    }
    let hasAskedForMore = queues[process.tasks[task].queue].hasRequest
    endTurn(of: turn.thread, finishes: 1, hasAskedForMore: hasAskedForMore)
  }

  private mutating func handOverCompletion(of task: TaskID) {
    let queue = queues[process.tasks[task].queue]
    policy.adoptCompletion(
      .completion(task), from: queue.client, limit: queue.limit, at: now)
  }

  // MARK: Reviews

  mutating func review() {
    // They come in the order of a hash table, which would differ from run to run.
    let observations = policy.threadsToObserve(at: now).sorted { $0.id < $1.id }
      .compactMap { observe($0) }
    let usage = Resources(
      memory: process.holdings.megabytes * 1_000_000, descriptors: process.holdings.descriptors)
    let cost = Nanoseconds.microseconds(80 + observations.count)
    process.outcome.reviewTime += cost
    policy.review(
      observations, usage: policy.needsUsage(at: now) ? usage : nil, cost: cost, at: now)
    if !waits.isEmpty && !policy.clientsLeftWaiting(at: now).isEmpty { letWaitersLookAgain() }
  }

  /// Nil for a thread that has yet to begin.
  private mutating func observe(_ inquiry: Inquiry) -> Observation? {
    guard case .running(let id) = threads[inquiry.id.number].phase else { return nil }
    let task = process.tasks[id]
    if let routine = task.routine { surprises[routine.start] = Self.mostSurprises }
    let activity: BusyThread.Activity =
      switch task.activity {
      case .runnable: .computing
      case .blocked: .blocked
      case .awaitingChild: .awaitingChild
      }
    let counted = turns[id]?.countedWakes
    let goesOnCounting = inquiry.countsWakes && (counted != nil || activity != .computing)
    turns[id]?.countedWakes = goesOnCounting ? task.wakeCount : nil
    return Observation(
      thread: inquiry.id, activity: activity, isInCompletionBlock: task.phase == .inCompletion,
      wakes: counted.map { task.wakeCount - $0 } ?? 0,
      qos: client(of: id).qos)
  }
}
