import Testing

@testable import MiniOpsCore

/// When a worker reads the clock, and when it keeps its core, in made-up time.
struct WorkerTimingTests {
  /// Which of the steps, each of so many nanoseconds, end with a reading.
  private func readings(after steps: [Nanoseconds], isSharing: Bool) -> [Int] {
    var (clock, time) = (TurnClock(at: 0), Nanoseconds(0))
    _ = clock.step(isSharing: isSharing, hasSlept: false) { 0 }
    return steps.indices.filter { index in
      time += steps[index]
      return clock.step(isSharing: isSharing, hasSlept: false) { time }
    }
  }

  @Test func aWorkerThatSharesItsThreadTimesEveryLongStep() {
    #expect(readings(after: Array(repeating: 2_000, count: 40), isSharing: true) == Array(0..<40))
    #expect(readings(after: Array(repeating: 2_000, count: 70), isSharing: false) == [31, 63])
  }

  @Test func atMostThreeLongStepsGoUnreadAfterQuickOnes() {
    let steps = [Nanoseconds](repeating: 100, count: 16) + Array(repeating: 1_000_000, count: 6)
    #expect(readings(after: steps, isSharing: true) == Array(0..<8) + [11, 15, 19, 20, 21])
  }

  @Test(arguments: [(false, 10..<40), (true, 1_000..<1_001)])
  func aThreadKeepsItsCoreOnlyWhileThatPays(pays: Bool, expected: Range<Int>) {
    let credit = SpinCredit()
    var keptCount = 0
    for round in 0..<1_000 {
      guard let allowed = credit.take() else { continue }
      keptCount += 1
      credit.settle(spent: allowed, isMet: pays && round % 10 != 9)
    }
    #expect(expected.contains(keptCount))
  }
}
