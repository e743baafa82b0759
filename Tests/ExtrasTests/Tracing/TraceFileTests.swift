import Foundation
import MiniOps
import TestSupport
import Testing

/// Each test runs a program in a process of its own, which uses nothing from `MiniOpsExtras`.
@Suite struct TraceFileTests {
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
}

private func runProgram(tracingTo path: String) async throws {
  setenv("MINIOPS_TRACE", path, 1)
  try await onOwnThread(within: Patience.long) {
    let (download, parse) = (Operation(), Operation())
    (download.name, parse.name) = ("download", "parse")
    parse.addDependency(download)
    OperationQueue().addOperations([download, parse], waitUntilFinished: true)
  }
}

/// An exit test ignores what is printed after its body has returned, as exit handlers do.
private func exitWhileObserved() { exit(0) }

private func warnings(in result: ExitTest.Result?) -> [String] {
  String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
    .split(separator: "\n").filter { $0.hasPrefix("MiniOps:") }.map(String.init)
}

/// A new folder, removed with this object.
private final class Folder {
  let path = FileManager.default.temporaryDirectory.appending(path: "\(UUID())").path

  init() throws {
    try FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
  }

  deinit { try? FileManager.default.removeItem(atPath: path) }

  func trace() throws -> ParsedChromeTrace {
    try ParsedChromeTrace(Data(contentsOf: URL(fileURLWithPath: path + "/trace.json")))
  }
}
