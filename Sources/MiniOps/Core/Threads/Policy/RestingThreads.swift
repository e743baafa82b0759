/// What a pool thread does between two turns.
enum Rest: Equatable {
  /// It waits to be woken.
  case sleep
  /// It stays awake for a moment first, so that a job which comes soon needs no wake-up.
  case spin
  /// It looks for a job by itself after this long, and is not woken while another is at work.
  case nap(Nanoseconds)
}

/// The idle threads of one ``Home``. They do for the pool what spinning and napping do for one queue.
///
/// A program that hands short work to many queues makes a request for almost every operation, and
/// waking a thread for each would cost more than all the rest. So one of them
/// may spin, and while turns end in quick succession one naps in place of being woken.
struct RestingThreads {
  /// The last is the first to be used again. It is the most recently used, or one that is awake.
  private(set) var idle: [PoolThreadID] = []
  /// The turns that have ended with work done. A spare worker's empty one would make slow work look quick.
  fileprivate(set) var turnCount = 0
  /// The home's threads that are computing, in work of whichever quality.
  var computingCount = 0
  /// The idle thread that is last in line, while it has yet to fall asleep.
  private var awake: (thread: PoolThreadID, until: Nanoseconds)?
  fileprivate var napper: (thread: PoolThreadID, length: Nanoseconds, pace: TurnPace)?

  mutating func add(_ thread: PoolThreadID) { idle.append(thread) }

  mutating func take(oldest: Bool = false) -> PoolThreadID {
    let thread = oldest ? idle.removeFirst() : idle.removeLast()
    forget(thread)
    return thread
  }

  /// Returns false if it is not among them.
  mutating func remove(_ thread: PoolThreadID) -> Bool {
    guard let position = idle.firstIndex(of: thread) else { return false }
    forget(idle.remove(at: position))
    return true
  }

  private mutating func forget(_ thread: PoolThreadID) {
    if awake?.thread == thread { awake = nil }
    if napper?.thread == thread { napper = nil }
  }

  func isAnyAwake(at now: Nanoseconds) -> Bool { now <= awake?.until ?? .min }
}

/// The point from which a thread measures how quickly the others end their turns.
private struct TurnPace {
  /// Turns that end this close together are nearly all overhead, and gain nothing from a second thread.
  static var crowded: Nanoseconds { .microseconds(5) }

  let time: Nanoseconds
  let turnCount: Int
}

extension PoolPolicy {
  /// Whether requests should wait for a thread that is at work, or else for the end of a nap.
  @inline(__always)
  func leavesRequestsToNapper(in tier: Int, at now: Nanoseconds) -> Bool {
    let usual = PoolClient.ID.qualities(ofTier: tier).queueQoS.home
    let home = (tiers[tier].requests.isEmpty ? usual : tiers[tier].requests.first.home).index
    return homes[home].napper != nil && homes[home].computingCount > 0
      && !homes[home].isAnyAwake(at: now)
  }

  /// Does what ``endTurn(of:with:at:)`` does, and says how the thread is to wait for its next job.
  mutating func endTurnAndRest(of id: PoolThreadID, with result: TurnResult, at now: Nanoseconds)
    -> Rest
  {
    let thread = endTurn(of: id, with: result, at: now)
    guard let thread else { return .sleep }
    let pace = TurnPace(time: thread.began, turnCount: thread.turnCount)
    let isSpare = areOthersKeepingUp(in: thread.home.index, since: pace, at: now)
    return homes[thread.home.index].rest(id, after: result, isSpare: isSpare, at: now)
  }

  /// A nap has ended with no job.
  mutating func endNap(of id: PoolThreadID, at now: Nanoseconds) -> Rest {
    guard let index = homes.firstIndex(where: { $0.napper?.thread == id }) else {
      return .sleep
    }
    guard let (_, length, pace) = homes[index].napper.take(),
      areOthersKeepingUp(in: index, since: pace, at: now),
      // The others may be busy with a higher quality's requests, and never come to this one.
      oldestRequest(forHome: index) ?? now > pace.time
    else { return .sleep }
    return homes[index].nap(id, for: Pause.napLength(after: length), at: now)
  }

  /// When it was made, of the requests that are first in their lines.
  @inline(__always)
  private func oldestRequest(forHome home: Int) -> Nanoseconds? {
    var oldest: Nanoseconds?
    for tier in usedTiers where !tiers[tier].requests.isEmpty {
      let first = tiers[tier].requests.first
      if first.home.index == home { oldest = min(oldest ?? .max, first.time) }
    }
    return oldest
  }

  @inline(__always)
  private func areOthersKeepingUp(in home: Int, since pace: TurnPace, at now: Nanoseconds) -> Bool {
    let turns = homes[home].turnCount - pace.turnCount
    return now - pace.time < Nanoseconds(turns) * TurnPace.crowded
  }
}

extension RestingThreads {
  /// `thread` is last among the idle, and so the first to be used again.
  fileprivate mutating func rest(
    _ thread: PoolThreadID, after result: TurnResult, isSpare: Bool, at now: Nanoseconds
  ) -> Rest {
    let isAnotherAwake = isAnyAwake(at: now) && idle.count > 1
    if result.finishes > 0 { turnCount &+= 1 }
    if isSpare && napper == nil && (computingCount > 0 || isAnotherAwake) {
      idle.insert(idle.removeLast(), at: 0)
      return nap(thread, for: Pause.shortestNap, at: now)
    }
    if isAnotherAwake {
      idle.swapAt(idle.count - 1, idle.count - 2)
      return .sleep
    }
    // Beside a thread that is at work, a spinner could take the core of the one that adds.
    let spins = computingCount == 0 && !result.hasSpunInVain
    // Even one that will sleep is awake for this event, and may take a request despite a napper.
    awake = (thread, spins ? now + Pause.spinLimit : now)
    return spins ? .spin : .sleep
  }

  fileprivate mutating func nap(
    _ thread: PoolThreadID, for length: Nanoseconds, at now: Nanoseconds
  )
    -> Rest
  {
    napper = (thread, length, TurnPace(time: now, turnCount: turnCount))
    return .nap(length)
  }
}
