import TestSupport
import Testing

@testable import MiniOpsCore

/// How pool threads wait between turns, in made-up time.
@Suite(.blocking, .singleThreaded) struct RestingThreadTests {
  private struct Pool: ~Copyable {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 2))
    var now: Nanoseconds = 0
    private var lastQueue: UInt64 = 0

    /// Asks for a thread for a new queue, and returns the one that is granted.
    mutating func request() -> PoolThreadID? {
      lastQueue += 1
      let client = PoolClient.ID(queue: lastQueue, qos: .default)
      policy.submit(0, for: client, limit: 0, arrival: policy.latestArrival, at: now)
      return grant()
    }

    mutating func grant() -> PoolThreadID? { policy.nextGrant(at: now)?.thread }

    mutating func end(_ thread: PoolThreadID, after microseconds: Int, finishes: Int = 1) -> Rest {
      now += .microseconds(microseconds)
      return policy.endTurnAndRest(of: thread, with: TurnResult(finishes: finishes), at: now)
    }

    /// Thread 2 is woken for nothing while thread 1 ends a turn and begins another.
    static func withNapper() -> Pool {
      var pool = Pool()
      #expect([pool.request(), pool.request()] == [1, 2])
      #expect(pool.end(1, after: 2) == .sleep)
      #expect(pool.request() == 1)
      #expect(pool.end(2, after: 2, finishes: 0) == .nap(.microseconds(100)))
      return pool
    }
  }

  @Test func onlyOneThreadSpinsAndItGetsTheNextJob() {
    var pool = Pool()
    #expect([pool.request(), pool.request()] == [1, 2])
    #expect(pool.end(1, after: 1_000) == .sleep)
    #expect(pool.end(2, after: 1_000) == .spin)
    #expect(pool.request() == 2)
  }

  @Test func aThreadThatHasSpunInItsQueueDoesNotSpinAgain() {
    var pool = Pool()
    #expect(pool.request() == 1)
    let result = TurnResult(finishes: 1, hasSpunInVain: true)
    #expect(pool.policy.endTurnAndRest(of: 1, with: result, at: 1_000) == .sleep)
  }

  @Test func aRequestWaitsForTheThreadAtWorkWhileAnotherNaps() {
    var pool = Pool.withNapper()
    #expect(pool.request() == nil)
    _ = pool.end(1, after: 5)
    #expect(pool.grant() == 1)
  }

  @Test func aRequestWaitsOneNapAtMostForAThreadThatIsStuck() {
    var pool = Pool.withNapper()
    #expect(pool.request() == nil)
    pool.now += .microseconds(100)
    #expect(pool.policy.endNap(of: 2, at: pool.now) == .sleep)
    #expect(pool.grant() == 2)
  }

  @Test func aNapperJoinsInWhenRequestsPileUpBehindRealWork() {
    var pool = Pool.withNapper()
    for _ in 0..<8 { #expect(pool.request() == nil) }
    for _ in 0..<10 {
      _ = pool.end(1, after: 10)
      #expect(pool.request() == 1)
    }
    #expect(pool.policy.endNap(of: 2, at: pool.now) == .sleep)
    #expect(pool.grant() == 2)
  }

  /// A nap would last for the whole of the next batch.
  @Test func noThreadNapsAtTheEndOfABatchOfRealWork() {
    var pool = Pool()
    #expect([pool.request(), pool.request()] == [1, 2])
    #expect(pool.end(1, after: 10) == .sleep)
    #expect(pool.request() == 1)
    #expect(pool.end(2, after: 1) == .sleep)
  }

  @Test func emptyTurnsDoNotMakeRealWorkLookBrisk() {
    var pool = Pool.withNapper()
    for _ in 0..<8 { #expect(pool.request() == nil) }
    for turn in 0..<30 {
      _ = turn % 3 == 0 ? pool.end(1, after: 10) : pool.end(1, after: 1, finishes: 0)
      #expect(pool.request() == 1)
    }
    pool.now += .microseconds(1)
    #expect(pool.policy.endNap(of: 2, at: pool.now) == .sleep)
    #expect(pool.grant() == 2)
  }

  @Test func aNapperTakesARequestThatTheOthersKeepPassingOver() {
    var pool = Pool.withNapper()
    let client = PoolClient.ID(queue: 100, qos: .utility)
    pool.policy.submit(0, for: client, home: QoS.default.home, limit: 0, arrival: 0, at: pool.now)
    for _ in 0..<50 {
      #expect(pool.request() == nil)
      _ = pool.end(1, after: 2)
      #expect(pool.grant() == 1 && pool.grant() == nil)
    }
    #expect(pool.policy.endNap(of: 2, at: pool.now) == .sleep)
    #expect(pool.grant() == 2)
  }

  @Test func aNapperIsWokenAtOnceIfTheOtherThreadWaits() {
    var pool = Pool.withNapper()
    #expect(pool.request() == nil)
    pool.policy.setActivity(of: 1, to: .waiting, at: pool.now)
    #expect(pool.grant() == 2)
    #expect(pool.policy.endNap(of: 2, at: pool.now) == .sleep)
  }

  @Test func napsGetLongerWhileTurnsAreBriskAndEndAfterThat() {
    var pool = Pool.withNapper()
    for length in [200, 400, 800, 800] {
      for _ in 0..<20 {
        _ = pool.end(1, after: 4)
        #expect(pool.request() == 1)
      }
      #expect(pool.policy.endNap(of: 2, at: pool.now) == .nap(.microseconds(length)))
    }
    #expect(pool.policy.endNap(of: 2, at: pool.now + .microseconds(800)) == .sleep)
  }
}

extension PoolThreadID: ExpressibleByIntegerLiteral {
  /// Threads are numbered from 1, in the order started.
  public init(integerLiteral number: Int) { self.init(number: number) }
}
