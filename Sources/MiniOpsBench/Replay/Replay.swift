/// A trace made ready to run, and all that can be said of it without a clock. Times are in seconds.
package struct Replay: Sendable {
  /// The queue whose limit keeps the most work waiting.
  package struct FullQueue: Sendable {
    package let name: String
    /// Nil if it is a serial Dispatch queue underneath that limits it.
    package let limit: Int?
    package let isMain: Bool
    /// How long its operations under that limit take, all together.
    package let workSeconds: Double
    /// The names of those that take most of that.
    package let operations: [String]
  }

  /// What computes most.
  package struct Computing: Sendable {
    package let seconds: Double
    package let queue: String
    package let operations: [String]
  }

  /// The longest chain of work that must be done in order.
  package struct Chain: Sendable {
    package let seconds: Double
    /// How much of it is threads outside the operations, between their adds.
    package let secondsOutside: Double
    /// How much of it is operations going on after `start()`, for which only timers stand in.
    package let secondsOnTimers: Double
    /// How much of it is operations being held back.
    package let secondsHeld: Double
    /// What the longest of those holds was for, if the trace says.
    package let heldBy: String?
    package let operations: [String]
    /// The queue of its last operation.
    package let queue: String
  }

  /// What the replay leaves out or has to guess, as counts of operations unless they say otherwise.
  package struct Caveats: Equatable, Sendable {
    package var dropped: Int = 0
    package var droppedDependencies: Int = 0
    package var droppedCalls: Int = 0
    package var unfinished: Int = 0
    package var finishedUnstarted: Int = 0
    package var asynchronous: Int = 0
    package var held: Int = 0
    package var inferredWaits: Int = 0
  }

  /// The longest run that is replayed, with no cost for scheduling.
  package static let longestSeconds: Double = 3_600

  package let plan: ReplayPlan
  package let formatVersion: Int
  package let recordedCores: Int?
  package let isOfDebugBuild: Bool
  package let cores: Int
  package let operationCount: Int
  package let queueCount: Int
  package let caveats: Caveats
  /// From the first add to the last finish.
  package let recordedSeconds: Double
  /// No scheduler can do better with these limits and cores.
  package let lowerBoundSeconds: Double
  /// With scheduling that costs nothing: as it is, and with no queue limited.
  package let idealSeconds: Double
  package let idealSecondsWithoutLimits: Double
  /// All the computing and sleeping, one after another.
  package let serialSeconds: Double
  /// Whether more bodies sleep at once than queues with the default limit have threads for at first.
  package let needsExtraThreads: Bool
  package let fullQueue: FullQueue?
  package let computing: Computing
  package let chain: Chain

  /// - Parameters:
  ///   - trace: What was recorded.
  ///   - limit: The limit for every queue but the main one, or nil for the recorded limits.
  ///   - cores: How many cores the replay will have.
  package init(_ trace: Trace, limit: Int?, cores: Int) throws(ReplayError) {
    let started = trace.operations.lazy.filter { $0.started != nil }
    let finishes = started.compactMap { operation in
      operation.finished.map { $0 + (operation.completion.map { $0.computed + $0.slept } ?? 0) }
    }
    guard let firstAdd = started.map(\.added).min(), let lastFinish = finishes.max() else {
      throw ReplayError(
        cause: "no operation in it ran to its end (\(trace.operations.count) recorded, "
          + "\(trace.header.droppedOperations) dropped)")
    }
    let planner = Planner(trace, lastFinish: lastFinish, limit: limit)
    let subject = Subject(trace: trace, planner: planner)
    (plan, self.cores, recordedSeconds) = (planner.plan, cores, Double(lastFinish - firstAdd) / 1e9)
    (formatVersion, recordedCores) = (trace.formatVersion, trace.header.cores)
    isOfDebugBuild = trace.header.debugBuild == 1
    (operationCount, queueCount) = (planner.firstHold, trace.queues.count)
    caveats = subject.caveats

    chain = try subject.longestChain()
    let unlimited = IdealRun(plan, cores: cores, obeysLimits: false).times
    let limited = try subject.limitedRun(cores: cores, newLimit: limit) ?? unlimited
    (idealSeconds, idealSecondsWithoutLimits) = (limited.total / 1e9, unlimited.total / 1e9)
    needsExtraThreads = limited.shortOfThreads > limited.total / 20
    guard idealSeconds <= Self.longestSeconds else {
      throw ReplayError(cause: "replaying it would take more than an hour; record a shorter run")
    }

    let total = plan.effort(of: ReplayPlan.Stretch(plan.steps.indices))
    serialSeconds = (total.computing + total.sleeping) / 1e9
    computing = subject.computing(total: total.computing)
    fullQueue = subject.fullQueue(givenLimits: limited.limits)
    lowerBoundSeconds = max(chain.seconds, computing.seconds / Double(cores), subject.slotBound)
  }
}

/// A plan beside its trace, which has the names.
private struct Subject {
  let trace: Trace
  let planner: Planner

  private var plan: ReplayPlan { planner.plan }
  private var jobs: Range<Int> { 0..<planner.firstHold }

  private func operation(of job: Int) -> Trace.Operation { trace.operations[planner.origins[job]] }

  var caveats: Replay.Caveats {
    Replay.Caveats(
      dropped: trace.header.droppedOperations,
      droppedDependencies: trace.header.droppedDependencies,
      droppedCalls: trace.header.droppedCalls ?? 0,
      unfinished: trace.operations.count { $0.finished == nil },
      finishedUnstarted: trace.operations.count { $0.finished != nil && $0.started == nil },
      asynchronous: jobs.count { plan.jobs[$0].tail != nil },
      held: plan.jobs.count - jobs.count, inferredWaits: planner.inferredWaitCount)
  }

  func longestChain() throws(ReplayError) -> Replay.Chain {
    let run = IdealRun(plan, cores: .max, obeysLimits: false)
    if let job = run.stuckJob {
      throw ReplayError(
        cause: "its waits, barriers and dependencies form a cycle, "
          + "so \(operation(of: job).name.quoted) would never finish")
    }
    let path = run.criticalPath
    let holds = path.filter { !jobs.contains($0) }
    let tails = path.filter(jobs.contains).compactMap { plan.jobs[$0].tail }
    return Replay.Chain(
      seconds: run.times.total / 1e9, secondsOutside: run.lastTrail.timeOutside / 1e9,
      secondsOnTimers: tails.map { plan.effort(of: $0).sleeping }.reduce(0, +) / 1e9,
      secondsHeld: holds.map(plan.duration(ofJob:)).reduce(0, +) / 1e9,
      heldBy: holds.map(operation(of:)).max { $0.held < $1.held }?.heldBy,
      operations: path.filter(jobs.contains).map { operation(of: $0).name },
      queue: trace.queues[operation(of: path.last ?? 0).queue].name)
  }

  /// Nil if the recorded limits deadlock in the model's order, which they did not in the real one.
  func limitedRun(cores: Int, newLimit: Int?) throws(ReplayError) -> IdealRun.Times? {
    let run = IdealRun(plan, cores: cores, obeysLimits: true)
    guard let job = run.stuckJob else { return run.times }
    guard let newLimit else { return nil }
    throw ReplayError(
      cause: "at limit \(newLimit) it deadlocks: bodies that wait for other operations hold every "
        + "slot, so \(operation(of: job).name.quoted) never finishes")
  }

  func computing(total: Double) -> Replay.Computing {
    func time(_ job: Int) -> Double { plan.effort(of: plan.jobs[job].body).computing }
    let queue = largest(1, of: jobs, by: time) { operation(of: $0).queue }.first ?? 0
    return Replay.Computing(
      seconds: total / 1e9, queue: trace.queues[queue].name,
      operations: largest(2, of: jobs, by: time) { operation(of: $0).name })
  }

  /// The most seconds that any queue's work needs at its limit.
  var slotBound: Double {
    // A limit that changes counts at its highest, which keeps the bound a bound.
    var limits = plan.queues.map { $0.settings.limit < 0 ? Int.max : $0.settings.limit }
    for case .change(let queue, let settings, _) in plan.steps {
      limits[queue] = max(limits[queue], settings.limit < 0 ? .max : settings.limit)
    }
    var work = [Double](repeating: 0, count: limits.count)
    for job in jobs { work[plan.jobs[job].queue] += plan.duration(ofJob: job) / 1e9 }
    func width(_ queue: Int) -> Int { plan.queues[queue].isSerialized ? 1 : max(1, limits[queue]) }
    return work.indices.map { work[$0] / Double(width($0)) }.max() ?? 0
  }

  /// `limits` has the one that each job started under.
  func fullQueue(givenLimits limits: [Int?]) -> Replay.FullQueue? {
    let limited = jobs.filter { limits[$0] != nil }
    func share(_ job: Int) -> Double { plan.duration(ofJob: job) / Double(limits[job] ?? 1) }
    guard let queue = largest(1, of: limited, by: share, key: { plan.jobs[$0].queue }).first else {
      return nil
    }
    let own = limited.filter { plan.jobs[$0].queue == queue }
    let limit = largest(1, of: own, by: share) { limits[$0] ?? 1 }.first
    let members = own.filter { limits[$0] == limit }
    return Replay.FullQueue(
      name: trace.queues[queue].name, limit: plan.queues[queue].isSerialized ? nil : limit,
      isMain: trace.queues[queue].isMain,
      workSeconds: members.map(plan.duration(ofJob:)).reduce(0, +) / 1e9,
      operations: largest(2, of: members, by: plan.duration(ofJob:)) { operation(of: $0).name })
  }

  /// The keys whose jobs have the most weight.
  private func largest<Key: Hashable & Comparable>(
    _ count: Int, of jobs: some Sequence<Int>, by weight: (Int) -> Double, key: (Int) -> Key
  ) -> [Key] {
    var totals: [Key: Double] = [:]
    for job in jobs { totals[key(job), default: 0] += weight(job) }
    return (0..<count).compactMap { _ in
      let heaviest = totals.max { ($0.value, $1.key) < ($1.value, $0.key) }?.key
      if let heaviest { totals[heaviest] = nil }
      return heaviest
    }
  }
}
