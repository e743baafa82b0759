import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

@Suite struct BorrowingTests {
  private typealias Rules = Borrowing<Int>

  /// Two callbacks have come in quick succession, the last at `now`.
  private func opened(at now: Nanoseconds = 0, _ rules: Rules = Rules()) -> Rules {
    var rules = rules
    rules.noteCallback(at: now - .microseconds(10))
    rules.noteCallback(at: now)
    return rules
  }

  private func accepts(_ rules: Rules, at now: Nanoseconds, qos: QoS = .default) -> Bool {
    var rules = rules
    return rules.accept(0, at: qos, now: now) != nil
  }

  @Test func onlyQuickCallbacksBorrowAThread() {
    var rules = Rules()
    for time in (0..<20).map({ $0 * Rules.period }) {
      rules.noteCallback(at: time)
      #expect(!accepts(rules, at: time))
    }
    #expect(accepts(opened(), at: 0))
    #expect(!accepts(opened(), at: Rules.period))
  }

  @Test func anItemServesOnlyTheQualityOfItsGlobalQueue() {
    var rules = opened()
    _ = rules.accept(0, at: .utility, now: 0)
    #expect(accepts(rules, at: 0, qos: .utility))
    #expect(!accepts(rules, at: 0, qos: .default))
  }

  @Test(arguments: [(150, 0), (1_200, 4_000), (60_000_000, 1_000_000)])
  func aLongBodyPausesBorrowing(microseconds: Int, pause: Int) {
    var rules = opened()
    let (end, pause) = (Nanoseconds.microseconds(microseconds), Nanoseconds.microseconds(pause))
    _ = rules.accept(0, at: .default, now: 0)
    rules.begin(at: 0)
    #expect(rules.next(at: 0) == 0)
    #expect(rules.end(at: end).isEmpty)
    #expect(accepts(opened(at: end + pause - 1, rules), at: end + pause - 1) == (pause == 0))
    #expect(accepts(opened(at: end + pause, rules), at: end + pause))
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
            #expect(wait ?? .max <= 2 * (Rules.period + Rules.patience), "Seed \(seed)")
            count += 1
          }
        }
        if now == nextOffer {
          offers += 1
          nextOffer = offers < 300 ? now + delay() / 4 : .max
          if Bool.random(using: &random) { rules.noteCallback(at: now) }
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
          if request == nil { serve(rules.end(at: now), counting: &servedByPool) }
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
