import ProgramModel

@testable import MiniOpsCore

// Between turns a thread naps or sleeps as the policy says, until it is woken or exits.
extension MiniOpsPool {
  enum ThreadPhase {
    case running(TaskID)
    case waking(Turn)
    case napping
    /// It exits at the end.
    case idle
  }

  private static let idleTime: VirtualTime = 2 * .second

  /// As in the pool, an event makes all of its grants before any thread can ask for the next.
  mutating func startTasks() {
    while let grant = policy.nextGrant(at: now) {
      while threads.count <= grant.thread.number { threads.append((.idle, .max)) }
      if case .neededWork(let wait, _) = grant.job { noteThread(for: wait) }
      if grant.source == .asleep {
        policy.waking.add(grant.thread, for: grant.tier, from: grant.home)
      }
      let turn = Turn(thread: grant.thread, job: grant.job)
      enter(.waking(turn), on: grant.thread, for: delay(from: grant.source))
    }
  }

  /// It varies up to fourfold, so that threads begin in any order.
  private mutating func delay(from source: PoolPolicy<Job>.ThreadSource) -> VirtualTime {
    let least =
      switch source {
      case .awake: 500
      case .asleep: 15_000
      case .new: 50_000
      }
    return VirtualTime(least + random.below(3 * least))
  }

  mutating func endTurn(of thread: PoolThreadID, finishes: Int, hasAskedForMore: Bool = false) {
    let result = TurnResult(finishes: finishes, hasAskedForMore: hasAskedForMore)
    begin(policy.endTurnAndRest(of: thread, with: result, at: now), on: thread)
  }

  var nextTimer: VirtualTime? {
    guard let end = phaseEnds.firstKey else { return policy.review.due }
    return min(end, policy.review.due ?? .max)
  }

  mutating func fireTimer() {
    if let number = phaseEnds.popFirst(upTo: now) {
      if threads[number].end <= now { endPhase(of: PoolThreadID(number: number)) }
    } else {
      review()
    }
  }

  private mutating func endPhase(of thread: PoolThreadID) {
    threads[thread.number].end = .max
    switch threads[thread.number].phase {
    case .waking(let turn):
      if policy.waking.remove(thread) {
        policy.waking.releaseRequests(at: now)
        startTasks()
      }
      begin(turn)
    case .napping: begin(policy.endNap(of: thread, at: now), on: thread)
    case .idle: _ = policy.retire(thread, at: now)
    case .running: break
    }
  }

  private mutating func begin(_ rest: Rest, on thread: PoolThreadID) {
    if case .nap(let length) = rest {
      enter(.napping, on: thread, for: length)
    } else {
      enter(.idle, on: thread, for: Self.idleTime)
    }
  }

  private mutating func enter(_ phase: ThreadPhase, on thread: PoolThreadID, for time: VirtualTime)
  {
    threads[thread.number] = (phase, now + time)
    phaseEnds.insert(thread.number, at: now + time)
  }
}
