import TestSupport
import Testing

@testable import MiniOpsCore

/// Bursts of blocked work, each of which takes all the extra threads that it can afford.
struct BudgetTests {
  private var budget = Budget()
  private var usage = Resources()
  private var now: Nanoseconds = 0
  /// The threads that have left something behind already, and now use it again.
  private var equipped = 0

  private let limits = Resources(memory: .max, descriptors: 1_000, addressSpace: .max, threads: 200)

  /// Returns how many it had. A burst is over before it gets `gain` more than any before it.
  private mutating func burst(leaving cost: Resources, gain: Int = 64) -> Int {
    var count = 0
    read(extras: 0)
    let most = min(64, equipped + gain)
    while count < most && budget.affords(count + 1, within: 0.8, at: now) {
      count += 1
      budget.noteThread(making: count)
      if count > equipped {
        equipped = count
        usage.memory += cost.memory
        usage.descriptors += cost.descriptors
        usage.threads += cost.threads
      }
      read(extras: count)
    }
    budget.forgetLimit()
    now += .milliseconds(5_000)
    return count
  }

  private mutating func read(extras: Int) {
    now += .milliseconds(1)
    budget.record(usage, extras: extras, payers: extras, limits: limits, at: now)
  }

  /// Each is about an eighth of the budget.
  @Test(
    .plainArithmetic,
    arguments: [Resources(memory: 25_000_000), Resources(descriptors: 62), Resources(threads: 12)],
    [1, 2, 64])
  mutating func whatIsLeftBehindCountsAgainstADayOfBursts(cost: Resources, gain: Int) {
    let widths = (0..<17_280).map { _ in burst(leaving: cost, gain: gain) }
    #expect((5...10).contains(widths[20]) && widths[widths.count - 1] <= 13)
  }

  @Test mutating func whatHasBeenGivenBackCountsNoLonger() {
    for gain in [2, 4, 6, 64, 64] {
      #expect(burst(leaving: Resources(threads: 10), gain: gain) == min(gain, 7))
      read(extras: 0)
      (usage, equipped) = (Resources(), 0)
    }
  }

  @Test mutating func everWiderBurstsThatItCannotRefuseDoNotPutOffTheNextTry() {
    for extras in 1...40 {
      read(extras: 0)
      budget.noteThread(making: extras)
      usage.memory += 100_000_000
      read(extras: extras)
    }
    read(extras: 0)
    budget.forgetLimit()
    now += .milliseconds(1_000)
    #expect(burst(leaving: Resources()) == 64)
  }

  @Test mutating func cheapWorkGoesWideAgainAfterDearWork() {
    #expect(burst(leaving: Resources(memory: 300_000_000)) == 1)
    #expect(burst(leaving: Resources(memory: 100_000)) == 64)
  }

  @Test mutating func cheapWorkGoesWideInTheEndAfterMuchDearWork() {
    for _ in 0..<10 { _ = burst(leaving: Resources(memory: 300_000_000)) }
    let widths = (0..<20).map { _ in burst(leaving: Resources(memory: 100_000)) }
    #expect(widths.suffix(5).allSatisfy { $0 == 64 })
  }
}
