@preconcurrency import Foundation
import MiniOps
import TestSupport
import Testing

/// Each test runs a program in a process of its own, which uses nothing from `MiniOpsExtras`.
@Suite(.spawning) struct TraceFileTests {
  @Test func theFileIsWrittenAtExitWhereTheProgramBegan() async throws {
    let folder = try Folder()
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      [path = folder.path as String] in
      try #require(chdir(path) == 0)
      try await runProgram(tracingTo: "trace.json")
      try #require(chdir("/") == 0)
      exitWhileObserved()
    }
    let json = try folder.trace()
    #expect(json.events("X").map(\.name) == ["download", "parse"])
    #expect(json.arrows == ["download -> parse"] && warnings(in: result).isEmpty)
  }

  @Test func exitingFromAnOperationShowsWhatWasUnfinished() async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .exitCode(3)) { [path = folder.path as String] in
      setenv("MINIOPS_TRACE", path + "/trace.json", 1)
      let (quitter, follower) = (BlockOperation { exit(3) }, Operation())
      quitter.name = "quitter"
      follower.addDependency(quitter)
      try await onOwnThread(within: Patience.long) {
        OperationQueue().addOperations([quitter, follower], waitUntilFinished: true)
      }
    }
    let json = try folder.trace()
    #expect(json.events("X").map(\.name) == ["quitter (unfinished)"])
    #expect(json.events("b").map(\.name) == ["Operation (unfinished)"])
  }

  @Test func anUnwritablePathGetsOneWarning() async throws {
    let folder = try Folder()
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/no\nsuch/trace.json")
      try await runProgram(tracingTo: path + "/no\nsuch/trace.json")
      exitWhileObserved()
    }
    #expect(
      warnings(in: result) == [
        #"MiniOps: cannot write the trace to "\#(folder.path)/no\nsuch/trace.json": "#
          + "No such file or directory. Set MINIOPS_TRACE to a file that can be written."
      ])
  }

  @Test func aFolderGetsOneWarning() async throws {
    let folder = try Folder()
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      [path = folder.path as String] in
      try await runProgram(tracingTo: path)
      exitWhileObserved()
    }
    #expect(warnings(in: result).map { $0.contains("Is a directory") } == [true])
    #expect(try folder.contents().isEmpty)
  }

  @Test func aPathThatIsLostBeforeExitGetsOneWarning() async throws {
    let folder = try Folder()
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/trace.json")
      try FileManager.default.removeItem(atPath: path)
      exitWhileObserved()
    }
    #expect(warnings(in: result).map { $0.contains("cannot write the trace") } == [true])
  }

  @Test func anEmptyVariableMeansOff() async {
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      try await runProgram(tracingTo: "")
    }
    #expect(warnings(in: result).isEmpty)
  }

  @Test func aFullBufferIsReported() async throws {
    let folder = try Folder()
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      [path = folder.path as String] in
      setenv("MINIOPS_TRACE_CAPACITY", "1", 1)
      try await runProgram(tracingTo: path + "/trace.json")
      exitWhileObserved()
    }
    #expect(try folder.trace().otherData["droppedOperations"] == 1)
    #expect(warnings(in: result).map { $0.contains("Operations dropped: 1.") } == [true])
  }

  @Test func aBadCapacityIsNamedAndIgnored() async throws {
    let folder = try Folder()
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      [path = folder.path as String] in
      setenv("MINIOPS_TRACE_CAPACITY", "-5", 1)
      try await runProgram(tracingTo: path + "/trace.json")
    }
    #expect(try folder.trace().events("X").count == 2)
    #expect(warnings(in: result).map { $0.contains(#"not "-5""#) } == [true])
  }

  @Test(.disabled(if: hasSanitizer, "It leaves a stuck queue, which counts as a leak."))
  func aLongRunKeepsItsLatestAndItsUnfinishedOperations() async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .success) { [path = folder.path as String] in
      setenv("MINIOPS_TRACE_CAPACITY", "3", 1)
      setenv("MINIOPS_TRACE", path + "/trace.json", 1)
      try await onOwnThread(within: Patience.long) {
        let queue = OperationQueue()
        addStuckOperation(named: "early", to: queue)
        for number in 1...50 {
          let operation = Operation()
          operation.name = "\(number)"
          queue.addOperations([operation], waitUntilFinished: true)
        }
        addStuckOperation(named: "late", to: queue)
      }
    }
    let json = try folder.trace()
    #expect(json.events("X").map(\.name) == ["48", "49", "50"])
    #expect(json.events("b").map(\.name) == ["early (unfinished)", "late (unfinished)"])
    #expect(json.otherData["droppedOperations"] == 47)
  }

  // MARK: Replacing a file

  @Test func aProcessThatIsKilledLeavesTheEarlierFile() async throws {
    let folder = try Folder()
    try folder.write("earlier", to: "trace.json")
    await #expect(processExitsWith: .signal(SIGKILL)) { [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/trace.json")
      raise(SIGKILL)
    }
    #expect(try folder.text(of: "trace.json") == "earlier")
    #expect(try folder.contents() == ["trace.json"])
  }

  #if os(Linux)
    @Test func aWriteThatFailsHalfWayLeavesTheEarlierFile() async throws {
      let folder = try Folder()
      try folder.write("earlier", to: "trace.json")
      let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
        [path = folder.path as String] in
        try await runProgram(tracingTo: path + "/trace.json")
        try #require(ProcessProbe.setLimit(RLIMIT_FSIZE, to: 100))
        exitWhileObserved()
      }
      #expect(warnings(in: result).map { $0.contains("File too large") } == [true])
      #expect(try folder.text(of: "trace.json") == "earlier")
      #expect(try folder.contents() == ["trace.json"])
    }
  #endif

  @Test func aLinkAndItsFilesPermissionsAreKept() async throws {
    let folder = try Folder()
    try folder.write("earlier", to: "trace.json")
    try #require(chmod(folder.path + "/trace.json", 0o600) == 0)
    try #require(symlink("trace.json", folder.path + "/link") == 0)
    await #expect(processExitsWith: .success) { [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/link")
    }
    #expect(try folder.trace().events("X").count == 2)
    let attributes = try FileManager.default.attributesOfItem(atPath: folder.path + "/trace.json")
    #expect(attributes[.posixPermissions] as? Int == 0o600)
  }

  @Test func aLinkToAFileThatDoesNotExistYetIsKept() async throws {
    let folder = try Folder()
    try #require(symlink("trace.json", folder.path + "/link") == 0)
    await #expect(processExitsWith: .success) { [path = folder.path as String] in
      try await runProgram(tracingTo: path + "/link")
    }
    #expect(try folder.trace().events("X").count == 2)
  }

  @Test(arguments: ["/dev/stdout", "/dev/fd/1"], [0, O_APPEND])
  func outputThatGoesToAFileIsAddedTo(name: String, flags: Int32) async throws {
    let folder = try Folder()
    await #expect(processExitsWith: .success) {
      [path = folder.path as String, name = name as String, flags = flags as Int32] in
      dup2(open(path + "/log", O_WRONLY | O_CREAT | flags, 0o600), STDOUT_FILENO)
      write(STDOUT_FILENO, "be", 2)
      setvbuf(stdout, nil, _IOFBF, 0)
      print("fore")
      atexit { write(STDOUT_FILENO, "after\n", 6) }
      try await runProgram(tracingTo: name)
      exitWhileObserved()
    }
    let log = try folder.text(of: "log")
    try #require(log.hasPrefix("before\n") && log.hasSuffix("after\n"))
    #expect(try ParsedChromeTrace(Data(log.utf8.dropFirst(7).dropLast(6))).events("X").count == 2)
  }

  @Test func aPipeThatDoesNotBlockGetsTheWholeTrace() async throws {
    let result = await #expect(processExitsWith: .success, observing: [\.standardOutputContent]) {
      try await runProgram(tracingTo: "/dev/stdout")
      OperationQueue().addOperations((0..<2_000).map { _ in .init() }, waitUntilFinished: true)
      try #require(fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK) == 0)
      exitWhileObserved()
    }
    let trace = try ParsedChromeTrace(Data(result?.standardOutputContent ?? []))
    #expect(trace.events("X").count == 2_002)
  }

  @Test func aPipeThatNobodyReadsGetsOneWarning() async throws {
    let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
      var ends: [Int32] = [0, 0]
      try #require(pipe(&ends) == 0 && close(ends[0]) == 0)
      signal(SIGPIPE, SIG_DFL)
      try await runProgram(tracingTo: "/dev/fd/\(ends[1])")
      try await onOwnThread {
        var none = sigset_t()
        pthread_sigmask(SIG_SETMASK, &none, nil)
        exitWhileObserved()
      }
    }
    #expect(warnings(in: result).map { $0.contains("Broken pipe") } == [true])
  }

  @Test func aPipeIsWrittenInPlace() async throws {
    let result = await #expect(processExitsWith: .success, observing: [\.standardOutputContent]) {
      try await runProgram(tracingTo: "/dev/stdout")
      exitWhileObserved()
    }
    #expect(try ParsedChromeTrace(Data(result?.standardOutputContent ?? [])).events("X").count == 2)
  }
}
