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

  @Test(.spawning) func aTestIsChargedOnlyItsShareOfTheTime() async {
    await #expect(processExitsWith: .success) {
      let (started, done) = (Locked(0), Gate())
      await withThrowingTaskGroup { others in
        for _ in 0..<5 {
          others.addTask {
            try await onOwnThread {
              started.update { $0 += 1 }
              try done.wait()
            }
          }
        }
        others.addTask {
          try await onOwnThread(within: 1) {
            defer { done.open() }
            try eventually { started.value == 5 }
            Thread.sleep(forTimeInterval: 1.5)
          }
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
