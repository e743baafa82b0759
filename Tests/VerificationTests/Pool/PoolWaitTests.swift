import TestSupport
import Testing

@testable import MiniOpsCore

/// Which known waits get a thread, with no threads and in made-up time.
@Suite(.blocking, .singleThreaded) struct PoolWaitTests {
  @Test func aWaitsThreadHasTheNiceValueOfTheQueueThatItServes() {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1))
    let client = PoolClient.ID(queue: 1, qos: .background, queueQoS: .utility)
    policy.submit(0, for: client, home: QoS.userInitiated.home, limit: 0, arrival: 0, at: 0)
    policy.submitForWait(1, for: client, from: nil, hasWaitersCore: false, at: 0)
    let grant = policy.nextGrant(at: 0)
    #expect(grant?.job == 1 && grant?.source == .new(replacing: nil))
    #expect(grant?.home.qos == .userInitiated)
  }

  /// Each core has a thread, and a hundred waits are in line, each for a queue of its own.
  private struct Crowd: ~Copyable {
    var policy: PoolPolicy<Int>
    private(set) var served: [PoolThreadID] = []
    private(set) var jobs: [Int] = []

    init(cores: Int, beside activity: BusyThread.Activity, areOutsiders: Bool = true) {
      policy = PoolPolicy(limits: PoolLimits(cores: cores))
      // The floor alone, so that every later thread is a wait's.
      policy.limits.mostExtras = 0
      func client(_ queue: Int) -> PoolClient.ID { .init(queue: UInt64(queue), qos: .default) }
      for queue in 1...100 + cores {
        policy.submit(0, for: client(queue), limit: 0, arrival: Arrival(queue), at: 0)
      }
      var threads: [PoolThreadID] = []
      while let grant = policy.nextGrant(at: 0) { threads.append(grant.thread) }
      for thread in threads { policy.setActivity(of: thread, to: activity, at: 0) }
      for job in 1...100 {
        policy.submitForWait(
          job, for: client(cores + job), from: areOutsiders ? nil : threads[0],
          hasWaitersCore: false, at: 0)
      }
    }

    /// Each thread is seen in `activity`, and holding so many `megabytes`, before the next is granted.
    mutating func serve(as activity: BusyThread.Activity, megabytes: Int = 0) {
      while let grant = policy.nextGrant(at: 0) {
        served.append(grant.thread)
        jobs.append(grant.job)
        policy.setActivity(of: grant.thread, to: activity, at: 0)
        let usage = Resources(memory: served.count * megabytes * 1_000_000)
        policy.review([], usage: usage, cost: 0, at: 0)
      }
    }
  }

  @Test func aWaitGetsAThreadOnlyForWorkThatIsLeftWithoutOne() {
    var model = PoolModel(cores: 2)
    model.add(PoolModel.Queue(body: .blockForEver, backlog: 1_000))
    model.add(PoolModel.Queue(body: .compute(.milliseconds(20)), backlog: .max, qos: .utility))
    model.run(forMilliseconds: 100)
    let answers = [PoolClient.ID(queue: 1, qos: .default), .init(queue: 2, qos: .utility)].map {
      model.policy.waitGetsThread(for: $0, at: model.now)
    }
    let leftWaiting = model.policy.clientsLeftWaiting(at: model.now)
    #expect(answers == [true, false] && leftWaiting == [.init(queue: 1, qos: .default)])
  }

  @Test(arguments: [1, 2, 8]) func besideBusyCoresWaitsComputeOneAtATimeInOrder(cores: Int) {
    var crowd = Crowd(cores: cores, beside: .computing)
    crowd.serve(as: .computing)
    crowd.policy.withdrawJobOfWait { $0 == 2 }
    crowd.policy.endTurn(of: crowd.served[0], with: TurnResult(finishes: 1), at: 0)
    crowd.serve(as: .computing)
    let jobs = crowd.jobs
    #expect(jobs == [1, 3])
  }

  @Test(arguments: [1, 2, 8], [0, 20])
  func outsidersBeyondTheFloorHaveABudget(cores: Int, megabytes: Int) {
    var crowd = Crowd(cores: cores, beside: .blocked)
    crowd.serve(as: .blocked, megabytes: megabytes)
    let count = crowd.jobs.count
    #expect(megabytes == 0 ? count == 100 : (cores + 5...cores + 10).contains(count))
  }

  /// The start then fails, which is what lets the waiter run the work itself.
  @Test func aSpentBudgetHoldsNoWaitBackWhileThreadsAreRefused() {
    var crowd = Crowd(cores: 2, beside: .blocked)
    crowd.serve(as: .blocked, megabytes: 20)
    let next = crowd.jobs.count + 1
    crowd.policy.retryTime = .milliseconds(20)
    let grant = crowd.policy.nextGrant(at: 0)
    #expect(grant?.job == next)
  }

  @Test func outsidersThatSleepAreNotChargedWithWhatTheProgramGains() {
    var crowd = Crowd(cores: 2, beside: .blocked)
    crowd.serve(as: .blocked)
    crowd.policy.review([], usage: Resources(memory: 500_000_000), cost: 0, at: 0)
    crowd.policy.submitForWait(
      101, for: .init(queue: 3, qos: .default), from: nil, hasWaitersCore: false, at: 0)
    crowd.serve(as: .blocked)
    let jobs = crowd.jobs
    #expect(jobs == Array(1...101))
  }

  @Test func thePoolsOwnWaitersAreOutsideThatBudget() {
    var crowd = Crowd(cores: 2, beside: .blocked, areOutsiders: false)
    crowd.serve(as: .blocked, megabytes: 20)
    let jobs = crowd.jobs
    #expect(jobs == Array(1...100))
  }

  @Test func searchesSpendWhatWasSavedAndThenTakeTurns() {
    var allowance = SearchAllowance()
    let now = Nanoseconds.milliseconds(60_000)
    let pauses = [250_000, 1_000, 1_000, 100_000_000, 250].map {
      allowance.pay(for: $0, among: 100, at: now) - now
    }
    #expect(pauses == [0, 4, 8, 10_000, 100].map(Nanoseconds.milliseconds))
  }
}
