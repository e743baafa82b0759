@testable import MiniOpsCore

// Between turns a thread naps or sleeps as the policy says, until it is woken or exits.
extension MiniOpsPool {
  enum ThreadPhase {
    case running(TaskID)
    case waking
    case napping(until: VirtualTime)
    /// It exits then.
    case idle(until: VirtualTime)
  }

  private static let idleTime: VirtualTime = 2 * .second

  /// As in the pool, an event makes all of its grants before any thread can ask for the next.
  mutating func startTasks() {
    var awake: [Turn] = []
    while let grant = policy.nextGrant(at: now) {
      while threads.count <= grant.thread.number { threads.append(.waking) }
      threads[grant.thread.number] = .waking
      if case .neededWork(let wait, _) = grant.job { noteThread(for: wait) }
      if grant.source == .asleep {
        policy.waking.add(grant.thread, for: grant.tier, from: grant.home)
      }
      let turn = Turn(thread: grant.thread, job: grant.job)
      if grant.source == .awake { awake.append(turn) } else { waking.append(turn) }
    }
    for turn in awake {
      begin(turn)
      startTasks()
    }
  }

  mutating func endTurn(of thread: PoolThreadID, finishes: Int) {
    let result = TurnResult(finishes: finishes)
    begin(policy.endTurnAndRest(of: thread, with: result, at: now), on: thread)
  }

  var nextTimer: VirtualTime? {
    guard waking.isEmpty else { return now }
    guard let end = restEnds.firstKey else { return policy.review.due }
    return min(end, policy.review.due ?? .max)
  }

  mutating func fireTimer() {
    if let turn = waking.popFirst() {
      if policy.waking.remove(turn.thread) { policy.waking.releaseRequests(at: now) }
      return begin(turn)
    }
    while let number = restEnds.popFirst(upTo: now) {
      let thread = PoolThreadID(number: number)
      switch threads[number] {
      case .napping(until: ...now): begin(policy.endNap(of: thread, at: now), on: thread)
      case .idle(until: ...now): _ = policy.retire(thread, at: now)
      default: break
      }
    }
    if let due = policy.review.due, due <= now { review() }
  }

  private mutating func begin(_ rest: Rest, on thread: PoolThreadID) {
    let end: VirtualTime
    if case .nap(let length) = rest {
      end = now + length
      threads[thread.number] = .napping(until: end)
    } else {
      end = now + Self.idleTime
      threads[thread.number] = .idle(until: end)
    }
    restEnds.insert(thread.number, at: end)
  }
}
