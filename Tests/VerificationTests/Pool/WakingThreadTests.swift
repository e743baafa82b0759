import TestSupport
import Testing

@testable import MiniOpsCore

/// Which requests wait for the threads that other tiers are waking, in made-up time.
@Suite(.blocking, .singleThreaded) struct WakingThreadTests {
  private struct Pool: ~Copyable {
    var policy: PoolPolicy<Int>
    private var now: Nanoseconds = 0
    private var lastQueue: UInt64 = 0

    /// Every home has two threads asleep.
    init(cores: Int = 2) {
      policy = PoolPolicy(limits: PoolLimits(cores: cores))
      let qualities = (0..<2 * QoS.count).map { QoS(index: $0 / 2) }
      for thread in qualities.flatMap({ request($0) }) {
        policy.endTurn(of: thread, with: TurnResult(finishes: 1), at: now)
      }
    }

    /// Asks for a thread for a new queue, and returns those that are granted.
    mutating func request(_ queueQoS: QoS, own qos: QoS? = nil) -> [PoolThreadID] {
      (lastQueue, now) = (lastQueue + 1, now + 1)
      let client = PoolClient.ID(queue: lastQueue, qos: qos ?? queueQoS, queueQoS: queueQoS)
      policy.submit(0, for: client, limit: 0, arrival: 0, at: now)
      return grants()
    }

    /// Returns the threads that this one wakes as it begins its job.
    mutating func begin(_ thread: PoolThreadID) -> [PoolThreadID] {
      guard policy.waking.remove(thread) else { return [] }
      policy.waking.releaseRequests(at: now)
      return grants()
    }

    /// Returns the threads that get a job as this one ends its turn.
    mutating func end(_ thread: PoolThreadID) -> [PoolThreadID] {
      now += .milliseconds(1)
      _ = policy.endTurnAndRest(of: thread, with: TurnResult(finishes: 1), at: now)
      return grants()
    }

    /// Returns how long after a review the next is due.
    mutating func review() -> Nanoseconds? {
      now += .milliseconds(1)
      policy.review([], usage: Resources(), cost: 0, at: now)
      _ = grants()
      return policy.review.due.map { $0 - now }
    }

    private mutating func grants() -> [PoolThreadID] {
      guard let grant = policy.nextGrant(at: now) else { return [] }
      if grant.source == .asleep {
        policy.waking.add(grant.thread, for: grant.tier, from: grant.home)
      }
      return [grant.thread] + grants()
    }
  }

  @Test func oneTierWakesAThreadForEachCore() {
    var pool = Pool()
    #expect([pool.request(.default).count, pool.request(.default).count] == [1, 1])
  }

  @Test func otherTiersWaitUntilThatThreadBeginsAndThenEachHomeWakesOne() {
    var pool = Pool()
    let first = pool.request(.default)
    let others = pool.request(.userInitiated) + pool.request(.utility)
    let third = pool.request(.utility, own: .userInteractive)
    #expect(first.count == 1 && others.isEmpty && third.isEmpty)
    let woken = pool.begin(first[0])
    #expect(woken.count == 2)
    #expect(woken.flatMap { pool.begin($0) }.count == 1)
  }

  @Test func aRequestThatWaitsForASlowThreadDoesNotKeepReviewsComing() throws {
    var pool = Pool()
    let (first, second) = (pool.request(.background), pool.request(.background, own: .utility))
    #expect(first.count == 1 && second.isEmpty)
    let intervals = (0..<20).map { _ in pool.review() }
    #expect(try #require(intervals[19]) >= .milliseconds(1))
    #expect(pool.begin(first[0]).count == 1)
  }

  @Test func aThreadThatEndsItsTurnServesARequestThatWaits() {
    var pool = Pool()
    let first = pool.request(.default)
    _ = (pool.begin(first[0]), pool.request(.userInitiated))
    #expect(pool.request(.default, own: .utility) == [])
    #expect(pool.end(first[0]) == first)
  }

  @Test func noOtherHomeWaitsForABackgroundThread() {
    var pool = Pool()
    #expect([pool.request(.background).count, pool.request(.utility).count] == [1, 1])
  }

  @Test func halfOfTheCoresMayBeWakingForOthers() {
    var pool = Pool(cores: 6)
    let qualities = [QoS.utility, .default, .userInitiated, .userInteractive]
    #expect(qualities.map { pool.request($0).count } == [1, 1, 1, 0])
  }

  @Test func aWaitGetsNoThreadForWorkThatOnlyWaitsForAWakeUp() {
    var pool = Pool()
    _ = (pool.request(.default), pool.request(.utility))
    #expect(pool.policy.clientsLeftWaiting(at: 100) == [])
  }

  @Test func aWaitGetsAThreadForWorkThatWouldNotBeServedAfterTheWakeUp() {
    var pool = Pool()
    pool.policy.limits.mostExtras = 0
    for thread in pool.request(.utility) + pool.request(.utility) {
      _ = pool.begin(thread)
      pool.policy.setActivity(of: thread, to: .blocked, at: 100)
    }
    _ = (pool.request(.default), pool.request(.utility))
    #expect(pool.policy.clientsLeftWaiting(at: 100).map(\.qos) == [.utility])
  }

  @Test func everyThreadThatBeginsSeesToTheRequestsUntilOneHas() {
    var pool = Pool()
    let threads = pool.request(.background) + pool.request(.default) + pool.request(.utility)
    #expect(threads.map { pool.policy.waking.remove($0) } == [true, true])
  }
}
