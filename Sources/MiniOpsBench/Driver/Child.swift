import BenchKit
import Foundation

/// A process that measures one cell, so that a crash or a hang costs only that cell.
///
/// For each line it is sent, it takes one sample and answers with an `Outcome` as a line of JSON.
package final class Child {
  private let process = Process()
  private let requests = Pipe()
  private let replies = Pipe()
  private let exited = DispatchGroup()

  package init(executable: URL, arguments: [String]) throws {
    // A request to a dead child must fail without ending this process.
    signal(SIGPIPE, SIG_IGN)
    process.executableURL = executable
    process.arguments = arguments
    // Printing a backtrace is slow enough to pass for a hang.
    process.environment = ProcessInfo.processInfo.environment
      .merging(["SWIFT_BACKTRACE": "enable=no"]) { chosen, _ in chosen }
    process.standardInput = requests
    process.standardOutput = replies
    process.terminationHandler = { [exited] _ in exited.leave() }
    exited.enter()
    do {
      try process.run()
    } catch {
      exited.leave()
      throw error
    }
  }

  package func sample(timeLimit: Double) -> Outcome {
    let deadline = Meter.now + Int(timeLimit * 1e9)
    let newline = UInt8(ascii: "\n")
    try? requests.fileHandleForWriting.write(contentsOf: [newline])

    var line = Data()
    while line.last != newline {
      guard waitForReply(until: deadline) else {
        end(grace: 0)
        return .timedOut
      }
      let more = replies.fileHandleForReading.availableData
      guard !more.isEmpty else {
        end()
        let cause = process.terminationReason == .uncaughtSignal ? "signal" : "exit status"
        return .crashed("\(cause) \(process.terminationStatus)")
      }
      line += more
    }
    return (try? JSONDecoder().decode(Outcome.self, from: line)) ?? .crashed("unreadable answer")
  }

  /// Asks the process to leave, and kills it if it has not after `grace` seconds.
  package func end(grace: Double = 5) {
    try? requests.fileHandleForWriting.close()
    guard exited.wait(timeout: .now() + grace) == .timedOut else { return }
    kill(process.processIdentifier, SIGKILL)
    exited.wait()
  }

  private func waitForReply(until deadline: Int) -> Bool {
    let descriptor = replies.fileHandleForReading.fileDescriptor
    var watch = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
    while case let left = deadline - Meter.now, left > 0 {
      if poll(&watch, 1, Int32(left / 1_000_000 + 1)) > 0 { return true }
    }
    return false
  }
}

/// The child's own side.
extension Child {
  static let flag = "--serve-cell"

  static func arguments(for cell: Cell) -> [String] {
    [flag, cell.workload.rawValue, cell.rival.rawValue, String(cell.size)]
  }

  /// Answers requests until there are no more, if `arguments` name a cell. Otherwise it returns.
  static func serveIfAsked(_ arguments: [String]) throws {
    guard arguments.count == 4, arguments[0] == flag,
      let workload = Workload(rawValue: arguments[1]),
      let trial = Rival(rawValue: arguments[2])?.trial(for: workload),
      let size = Int(arguments[3]), size > 0
    else { return }

    // Listening on another thread ends even a hung child when its parent goes away.
    let requested = DispatchSemaphore(value: 0)
    Thread.detachNewThread {
      while readLine() != nil { requested.signal() }
      _exit(0)
    }
    let sampler = Sampler(workload, size: size)
    while true {
      requested.wait()
      let outcome: Outcome
      do {
        outcome = .measured([try sampler.sample(trial)])
      } catch {
        outcome = .failedCheck(error.message)
      }
      try FileHandle.standardOutput.write(contentsOf: JSONEncoder().encode(outcome) + [0x0A])
    }
  }
}
