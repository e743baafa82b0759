import Foundation
import MiniOps
import TestSupport
import Testing

/// Each test runs a program in a process of its own, and ends it with a signal.
@Suite(.spawning) struct TraceSignalTests {
  @Test(arguments: [SIGINT, SIGTERM])
  func aSignalWritesTheTraceAndThenEndsTheProcess(number: Int32) async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .signal(number)) {
      [path = folder.path as String, number = number as Int32] in
      signal(number, SIG_DFL)
      try await runProgram(tracingTo: path + "/trace.json")
      addStuckOperation(named: "stuck", to: OperationQueue())
      // Twice, as `timeout` sends it.
      kill(getpid(), number)
      kill(getpid(), number)
      try await Task.sleep(for: .seconds(Patience.long))
    }
    let json = try folder.trace()
    #expect(json.events("X").map(\.name) == ["download", "parse"])
    #expect(json.events("b").map(\.name) == ["stuck (unfinished)"])
    #expect(try folder.contents() == ["trace.json"])
  }

  @Test func aProgramThatExitsMeanwhileStillEndsByTheSignal() async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .signal(SIGTERM)) { [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/trace.json")
      signalThisThread(SIGTERM)
      exitWhileObserved()
    }
    #expect(try folder.trace().events("X").count == 2)
  }

  @Test func aSignalStillEndsAnExitThatHangsAfterTheTrace() async throws {
    await #expect(processExitsWith: .signal(SIGTERM)) {
      atexit { signalThisThread(SIGTERM) }
      try await runProgram(tracingTo: "/dev/null")
    }
  }

  @Test func theProgramsOwnHandlingIsLeftAlone() async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .exitCode(7)) { [path = folder.path as String] in
      signal(SIGINT, SIG_IGN)
      signal(SIGTERM) { _ in _exit(7) }
      try await runProgram(tracingTo: path + "/trace.json")
      signalThisThread(SIGINT)
      signalThisThread(SIGTERM)
    }
    #expect(try folder.contents().isEmpty)
  }

  @Test func aLaterHandlerThatCallsTheOneBeforeItIsLeftAlone() async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .success) { [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/trace.json")
      let earlier = try #require(signal(SIGTERM) { _ in })
      earlier(SIGTERM)
    }
    #expect(try folder.trace().events("X").count == 2)
  }

  @Test(arguments: [false, true])
  func theCodeAfterAnInterruptedSleepNeverRuns(isHandlerPutBack: Bool) async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .signal(SIGINT)) {
      [path = folder.path as String, isHandlerPutBack = isHandlerPutBack as Bool] in
      signal(SIGINT, SIG_DFL)
      try await runProgram(tracingTo: path + "/trace.json")
      if isHandlerPutBack { signal(SIGINT, signal(SIGINT, SIG_IGN)) }
      try await onOwnThread { sleepUntilInterrupted(thenCreating: path + "/after") }
    }
    #expect(try folder.contents() == ["trace.json"])
  }

  @Test func aDescriptorThatWasReusedIsNotWrittenTo() async throws {
    let folder = try Folder()
    try folder.write("untouched", to: "own")
    await #expect(processExitsWith: .signal(SIGTERM)) { [path = folder.path as String] in
      let isOpen: (Int32) -> Bool = { fcntl($0, F_GETFD) >= 0 }
      let earlier = (0..<256).filter(isOpen)
      try await runProgram(tracingTo: path + "/trace.json")
      let file = open(path + "/own", O_WRONLY)
      for number in (0..<256).filter(isOpen) where !earlier.contains(number) { dup2(file, number) }
      signalThisThread(SIGTERM)
    }
    #expect(try folder.text(of: "own") == "untouched")
    #expect(try folder.trace().events("X").count == 2)
  }

  #if os(Linux)
    /// The trace goes to a pipe that is not read at first, so the writing lasts as long as need be.
    @Test(
      .disabled(if: hasThreadSanitizer, "It puts off a signal until the thread's next call."),
      arguments: [false, true])
    func noThreadOfTheProgramRunsWhileTheFileIsWritten(exits: Bool) async throws {
      let folder = try Folder()
      try #require(mkfifo(folder.path + "/trace.json", 0o600) == 0)
      let mayBegin = AsyncStream.makeStream(of: Void.self)
      let program = Task { [path = folder.path] in
        // A program is held still for 30 seconds at most, and the reader may wait longer for its turn.
        for await _ in mayBegin.stream {}
        await #expect(processExitsWith: exits ? .exitCode(3) : .signal(SIGTERM)) {
          [path = path as String, exits = exits as Bool] in
          try await runProgram(tracingTo: path + "/trace.json")
          // More than a pipe holds.
          let operations = (0..<2_000).map { _ in Operation() }
          OperationQueue().addOperations(operations, waitUntilFinished: true)
          try startTickers(appendingTo: path + "/ticks")
          if exits { exit(3) } else { signalThisThread(SIGTERM) }
        }
      }
      try await onOwnThread { [path = folder.path] in
        mayBegin.continuation.finish()
        let pipe = try #require(FileHandle(forReadingAtPath: path + "/trace.json"))
        let ticks = { FileManager.default.contents(atPath: path + "/ticks")?.count }
        // On a busy machine the last thread may take a while to be reached.
        try eventually {
          let earlier = ticks()
          Thread.sleep(forTimeInterval: 4 * Patience.brief)
          return ticks() == earlier
        }
        let json = try ParsedChromeTrace(pipe.readDataToEndOfFile())
        #expect(json.events("X").count > 2_000)
      }
      _ = await program.value
    }

    /// Its threads are likely to be stopped inside locks that the writer needs.
    @Test(.disabled(if: hasSanitizer, "Its own locks spin."), arguments: 0..<4)
    func aBusyProgramIsTracedAndItsSleeperStaysAsleep(round: Int) async throws {
      let folder = try Folder()
      await #expect(processExitsWith: .signal(SIGINT)) { [path = folder.path as String] in
        signal(SIGINT, SIG_DFL)
        setenv("MINIOPS_TRACE_CAPACITY", "1000", 1)
        try await runProgram(tracingTo: path + "/trace.json")
        let batches = Locked(0)
        for _ in 0..<4 {
          Thread.detachNewThread {
            while batches.increment() > 0 {
              OperationQueue().addOperations(
                (0..<100).map { _ in .init() }, waitUntilFinished: true)
            }
          }
        }
        try await onOwnThread {
          try batches.wait { $0 > 20 }
          sleepUntilInterrupted(thenCreating: path + "/after")
        }
      }
      #expect(try folder.contents() == ["trace.json"])
      #expect(try folder.trace().events("X").count >= 1_000)
    }

    @Test func aLaterSignalEndsAProgramWhoseTraceCannotBeWritten() async throws {
      let folder = try Folder()
      try #require(mkfifo(folder.path + "/trace.json", 0o600) == 0)
      await #expect(processExitsWith: .signal(SIGTERM)) { [path = folder.path as String] in
        try await runProgram(tracingTo: path + "/trace.json")
        try await onOwnThread {
          // It stands for the user, so it must not be suspended.
          blockEverySignal()
          try eventually { kill(getpid(), SIGTERM) != 0 }
        }
      }
    }
  #endif
}

/// Returns only after the handler has run. Dispatch's threads block signals, so it unblocks this one.
private func signalThisThread(_ number: Int32) {
  var none = sigset_t()
  sigemptyset(&none)
  pthread_sigmask(SIG_SETMASK, &none, nil)
  raise(number)
}

/// The signal is pending as the sleep begins, so it is certain to be the sleep that it interrupts.
private func sleepUntilInterrupted(thenCreating path: String) {
  var (all, none) = (sigset_t(), sigset_t())
  sigfillset(&all)
  sigemptyset(&none)
  pthread_sigmask(SIG_SETMASK, &all, nil)
  raise(SIGINT)
  sigsuspend(&none)
  close(creat(path, 0o600))
}

/// Keeps every kind of thread appending to a file: a plain one, Dispatch's, MiniOps' and Swift's.
private func startTickers(appendingTo path: String) throws {
  let (file, started) = (open(path, O_WRONLY | O_CREAT | O_APPEND, 0o600), Locked(0))
  let tick: @Sendable () -> Void = {
    started.increment()
    while write(file, ".", 1) == 1 { usleep(1_000) }
  }
  Thread.detachNewThread(tick)
  DispatchQueue(label: "ticker").async(execute: tick)
  OperationQueue().addOperation(tick)
  Task.detached(priority: .high) { tick() }
  try started.wait { $0 == 4 }
}
