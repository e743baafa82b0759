@preconcurrency import Foundation
import MiniOps
import TestSupport
import Testing

// An exit ends as it would have with no trace to write.
extension TraceFileTests {
  @Test func aSecondExitMeanwhileChangesNeitherTheStatusNorTheTrace() async throws {
    let folder = try Folder()
    try #require(mkfifo(folder.path + "/pipe", 0o600) == 0)
    await #expect(processExitsWith: .exitCode(3)) { [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/pipe")
      // More than a pipe holds, so the first exit lasts until it is read.
      OperationQueue().addOperations((0..<2_000).map { _ in .init() }, waitUntilFinished: true)
      let (opened, upCount) = (DispatchSemaphore(value: 0), Locked(0))
      for isReader in [false, true] {
        Thread.detachNewThread {
          blockEverySignal()
          upCount.increment()
          let pipe = open(path + "/pipe", O_RDONLY)
          guard isReader else {
            opened.signal()
            exit(0)
          }
          opened.wait()
          Thread.sleep(forTimeInterval: 4 * Patience.brief)
          _ = FileHandle(fileDescriptor: pipe).readDataToEndOfFile()
        }
      }
      try upCount.wait { $0 == 2 }
      exit(3)
    }
  }

  @Test func anExitHandlerCanStillUseThreadsThatWereAsleep() async throws {
    await #expect(processExitsWith: .exitCode(5)) {
      enum Poller {
        static let state = Locked("new")
        static let hasStopped = DispatchSemaphore(value: 0)
      }
      atexit {
        Poller.state.update { $0 = "stopping" }
        Poller.hasStopped.wait()
        _exit(5)
      }
      Thread.detachNewThread {
        Poller.state.update { $0 = "polling" }
        while Poller.state.value == "polling" { usleep(100_000) }
        Poller.hasStopped.signal()
      }
      try Poller.state.wait { $0 == "polling" }
      try await runProgram(tracingTo: "/dev/null")
    }
  }

  @Test(.disabled(if: hasSanitizer, "The trace that is given up is reported as a leak."))
  func anExitThatHoldsALockTheTraceNeedsGetsOneWarning() async throws {
    let result = await #expect(processExitsWith: .exitCode(7), observing: [\.standardErrorContent])
    {
      try await runProgram(tracingTo: "/dev/stdout")
      flockfile(stdout)
      exit(7)
    }
    #expect(warnings(in: result).map { $0.contains("while a lock was held") } == [true])
  }

  @Test func aPrintThatWaitsForASlowReaderIsNotTakenForThat() async throws {
    let result = await #expect(processExitsWith: .exitCode(7), observing: [\.standardErrorContent])
    {
      var ends: [Int32] = [0, 0]
      try #require(pipe(&ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0)
      try await runProgram(tracingTo: "/dev/stdout")
      let upCount = Locked(0)
      Thread.detachNewThread {
        flockfile(stdout)
        upCount.increment()
        print(String(repeating: "x", count: 2_000_000))
        funlockfile(stdout)
      }
      Thread.detachNewThread { [pipe = ends[0]] in
        blockEverySignal()
        upCount.increment()
        // A lock that stays held is given up on after three seconds.
        Thread.sleep(forTimeInterval: 3.5)
        _ = FileHandle(fileDescriptor: pipe).readDataToEndOfFile()
      }
      try upCount.wait { $0 == 2 }
      exit(7)
    }
    #expect(warnings(in: result) == [])
  }

  @Test func aSlowExitLeavesAnIgnoredSignalIgnored() async throws {
    let folder = try Folder()
    try #require(mkfifo(folder.path + "/pipe", 0o600) == 0)
    await #expect(processExitsWith: .exitCode(3)) { [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/pipe")
      signal(SIGTERM, SIG_IGN)
      let isUp = Locked(false)
      Thread.detachNewThread {
        blockEverySignal()
        isUp.update { $0 = true }
        // After two seconds MiniOps gives up the signals that are its own.
        Thread.sleep(forTimeInterval: 2.5)
        kill(getpid(), SIGTERM)
        _ = FileHandle(forReadingAtPath: path + "/pipe")?.readDataToEndOfFile()
      }
      try isUp.wait { $0 }
      exit(3)
    }
  }
}
