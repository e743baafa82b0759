import TestSupport
import Testing

@testable import MiniOpsCore

@Suite(.blocking, .singleThreaded) struct PileUpTests: ~Copyable {
  /// One core, whose thread is given to the queues one turn at a time.
  private struct Pool: ~Copyable {
    /// This queue has a limit of 8, and its operations block for good.
    static let wide = 50

    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1, spareThreads: .max))
    var now: Nanoseconds = 0
    /// The queue whose backlog keeps getting new work.
    var consumer: Int?
    private var thread: PoolThreadID?

    mutating func request(for queue: Int, arrival: Arrival) {
      let client = PoolClient.ID(queue: UInt64(queue), qos: .default)
      policy.submit(
        queue, for: client, limit: queue == Self.wide ? 8 : 0, arrival: arrival,
        newestArrival: queue == consumer ? policy.takeArrival(at: now) : nil, at: now)
    }

    /// Returns the queue whose turn it is. Its number is also the arrival of its endless backlog. A
    /// review comes first if there are `megabytes` for it to find.
    mutating func nextTurn(megabytes: Int?) -> Int? {
      now += .milliseconds(20)
      if let megabytes {
        policy.review([], usage: Resources(memory: megabytes * 1_000_000), cost: 0, at: now)
      }
      if let thread { policy.endTurn(of: thread, with: TurnResult(finishes: 1), at: now) }
      guard let grant = policy.nextGrant(at: now) else { return nil }
      thread = grant.thread
      if grant.job == Self.wide {
        policy.setActivity(of: grant.thread, to: .blocked, at: now)
        thread = nil
      }
      if grant.job < 10 || grant.job == Self.wide { request(for: grant.job, arrival: grant.job) }
      return grant.job
    }

    /// Holds reviews while the turn goes on, and returns how many threads those give to the wide queue.
    mutating func guesses(_ reviews: Int) -> Int {
      (0..<reviews).count { _ in
        now += .milliseconds(1)
        policy.review([], usage: Resources(memory: 100_000_000), cost: 0, at: now)
        guard let grant = policy.nextGrant(at: now), grant.job == Self.wide else { return false }
        policy.setActivity(of: grant.thread, to: .blocked, at: now)
        request(for: Self.wide, arrival: Self.wide)
        return true
      }
    }

    /// Has queue 10 come back `count` times, each after its last turn. Returns how often it passed the backlogs.
    mutating func passes(_ count: Int, megabytes: (_ pass: Int) -> Int) -> Int {
      (0..<count).first { pass in
        request(for: 10, arrival: policy.takeArrival(at: now))
        return !turns(3, megabytes: megabytes(pass)).contains(10)
      } ?? count
    }

    mutating func turns(_ count: Int, megabytes: Int) -> [Int?] {
      (0..<count).map { _ in nextTurn(megabytes: megabytes) }
    }
  }

  private var pool = Pool()

  init() { for queue in 1...3 { pool.request(for: queue, arrival: queue) } }

  @Test mutating func theOldestWorkGoesFirstOnlyWhileMemoryHasLatelyGrown() {
    // It goes first whenever the others have had more turns than it.
    #expect(pool.turns(6, megabytes: 500) == [1, 2, 3, 1, 2, 1])
    #expect(pool.turns(3, megabytes: 550) == [3, 1, 2])
    #expect(pool.turns(20, megabytes: 600).allSatisfy { $0 == 1 })
    #expect(Set(pool.turns(10, megabytes: 600).suffix(4)) == [1, 2, 3])
    // The second pause is longer.
    #expect(pool.turns(100, megabytes: 630).allSatisfy { $0 == 1 })
  }

  /// The pile drains while the oldest work goes first, and grows again when turns resume.
  @Test(arguments: [5, 20, 60, 110, 200]) func aPileOfOpenFilesNeverPassesHalf(perMillisecond: Int)
  {
    var limits = Resources.unlimited
    limits.descriptors = 1_024
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1, resources: limits))
    for queue in 1...3 {
      policy.submit(
        queue, for: .init(queue: UInt64(queue), qos: .default), limit: 0, arrival: 0, at: 0)
    }
    while policy.nextGrant(at: 0) != nil {}
    var (open, peak) = (0, 0)
    for now in (0..<8_000).map(Nanoseconds.milliseconds) {
      if policy.review.due ?? .max <= now + .microseconds(500) {
        let usage = policy.needsUsage(at: now) ? Resources(descriptors: open) : nil
        policy.review([], usage: usage, cost: .microseconds(80), at: now)
      }
      open = policy.servesOldestFirst(at: now) ? max(0, open - 5) : open + perMillisecond
      peak = max(peak, open)
    }
    #expect((256...512).contains(peak))
  }

  @Test mutating func turnsResumeAtOnceEachTimeThatMemoryIsGivenBack() {
    for _ in 0..<5 {
      #expect(Set(pool.turns(6, megabytes: 0)) == [1, 2, 3])
      #expect(pool.turns(4, megabytes: 100).allSatisfy { $0 == 1 })
    }
  }

  @Test mutating func queuesThatWereIdleGetEveryOtherTurnBesideTheOldestBacklog() {
    _ = pool.turns(3, megabytes: 0) + pool.turns(3, megabytes: 100)
    for queue in 10...12 { pool.request(for: queue, arrival: queue) }
    #expect(pool.turns(7, megabytes: 100) == [10, 1, 11, 1, 12, 1, 1])
  }

  @Test(arguments: [nil, 1, 2], [0, 10])
  func aQueueStopsPassingOnlyIfBothMemoryAndABacklogGrow(consumer: Int?, megabytesEach: Int) {
    var pool = Pool()
    pool.policy.latestArrival = 10
    for queue in 1...(consumer ?? 1) { pool.request(for: queue, arrival: queue) }
    pool.consumer = consumer
    // Memory is read only while queues compete.
    for (queue, megabytes) in [(11, 0), (12, 100)] {
      pool.request(for: queue, arrival: 10)
      _ = pool.turns(6, megabytes: megabytes)
    }
    let isPilingUp = pool.policy.servesOldestFirst(at: pool.now)
    #expect(isPilingUp)

    let passes = pool.passes(6) { 100 + megabytesEach * $0 }
    #expect(passes == (consumer != nil && megabytesEach > 0 ? 2 : 6))
  }

  @Test mutating func aGainBeforeAQueuesFirstPassDoesNotCountAgainstIt() {
    _ = pool.turns(3, megabytes: 0)
    pool.request(for: 10, arrival: 10)
    pool.policy.latestArrival = 11
    #expect(pool.turns(3, megabytes: 100).contains(10))
    #expect(pool.passes(6) { _ in 100 } == 6)
  }

  @Test(arguments: [0, 100])
  func aProducerOverlapsItsConsumersCompletionBlocksUnlessWorkPilesUp(megabytes: Int) {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1, spareThreads: .max))
    let (consumer, producer) = (
      PoolClient.ID(queue: 1, qos: .default), PoolClient.ID(queue: 2, qos: .default)
    )
    for _ in 0..<40 { policy.adoptCompletion(0, from: consumer, at: 0) }
    policy.submit(1, for: consumer, limit: 0, arrival: 0, at: 0)
    let block = policy.nextGrant(at: 0)
    policy.submit(2, for: producer, limit: 0, arrival: policy.takeArrival(at: 0), at: 0)
    for (time, used) in [(20, 0), (40, megabytes)] {
      policy.review(
        [], usage: Resources(memory: used * 1_000_000), cost: 0, at: .milliseconds(time))
    }
    let next = policy.nextGrant(at: .milliseconds(40))
    #expect(block?.job == 0 && next?.job == (megabytes == 0 ? 2 : nil))
  }

  @Test func aProducerThatWaitsOnlyBetweenReviewsIsNoticed() {
    var pool = Pool()
    pool.request(for: 1, arrival: 1)
    for megabytes in [0, 100] {
      pool.request(for: 10, arrival: 10)
      while pool.nextTurn(megabytes: nil) != 10 {}
      _ = (pool.nextTurn(megabytes: nil), pool.nextTurn(megabytes: megabytes))
    }
    let isPilingUp = pool.policy.servesOldestFirst(at: pool.now)
    #expect(isPilingUp)
  }

  @Test mutating func blockedWorkReachesItsLimitBesideALongLineOfOlderWork() {
    _ = pool.turns(3, megabytes: 0) + pool.turns(3, megabytes: 100)
    pool.request(for: Pool.wide, arrival: Pool.wide)
    #expect(pool.nextTurn(megabytes: 100) == Pool.wide)
    for queue in 100..<140 { pool.request(for: queue, arrival: 5) }
    #expect(pool.nextTurn(megabytes: 100) == 1)
    #expect(pool.guesses(7) == 7)
  }

  @Test mutating func blockedWorkThatFinishesWaitsBehindOlderWork() throws {
    _ = pool.turns(3, megabytes: 0) + pool.turns(3, megabytes: 100)
    pool.request(for: Pool.wide, arrival: Pool.wide)
    #expect(pool.nextTurn(megabytes: 100) == Pool.wide)
    #expect(pool.nextTurn(megabytes: 100) == 1)
    #expect(pool.guesses(2) == 2)
    let blocked = try #require(pool.policy.busyThreads.first { $1.activity == .blocked })
    pool.policy.endTurn(of: blocked.key, with: TurnResult(finishes: 1), at: pool.now)
    #expect(pool.guesses(7) == 0)
  }

  @Test func growthInMemoryDoesNotHideGrowthInDescriptors() {
    var (detector, limits) = (PileUpDetector(), Resources.unlimited)
    limits.descriptors = 1_000
    for step in 0..<10 {
      let usage = Resources(memory: step == 0 ? 0 : 900_000_000, descriptors: step < 9 ? 0 : 300)
      detector.record(usage, limits: limits, at: .milliseconds(300 * step))
      #expect(detector.isPilingUp(at: .milliseconds(300 * step)) == [1, 2, 9].contains(step))
    }
  }

  @Test mutating func arrivalsDoNotRunOutWhileTheOldestGoesFirst() {
    _ = pool.turns(3, megabytes: 0) + pool.turns(3, megabytes: 100)
    for queue in 100..<10_000 {
      let before = pool.policy.latestArrival
      let arrival = pool.policy.takeArrival(at: pool.now)
      guard arrival > before else { return #expect(arrival > before) }
      pool.request(for: queue, arrival: arrival)
    }
  }
}
