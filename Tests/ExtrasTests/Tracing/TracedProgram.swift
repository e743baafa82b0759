import Foundation
import MiniOps
import TestSupport
import Testing

// What the tests of `MINIOPS_TRACE` share.

func addStuckOperation(named name: String, to queue: OperationQueue) {
  let operation = Operation()
  operation.name = name
  operation.addDependency(Operation())
  queue.addOperation(operation)
}

func runProgram(tracingTo path: String) async throws {
  setenv("MINIOPS_TRACE", path, 1)
  try await onOwnThread(within: Patience.long) {
    let (download, parse) = (Operation(), Operation())
    (download.name, parse.name) = ("download", "parse")
    parse.addDependency(download)
    OperationQueue().addOperations([download, parse], waitUntilFinished: true)
  }
}

/// The calling thread is then never suspended.
func blockEverySignal() {
  var all = sigset_t()
  sigfillset(&all)
  pthread_sigmask(SIG_BLOCK, &all, nil)
}

/// An exit test ignores what is printed after its body has returned, as exit handlers do.
func exitWhileObserved() { exit(0) }

func warnings(in result: ExitTest.Result?) -> [String] {
  String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
    .split(separator: "\n").filter { $0.hasPrefix("MiniOps:") }.map(String.init)
}

/// A new folder, removed with this object.
final class Folder {
  let path = FileManager.default.temporaryDirectory.appending(path: "\(UUID())").path

  init() throws {
    try FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
  }

  deinit { try? FileManager.default.removeItem(atPath: path) }

  func contents() throws -> [String] { try FileManager.default.contentsOfDirectory(atPath: path) }

  func text(of name: String) throws -> String {
    try String(contentsOfFile: path + "/" + name, encoding: .utf8)
  }

  func write(_ text: String, to name: String) throws {
    try text.write(toFile: path + "/" + name, atomically: false, encoding: .utf8)
  }

  func trace() throws -> ParsedChromeTrace {
    try ParsedChromeTrace(Data(contentsOf: URL(fileURLWithPath: path + "/trace.json")))
  }
}
