import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

@Suite struct BorrowingTests {
  private typealias Rules = Borrowing<Int>

  private func accepts(_ rules: Rules, at now: Nanoseconds, qos: QoS = .default) -> Bool {
    var rules = rules
    return rules.accept(0, at: qos, now: now) != nil
  }

  /// Utility work of a background queue waits in line.
  @Test(arguments: QoS.allCases, QoS.allCases)
  func aRequestPassesALineThatItSharesOnlyWhileThatMovesQuickly(qos: QoS, queueQoS: QoS) {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1, spareThreads: .max))
    func passes(at now: Nanoseconds) -> Bool {
      policy.mayBePassed(by: .init(queue: 2, qos: qos, queueQoS: queueQoS), at: now)
    }
    #expect(passes(at: 0))
    let client = PoolClient.ID(queue: 1, qos: .utility, queueQoS: .background)
    policy.submit(0, for: client, limit: 0, arrival: 0, at: 0)
    #expect(passes(at: Rules.patience - 1))
    #expect(passes(at: Rules.patience) == (queueQoS != .background))
  }

  @Test func noRequestPassesABacklogOfCompletionBlocks() {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1, spareThreads: .max))
    policy.adoptCompletion(0, from: PoolClient.ID(queue: 1, qos: .default), at: 0)
    #expect(policy.mayBePassed(by: .init(queue: 2, qos: .default), at: 0) == false)
  }

  @Test func anItemServesOnlyTheQualityOfItsGlobalQueue() {
    var rules = Rules()
    _ = rules.accept(0, at: .utility, now: 0)
    #expect(accepts(rules, at: 0, qos: .utility))
    #expect(!accepts(rules, at: 0, qos: .default))
  }

  @Test func anItemThatWaitsGivesUpItsRequestsAndTakesNoMore() {
    var rules = Rules()
    for request in 1...3 { _ = rules.accept(request, at: .default, now: 0) }
    rules.begin(at: 0)
    #expect(rules.next(at: 0) == 1)
    #expect(rules.beginWait(at: 1) == [2, 3])
    #expect(!accepts(rules, at: 1))
  }

  /// Each round has one body, during which a second request may come.
  @Test(arguments: [(30, true, 1_000...1_000), (300, false, 1_000...1_000), (300, true, 60...90)])
  func onlyBodiesThatDelayOtherWorkPauseBorrowing(
    microseconds: Int, hasSecond: Bool, borrowedRounds: ClosedRange<Int>
  ) {
    var (rules, count) = (Rules(), 0)
    for now in (0..<1_000).map({ Nanoseconds.microseconds($0 * microseconds) })
    where rules.accept(1, at: .default, now: now) != nil {
      count += 1
      rules.begin(at: now)
      #expect(rules.next(at: now) == 1)
      if hasSecond { _ = rules.accept(2, at: .default, now: now) }
      while rules.next(at: now + .microseconds(microseconds)) != nil {}
      _ = rules.end()
    }
    #expect(borrowedRounds.contains(count))
  }

  /// Dispatch and the bodies take any time, from none to many periods.
  @Test func everyRequestIsServedOnceAndSoonByOneItemOrThePool() {
    var (servedByItems, servedByPool) = (0, 0)
    for seed in 1...200 {
      var (rules, random) = (Rules(), SeededRandom(seed: seed))
      func delay() -> Nanoseconds { 1 << Int.random(in: 10...21, using: &random) }
      var (accepted, hasBegun) = ([Int: Nanoseconds](), false)
      var (nextOffer, nextStep, nextCheck) = (Nanoseconds(0), Nanoseconds.max, Nanoseconds.max)
      var offers = 0
      while case let now = min(nextOffer, nextStep, nextCheck), now < .max {
        func serve(_ requests: [Int], counting count: inout Int) {
          for request in requests {
            let wait = accepted.removeValue(forKey: request).map { now - $0 }
            #expect(wait ?? .max <= 3 * Rules.period + Rules.patience, "Seed \(seed)")
            count += 1
          }
        }
        if now == nextOffer {
          offers += 1
          nextOffer = offers < 300 ? now + delay() / 4 : .max
          guard let steps = rules.accept(offers, at: .default, now: now) else { continue }
          accepted[offers] = now
          #expect(steps.sendsItem == (nextStep == .max), "Seed \(seed)")
          #expect(steps.schedulesCheck == (nextCheck == .max), "Seed \(seed)")
          if steps.sendsItem { (nextStep, hasBegun) = (now + delay() / 2, false) }
          if steps.schedulesCheck { nextCheck = now + Rules.period }
        } else if now == nextStep {
          if !hasBegun { rules.begin(at: now) }
          let request = rules.next(at: now)
          (nextStep, hasBegun) = (request == nil ? .max : now + delay() / 2, true)
          serve(request.map { [$0] } ?? [], counting: &servedByItems)
          if request == nil { serve(rules.end(), counting: &servedByPool) }
        } else {
          let (overdue, repeats) = rules.check(at: now)
          serve(overdue, counting: &servedByPool)
          nextCheck = repeats ? now + Rules.period : .max
        }
      }
      #expect(accepted.isEmpty && rules.isAtRest, "Seed \(seed)")
    }
    #expect(servedByItems > 1_000 && servedByPool > 1_000)
  }
}
