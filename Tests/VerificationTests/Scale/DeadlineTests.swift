import Foundation
import TestSupport
import Testing

/// The long tests rely on deadlines that move while they make progress, and pass when they do not.
@Suite struct DeadlineTests {
  /// A wait checks its deadline ten times in each limit, so a hundred checks take ten limits.
  @Test(.blocking, arguments: [false, true])
  func aWaitOutlastsItsLimitWhileThereIsProgress(byBeating: Bool) {
    var checks = 0
    func progress() -> Int {
      checks += 1
      if byBeating { Heartbeat.current.beat() }
      return byBeating ? 0 : checks
    }
    #expect(throws: Never.self) {
      try eventually(stallingAtMost: 0.01, progress: progress) { checks > 100 }
    }
  }

  /// In a process of its own, since other tests would put the deadline off.
  @Test(.spawning) func aWaitFailsOnceProgressStops() async {
    await #expect(processExitsWith: .success) {
      var checks = 0
      func progress() -> Int {
        checks += 1
        return min(checks, 30)
      }
      #expect(throws: TimedOut.self) {
        try eventually(stallingAtMost: 0.01, progress: progress) { checks > 100 }
      }
      #expect(checks == 40)
    }
  }

  @Test(.blocking) func aBackgroundCallBeatsForItsTest() throws {
    #expect(try withDeadline { Heartbeat.current } === Heartbeat.current)
  }

  @Test(.spawning) func aTestThatHangsEndsItsProcess() async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      try await onOwnThread(within: 0.5) { Thread.sleep(forTimeInterval: Patience.long) }
    }
    expectTrap(result, mentioning: "hangs")
  }

  @Test(.spawning) func aTestIsChargedOnlyItsShareBesideOthersThatCompute() async {
    await #expect(processExitsWith: .success) {
      await Self.outlastLimit { done in while !done.isOpen {} }
    }
  }

  @Test(.spawning) func testsThatOnlyWaitDoNotPutOffAnothersDeadline() async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      await Self.outlastLimit(for: 5) { done in done.pass() }
    }
    expectTrap(result, mentioning: "hangs")
  }

  /// Runs a test that has a limit of a second and makes no progress, beside five `others`.
  private static func outlastLimit(
    for seconds: TimeInterval = 1.5, beside others: @escaping @Sendable (_ done: Gate) -> Void
  ) async {
    let done = Gate()
    await withThrowingTaskGroup { tests in
      for _ in 0..<5 { tests.addTask { try await onOwnThread { others(done) } } }
      tests.addTask {
        try await onOwnThread(within: 1) {
          Thread.sleep(forTimeInterval: seconds)
          done.open()
        }
      }
    }
  }

  @Test(.spawning) func aTestThatComputesForEverEndsItsProcessDespiteItsProgress() async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      try await onOwnThread(within: 3) {
        for _ in 0..<100_000 {
          compute(for: .milliseconds(1))
          Heartbeat.current.beat()
        }
      }
    }
    expectTrap(result, mentioning: "has computed")
  }
}
