import Foundation
import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// Threads are added as in a stall, one every 4 ms, whenever the meter does not find them queueing.
@Suite(.plainArithmetic)
struct WakeMeterTests {
  /// Gives the length of a thread's next sleep in milliseconds, from its number, how often it has
  /// slept, and the time.
  private typealias Sleep = (_ thread: Int, _ count: Int, _ now: Double) -> Double

  private let seeds = 1...40

  /// How many threads there are after so many `milliseconds`, up to the most that are counted.
  private func width(after milliseconds: Int, sleep: Sleep) -> Int {
    var meter = WakeMeter(at: 0)
    var threads: [(wake: Double, count: Int)] = []
    for time in stride(from: 0, through: milliseconds, by: 4) {
      let now = Double(time)
      while let next = threads.indices.min(by: { threads[$0].wake < threads[$1].wake }),
        threads[next].wake <= now
      {
        meter.record(1, of: PoolThreadID(number: next))
        threads[next].count += 1
        threads[next].wake += sleep(next, threads[next].count, threads[next].wake)
      }
      meter.review(threads: threads.count, at: .milliseconds(time))
      if !meter.holdsGrowth { threads.append((now + sleep(threads.count, 0, now), 0)) }
      if threads.count == ThreadAllowance.range { break }
    }
    return threads.count
  }

  /// Each sleep lasts until the thread has had its turn at a fair lock.
  private func turns(taking hold: @escaping () -> Double) -> Sleep {
    var free = 0.0
    return { _, _, now in
      free = max(free, now) + hold()
      return free - now
    }
  }

  @Test(arguments: [0.1, 1, 3])
  func threadsThatQueueForALockStayFew(hold: Double) {
    #expect(width(after: 2_000, sleep: turns { hold }) <= 32)
  }

  @Test func soDoMostWhoseTurnsVary() {
    let widths = seeds.map { seed in
      var random = SeededRandom(seed: seed)
      return width(after: 1_000, sleep: turns { .random(in: 0...2, using: &random) })
    }
    #expect(widths.count { $0 <= 32 } >= seeds.count * 9 / 10)
  }

  @Test(arguments: [40.0, 100, 200]) func soDoThoseWhoseLockIsSometimesHeldForLong(hold: Double) {
    var count = 0
    let sleep = turns {
      count += 1
      return count.isMultiple(of: 1_000) ? hold : 1
    }
    #expect(width(after: 6_000, sleep: sleep) <= 32)
  }

  /// The last in line has its turn a little after the others have stopped.
  @Test(arguments: [1.0, 3, 6]) func aStallAfterQueueingGoesWide(hold: Double) {
    let turn = turns { hold }
    #expect(width(after: 4_000) { $2 < 3_000 ? turn($0, $1, $2) : .infinity } == 64)
  }

  @Test(arguments: [1.0, 3, 20, 100])
  func threadsThatPollGoWide(period: Double) {
    #expect(width(after: 256) { _, _, _ in period } == 64)
    for few in [1, 2, 3, 8, 20] {
      #expect(width(after: 1_000) { thread, _, _ in thread < few ? period : .infinity } == 64)
    }
  }

  @Test(arguments: [0.05, 0.3, 1], [5, 20, 100, 500])
  func soDoThoseThatBackOff(first: Double, longest: Double) {
    #expect(
      width(after: 1_000) { _, slept, _ in min(longest, first * pow(2, Double(slept))) } == 64)
  }

  @Test func soDoThoseThatBeginWithShortSleeps() {
    let widths = seeds.map { seed in
      var random = SeededRandom(seed: seed)
      let (count, period) = (
        Int.random(in: 1...30, using: &random), exp(Double.random(in: 1...7, using: &random))
      )
      return width(after: 1_000) { _, slept, _ in slept < count ? 1 : period }
    }
    #expect(widths.allSatisfy { $0 == 64 })
  }

  /// While threads are added, their first wakes keep the total level.
  @Test(arguments: [10, 16, 17, 20], [8, 9, 10.5])
  func soDoThoseWhoseFirstWakesMatchTheLaterOnes(count: Int, period: Double) {
    #expect(width(after: 1_500) { _, slept, _ in slept < count ? 0.6 : period } == 64)
  }

  @Test(arguments: [5.0, 20]) func soDoThoseThatPollAtRandom(mean: Double) {
    for seed in seeds {
      var random = SeededRandom(seed: seed)
      let periods = (0..<64).map { _ in Double.random(in: 0.1...1.9, using: &random) * mean }
      let own = width(after: 1_000) { thread, _, _ in periods[thread] }
      let any = width(after: 1_000) { _, _, _ in .random(in: 0...2 * mean, using: &random) }
      #expect((own, any) == (64, 64), "Seed \(seed)")
    }
  }

  #if os(Linux)
    @Test(.blocking, .enabled(if: FileManager.default.fileExists(atPath: "/proc/self/schedstat")))
    func theKernelCountsAThreadsWakes() throws {
      let probe = ThreadProbe()
      let before = try #require(probe.runCount)
      for _ in 0..<10 { usleep(2_000) }
      #expect((5..<1_000).contains(try #require(probe.runCount) - before))
    }
  #endif
}
