import TestSupport
import Testing

@testable import MiniOpsCore

/// The pool's decisions, with no threads. The times are the model's, so they are exact.
@Suite(.blocking, .plainArithmetic)
struct PoolPolicyTests {
  private typealias Queue = PoolModel.Queue
  private static let machines = [1, 2, 8, 64]

  // MARK: Blocked work

  @Test(arguments: machines) func anExplicitLimitIsReachedPromptly(cores: Int) {
    var model = PoolModel(cores: cores)
    model.add(Queue(body: .blockForEver, backlog: 100, limit: 32))
    model.run(forMilliseconds: 50)
    #expect(model.running == 32)
  }

  @Test(arguments: Settings.cases(2, 1, 8, 64))
  func aStalledQueueGainsExtraThreadsAndThenOneASecond(cores: Int) {
    var model = PoolModel(cores: cores)
    model.add(Queue(body: .blockForEver, backlog: 1_000))
    model.run(forMilliseconds: 150)
    #expect(model.running >= 32)
    model.run(forMilliseconds: 4_350)
    #expect(model.running == cores + 4 + 200)
    model.run(forMilliseconds: 300_000)
    #expect(model.running == 255 + 200)
  }

  @Test func aStalledQueueGainsThreadsThoughDescriptorsAreSlowToCount() {
    var model = PoolModel(cores: 2)
    (model.reviewCost, model.countInterval) = (.microseconds(150), .milliseconds(5))
    model.add(Queue(body: .blockForEver, backlog: 1_000))
    model.run(forMilliseconds: 250)
    #expect(model.running >= 32)
  }

  @Test(arguments: Settings.cases(1, 8), [2, 100])
  func independentSleepsGoSixtyFourWide(cores: Int, milliseconds: Int) {
    for body in [PoolModel.Body.sleep, PoolModel.Body.sleepAbout] {
      var model = PoolModel(cores: cores)
      model.add(Queue(body: body(.milliseconds(milliseconds)), backlog: .max))
      model.run(forMilliseconds: 100 + 40 * milliseconds)
      #expect(model.run(forMilliseconds: 50 * milliseconds) > (milliseconds < 10 ? 32 : 50))
      #expect(model.peakExtras <= 66)
    }
  }

  @Test(arguments: [1, 2, 8], [1, 10])
  func workThatQueuesOnOneLockStaysNarrow(cores: Int, milliseconds: Int) {
    var model = PoolModel(cores: cores)
    model.add(Queue(body: .useServer(.milliseconds(milliseconds)), backlog: .max))
    model.run(forMilliseconds: 2_000 * milliseconds)
    #expect(model.peakExtras <= max(6, cores))
    #expect(model.queues[0].finished >= 1_999)
  }

  @Test(arguments: [2, 3, 5], [1, 20])
  func queuesThatShareALockStayNarrow(count: Int, milliseconds: Int) {
    var model = PoolModel(cores: 2, largestFloor: 2)
    let time = Nanoseconds.milliseconds(milliseconds)
    let body: PoolModel.Body = milliseconds == 1 ? .useServerAbout(time) : .useServer(time)
    for _ in 0..<count { model.add(Queue(body: body, backlog: .max)) }
    model.run(forMilliseconds: 1_000 * milliseconds)
    #expect(model.run(forMilliseconds: 1_000 * milliseconds) < Double(3 * count))
  }

  @Test(arguments: [1, 64]) func aQueueThatStallsBesideWorkThatSleepsGoesWide(limit: Int) {
    var model = PoolModel(cores: 2)
    model.add(Queue(body: .sleep(.milliseconds(5)), backlog: .max, limit: limit))
    model.add(Queue(body: .sleep(.milliseconds(1)), backlog: 1_000))
    model.run(forMilliseconds: 20)
    model.queues[1].body = .blockForEver
    model.run(forMilliseconds: 250)
    #expect(model.queues[1].running >= 32)
  }

  @Test(arguments: [10, 64], [(0, 10), (0, 300), (300, 0)])
  func workBesideParkedOperationsGoesOnWhateverItCosts(parked: Int, megabytes: (Int, Int)) {
    var model = PoolModel(cores: 2)
    model.add(Queue(body: .blockForEver, backlog: parked))
    model.run(forMilliseconds: 500)
    model.add(Queue(body: .compute(.milliseconds(5)), backlog: 40, megabytes: megabytes))
    model.run(forMilliseconds: 2_000)
    #expect(model.queues[1].finished == 40)
  }

  @Test func dearWorkIsForgottenBesideABacklogThatNeverEnds() {
    var model = PoolModel(cores: 2)
    model.add(Queue(body: .compute(.milliseconds(5)), backlog: .max, qos: .utility))
    model.add(Queue(body: .sleep(.milliseconds(50)), backlog: 20, megabytes: (300, 0)))
    model.run(forMilliseconds: 3_000)
    model.add(Queue(body: .blockForEver, backlog: 32))
    model.run(forMilliseconds: 250)
    #expect(model.queues[2].running == 32)
  }

  /// The floor grows while every thread is blocked, as Dispatch's pool does, and would hide this.
  @Test func aLockWithUnevenWaitsStaysNarrowForAnHour() {
    var model = PoolModel(cores: 2, largestFloor: 2)
    model.add(Queue(body: .useServerAbout(.milliseconds(200)), backlog: .max))
    model.run(forMilliseconds: 60_000)
    #expect(model.run(forMilliseconds: 3_600_000) < 8)
  }

  @Test(arguments: [3, 5, 12]) func aFewServersAreKeptBusyWithFewThreads(count: Int) {
    var model = PoolModel(cores: 2)
    model.servers = Array(repeating: 0, count: count)
    model.add(Queue(body: .useServer(.milliseconds(10)), backlog: .max))
    #expect(model.run(forMilliseconds: 10_000) < Double(3 * count))
    #expect(model.queues[0].finished > 1_000 * count * 9 / 10)
  }

  @Test func threadsAreGivenBackWhenTheyStopHelpingAndRegainedWhenTheyHelp() {
    var model = PoolModel(cores: 2, largestFloor: 2)
    model.add(Queue(body: .sleep(.milliseconds(10)), backlog: .max))
    model.run(forMilliseconds: 1_000)
    model.queues[0].body = .useServer(.milliseconds(2))
    model.run(forMilliseconds: 5_000)
    #expect(model.run(forMilliseconds: 5_000) < 6)
    model.queues[0].body = .sleep(.milliseconds(10))
    model.run(forMilliseconds: 3_000)
    #expect(model.run(forMilliseconds: 1_000) > 54)
    model.queues[0].body = .compute(.milliseconds(5))
    model.run(forMilliseconds: 200)
    #expect(model.running == 2)
  }

  @Test func slowOperationsInThePastDoNotSlowTheGrowthOfAQueueThatWentIdle() {
    var model = PoolModel(cores: 2)
    model.add(Queue(body: .sleep(.milliseconds(200)), backlog: 4))
    model.run(forMilliseconds: 300)
    model.refill(0, with: .blockForEver, count: 32)
    model.run(forMilliseconds: 150)
    #expect(model.running == 32)
  }

  // MARK: Computing work

  @Test(arguments: machines, [1, 2_000])
  func computingUsesOneThreadACore(cores: Int, queueCount: Int) {
    var model = PoolModel(cores: cores)
    for _ in 0..<queueCount { model.add(Queue(body: .compute(.milliseconds(20)), backlog: .max)) }
    model.run(forMilliseconds: 2_000)
    #expect(model.peakRunning == cores && model.threadsStarted == cores)
  }

  @Test(arguments: machines) func bodiesThatMayBeSpinningAreJoinedByAsManyAgain(cores: Int) {
    var model = PoolModel(cores: cores)
    model.add(Queue(body: .compute(.milliseconds(60_000)), backlog: cores))
    let short = model.add(Queue(body: .compute(.milliseconds(1)), backlog: 1_000))
    model.run(forMilliseconds: 440)
    #expect(model.queues[short].finished == 0)
    model.run(forMilliseconds: 60)
    #expect(model.queues[short].finished > 0)
    // The extra threads stay although they finish things, as the awaited one may be the last.
    model.run(forMilliseconds: 1_100)
    #expect(model.queues[short].finished == 1_000)
    model.refill(short, with: .compute(.milliseconds(60_000)), count: 1_000)
    model.run(forMilliseconds: 5_000)
    #expect(model.running == 2 * cores && model.peakRunning == 2 * cores)
  }

  @Test(arguments: Settings.cases(2, 1, 8, 64))
  func aHigherQualityNeverWaitsForALowerOne(cores: Int) {
    var model = PoolModel(cores: cores)
    for _ in 0..<300 { model.add(Queue(body: .blockForEver, backlog: 5, qos: .background)) }
    for qos in [QoS.utility, .default] {
      model.add(Queue(body: .compute(.milliseconds(60_000)), backlog: 1_000, qos: qos))
    }
    model.run(forMilliseconds: 5_000)
    let urgent = model.add(
      Queue(body: .compute(.milliseconds(1)), backlog: 1_000, qos: .userInteractive))
    #expect(model.queues[urgent].running == cores)
  }

  // MARK: Running short

  @Test(arguments: [(Int.max, 200, 250), (40, 16, 20)])
  func theLastExtraThreadsGoToQueuesWithNone(spareThreads: Int, forBacklogs: Int, total: Int) {
    var model = PoolModel(cores: 2, spareThreads: spareThreads)
    model.add(Queue(body: .blockForEver, backlog: 1_000))
    model.run(forMilliseconds: 5_500)
    #expect(model.policy.extraCount == forBacklogs)
    let newcomers = (0..<100).map { _ in model.add(Queue(body: .blockForEver, backlog: 10)) }
    model.run(forMilliseconds: 100)
    #expect(model.policy.extraCount == total)
    #expect(newcomers.allSatisfy { model.queues[$0].running <= 1 })
  }

  @Test func waitingForAThreadIsReviewedSeldomAndIdlenessNever() {
    var model = PoolModel(cores: 2)
    model.add(Queue(body: .sleep(.milliseconds(120_000)), backlog: 500))
    model.run(forMilliseconds: 5_000)
    let reviews = model.reviewCount
    model.run(forMilliseconds: 100_000)
    #expect(model.reviewCount - reviews < 100 * 20)
    model.run(forMilliseconds: 600_000)
    #expect(model.running == 0 && model.policy.review.due == nil)
  }

  @Test func aJobWhoseThreadIsRefusedIsKeptAndTriedAgain() throws {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 2))
    policy.submit(
      "job", for: PoolClient.ID(queue: 1, qos: .default), limit: 0, arrival: 0, newestArrival: 7,
      at: 0)
    let grant = policy.nextGrant(at: 0)
    let refused = try #require(grant)
    policy.failToStart(refused.thread, job: refused.job, at: 0)
    let tooSoon = policy.nextGrant(at: 1)
    #expect(tooSoon == nil && !policy.canSupplyThread && policy.review.due != nil)
    // Its backlog must not look as if it had stopped growing.
    let newestArrival = policy.tiers[refused.tier].requests.first.newestArrival
    #expect(newestArrival >= 7)
    let retry = policy.nextGrant(at: .milliseconds(20))
    #expect(retry?.job == "job" && policy.retryTime == nil)
  }

  @Test func aQueueWithItsOwnBudgetDoesNotTakeTheFloorsTurn() throws {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    policy.submit("later", for: .init(queue: 1, qos: .default), limit: 8, arrival: 5, at: 0)
    let later = policy.nextGrant(at: 0)
    // With no reading of what the process holds, the budget affords this no extra thread.
    policy.submit("older", for: .init(queue: 2, qos: .default), limit: 0, arrival: 1, at: 0)
    policy.submit("latest", for: .init(queue: 1, qos: .default), limit: 8, arrival: 6, at: 0)
    policy.setActivity(of: try #require(later).thread, to: .blocked, at: 1)
    let next = policy.nextGrant(at: 1)
    #expect(next?.job == "older" && next?.timeSlice.length == 0)
  }

  @Test(arguments: [0, 12]) func onlyManyExtraThreadsMustComeBackAfterTheirSlices(limit: Int) {
    var model = PoolModel(cores: 2)
    model.add(Queue(body: .blockForEver, backlog: 12, limit: limit))
    model.run(forMilliseconds: 200)
    let threads = model.policy.busyThreads.values
    #expect(
      threads.count == 12 && threads.count(where: \.timeSlice.isStrict) == (limit == 0 ? 8 : 0))
  }

  @Test(arguments: [(20, 1, 20), (20, 200, 1), (300, 1, 50)])
  func aTurnIsAsLongAsTheBodyThatItWaitedFor(turn: Int, finishes: Int, expected: Int) throws {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    for queue: UInt64 in 1...2 {
      policy.submit("", for: .init(queue: queue, qos: .default), limit: 0, arrival: 0, at: 0)
    }
    let (first, end) = (policy.nextGrant(at: 0), Nanoseconds.milliseconds(turn))
    policy.endTurn(of: try #require(first).thread, with: TurnResult(finishes: finishes), at: end)
    let second = policy.nextGrant(at: end)
    #expect(
      first?.timeSlice.length == .milliseconds(1)
        && second?.timeSlice.length == .milliseconds(expected))
  }

  @Test func aTurnIsAsLongAsABodyComputedBeforeItBlocked() throws {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    for queue: UInt64 in 1...2 {
      policy.submit("", for: .init(queue: queue, qos: .default), limit: 0, arrival: 0, at: 0)
    }
    let (first, time) = (policy.nextGrant(at: 0), Nanoseconds.milliseconds(20))
    let seen = Observation(thread: try #require(first).thread, activity: .blocked)
    policy.review([seen], usage: Resources(), cost: 0, at: time)
    let second = policy.nextGrant(at: time)
    #expect(second?.timeSlice.length == time)
  }

  @Test func workThatComputesBeforeItBlocksLeavesAFreedCoreToOthers() throws {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    func submit(_ job: String, to queue: UInt64) {
      policy.submit(job, for: .init(queue: queue, qos: .default), limit: 8, arrival: 0, at: 0)
    }
    func grant() -> PoolThreadID? { policy.nextGrant(at: 0)?.thread }
    func see(_ thread: PoolThreadID, _ activity: BusyThread.Activity) {
      let seen = Observation(thread: thread, activity: activity)
      policy.review([seen], usage: Resources(), cost: 0, at: 0)
    }
    let threads = try (0..<3).map { index in
      submit("mixed", to: 1)
      let thread = try #require(grant())
      see(thread, index < 2 ? .blocked : .computing)
      return thread
    }
    submit("computing", to: 2)
    submit("mixed", to: 1)

    // A sleeper goes on with no free core, and its next body is found to compute.
    policy.endTurn(of: threads[0], with: TurnResult(finishes: 1), at: 0)
    let guess = try #require(grant())
    see(guess, .computing)
    submit("mixed", to: 1)
    see(threads[2], .blocked)
    policy.endTurn(of: threads[1], with: TurnResult(finishes: 1), at: 0)
    #expect(grant() == nil)

    see(guess, .blocked)
    let next = policy.nextGrant(at: 0)
    #expect(next?.job == "computing")
  }

  @Test func completionBlocksThatHoldAQueueBackDoNotWaitForACore() {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    let urgent = PoolClient.ID(queue: 2, qos: .userInitiated)
    policy.submit("long", for: .init(queue: 1, qos: .default), limit: 0, arrival: 0, at: 0)
    policy.submit("urgent", for: urgent, limit: 0, arrival: 0, at: 0)
    let grants = [policy.nextGrant(at: 0), policy.nextGrant(at: 0)]
    #expect(grants.map { $0?.job } == ["urgent", "long"])
    for _ in 0..<32 { policy.adoptCompletion("block", from: urgent, at: 0) }
    policy.review([], usage: Resources(), cost: 0, at: 0)
    let before = policy.nextGrant(at: 0)
    policy.submit("urgent", for: urgent, limit: 0, arrival: 0, at: 0)
    let after = policy.nextGrant(at: 0)
    #expect(before == nil && after?.job == "block")
  }

  @Test(arguments: [(QoS.default, 2, 2), (.default, 0, 32), (.utility, 2, 32)])
  func aQueueGetsNoFurtherAheadOfItsCompletionBlocksThanOnFoundation(
    qos: QoS, limit: Int, expected: Int
  ) {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    let client = PoolClient.ID(queue: 1, qos: qos)
    policy.submit("", for: client, limit: limit, arrival: 0, at: 0)
    _ = policy.nextGrant(at: 0)
    let count = (1...100).first { _ in
      policy.adoptCompletion("block", from: client, limit: limit, at: 0)
    }
    #expect(count == expected)
  }

  @Test func aQueueThatHasPassedStuckBlocksKeepsThePaceOfLaterOnesAgain() {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    let (client, pass) = (PoolClient.ID(queue: 1, qos: .utility), Nanoseconds.milliseconds(80))
    policy.submit("", for: client, limit: 0, arrival: 0, at: 0)
    _ = policy.nextGrant(at: 0)
    func mustPause(at time: Nanoseconds) -> Bool {
      (0..<40).count { _ in policy.adoptCompletion("block", from: client, at: time) } > 0
    }
    #expect(mustPause(at: 0))
    policy.submit("", for: client, limit: 0, arrival: 0, at: 0)
    policy.review([], usage: Resources(), cost: 0, at: pass)
    while let block = policy.nextGrant(at: pass) {
      policy.endTurn(of: block.thread, with: TurnResult(finishes: 1), at: pass)
    }
    #expect(!mustPause(at: 2 * pass))
    #expect(mustPause(at: 12 * pass))
  }

  @Test(arguments: [QoS.default, .userInteractive])
  func urgentWorkKeepsThePaceOfNoLowerQualitysBlocks(qosOfOther: QoS) {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    policy.adoptCompletion("block", from: .init(queue: 1, qos: qosOfOther), at: 0)
    let urgent = PoolClient.ID(queue: 2, qos: .userInitiated, queueQoS: .default)
    let mustPause = policy.adoptCompletion("block", from: urgent, limit: 1, at: 0)
    #expect(mustPause == (qosOfOther == .userInteractive))
  }

  @Test func aLimitThatWasLiftedWhileTheQueueWasIdleCausesNoPause() {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    let client = PoolClient.ID(queue: 1, qos: .default)
    policy.adoptCompletion("block", from: client, limit: 1, at: 0)
    policy.submit("", for: client, limit: 0, arrival: 0, at: 0)
    #expect(!policy.completions.isHoldingBack)
  }

  @Test func raisingItsLimitEndsAQueuesPauseForItsCompletionBlocks() {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 2))
    let client = PoolClient.ID(queue: 1, qos: .default)
    policy.submit("", for: client, limit: 1, arrival: 0, at: 0)
    _ = policy.nextGrant(at: 0)
    for _ in 0..<4 { policy.adoptCompletion("block", from: client, limit: 1, at: 0) }
    policy.submit("", for: client, limit: 1, arrival: 0, at: 0)
    #expect(policy.completions.isHoldingBack)
    policy.setLimit(32, ofQueue: 1, at: 0)
    #expect(!policy.completions.isHoldingBack)
  }

  @Test func computingBesideBlockedWorkIsReviewedSeldom() {
    var model = PoolModel(cores: 2)
    model.reviewCost = .microseconds(100)
    model.add(Queue(body: .blockForEver, backlog: 8))
    model.run(forMilliseconds: 100)
    model.add(Queue(body: .compute(.milliseconds(1)), backlog: .max))
    model.run(forMilliseconds: 500)
    let reviews = model.reviewCount
    model.run(forMilliseconds: 1_000)
    #expect(model.running == 10 && model.reviewCount - reviews < 100)
  }

  @Test func completionBlocksThatBlockLeaveAQueuesThreadToIt() throws {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 4))
    let client = PoolClient.ID(queue: 1, qos: .default)
    policy.submit("", for: client, limit: 0, arrival: 0, at: 0)
    func grant() -> PoolThreadID? { policy.nextGrant(at: 0)?.thread }
    let worker = try #require(grant())
    policy.adoptCompletion("block", from: client, at: 0)
    let blocked = Observation(thread: try #require(grant()), activity: .blocked)
    policy.review([blocked], usage: Resources(), cost: 0, at: 0)
    policy.adoptCompletion("block", from: client, at: 0)
    policy.endTurn(of: worker, with: TurnResult(finishes: 2), at: 0)
    #expect(try #require(grant()) != worker)
  }

  @Test(arguments: [(5_000, [true, true, false]), (5, [true, false, false])])
  func blocksOfAQualityThatHasBlockedAreTakenOverUnlessTheNextIsQuick(
    microseconds: Int, expected: [Bool]
  ) throws {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 4))
    let client = PoolClient.ID(queue: 1, qos: .utility)
    policy.adoptCompletion("block", from: client, at: 0)
    let grant = policy.nextGrant(at: 0)
    let thread = try #require(grant).thread
    let seen = Observation(
      thread: thread, activity: .blocked, isInCompletionBlock: true, qos: .utility)
    policy.review([seen], usage: Resources(), cost: 0, at: 0)
    policy.endTurn(of: thread, with: TurnResult(finishes: 1), at: .microseconds(microseconds))

    let times = [50, 500, 1_500].map(Nanoseconds.milliseconds)
    #expect(times.map { policy.wantsCompletion(from: client, beside: 0, at: $0) } == expected)
    #expect(times.map { policy.completionsBeforeAsking(at: $0) == 0 } == expected)
    #expect(
      policy.wantsCompletion(from: .init(queue: 1, qos: .userInitiated), beside: 0, at: 0) == false)
  }

  @Test func aBacklogOfCompletionBlocksDrawsInOnlyThoseOfItsOwnQueueAndQuality() {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 2))
    let slow = PoolClient.ID(queue: 1, qos: .utility)
    for _ in 0..<32 { policy.adoptCompletion("block", from: slow, at: 0) }
    #expect(policy.wantsCompletion(from: slow, beside: 0, at: 0) == true)
    for other in [PoolClient.ID(queue: 2, qos: .utility), .init(queue: 1, qos: .userInitiated)] {
      #expect(policy.wantsCompletion(from: other, beside: 1, at: 0) == false)
      #expect(policy.wantsCompletion(from: other, beside: 2, at: 0) == true)
    }
  }

  @Test(arguments: [QoS.userInitiated, .background])
  func bodiesThatShareTheCoresWithTheirQualityAreTakenForSpinnersLater(qosOfOther: QoS) {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 1))
    let client = PoolClient.ID(queue: 1, qos: .userInitiated, queueQoS: .default)
    let other = PoolClient.ID(queue: 2, qos: qosOfOther, queueQoS: .utility)
    for id in [client, other, client] { policy.submit("", for: id, limit: 0, arrival: 0, at: 0) }
    while policy.nextGrant(at: 0) != nil {}
    let arePassed = [500, 1_000].map { time in
      policy.review([], usage: Resources(), cost: 0, at: .milliseconds(time))
      return policy.mayBodiesBeSpinning(in: client.tier)
    }
    #expect(arePassed == [qosOfOther == .background, true])
  }

  @Test func shortWorkBesideASpinnerDoesNotHideIt() {
    var policy = PoolPolicy<String>(limits: PoolLimits(cores: 8, quota: 1))
    let (later, waited) = (Nanoseconds.milliseconds(500), PoolClient.ID(queue: 3, qos: .default))
    policy.submit("spinner", for: .init(queue: 1, qos: .default), limit: 0, arrival: 0, at: 0)
    _ = policy.nextGrant(at: 0)
    policy.submit("setter", for: .init(queue: 2, qos: .default), limit: 0, arrival: 1, at: 0)
    policy.submitForWait("short", for: waited, from: nil, hasWaitersCore: false, at: later)
    _ = policy.nextGrant(at: later)
    policy.review([], usage: Resources(), cost: 0, at: later)
    let next = policy.nextGrant(at: later)
    #expect(next?.job == "setter")
  }

  @Test func whatWasLearntAboutQueuesThatAreGoneIsForgotten() {
    var model = PoolModel(cores: 1)
    for _ in 0..<400 {
      model.add(Queue(body: .sleep(.milliseconds(20)), backlog: 3))
      model.run(forMilliseconds: 100)
    }
    #expect((1...64).contains(model.policy.clients.count))
  }
}
