import BenchDriver
import BenchKit
import BenchReplay
import Foundation

/// A trace of format 2, written by hand so that a test needs no clock. Times are in milliseconds.
///
/// Each operation is recorded as running after all those before it.
struct MadeUpTrace {
  var header: [String: Any] = [
    "formatVersion": 2, "droppedOperations": 0, "droppedDependencies": 0,
  ]
  private var events: [[String: Any]] = []
  private var queueNames: [String] = []
  private var operationCount = 0
  private var now = 0.0
  private var slept = 0.0

  init(queue name: String = "work", limit: Int = -1, _ settings: [String: Any] = [:]) {
    addQueue(name, limit: limit, settings)
  }

  mutating func addQueue(_ name: String, limit: Int, _ settings: [String: Any] = [:]) {
    queueNames.append(name)
    let args = settings.merging(["queue_id": queueNames.count, "limit": limit]) { $1 }
    events.append(["ph": "i", "cat": "queue", "name": name, "ts": 0, "args": args])
  }

  /// Has the adding thread sleep.
  mutating func pause(_ time: Double) {
    now += time
    slept += time
  }

  /// Adds to the latest queue. `NSNull` among the `fields` takes one away.
  @discardableResult
  mutating func add(
    _ name: String, computes: Double = 0, sleeps: Double = 0, after dependencies: [Int] = [],
    isAsync: Bool = false, _ fields: [String: Any] = [:]
  ) -> Int {
    let (start, duration) = (now * 1_000, (computes + sleeps) * 1_000)
    let args: [String: Any] = [
      "id": operationCount, "queue": queueNames.last ?? "", "queue_id": queueNames.count,
      "outcome": "finished", "kind": "block", "dependencies": dependencies,
      "added_us": slept * 1_000, "started_us": start, "finished_us": start + duration,
      "body": ["computed_us": computes * 1_000, "slept_us": sleeps * 1_000], "caller": caller,
    ]
    events.append([
      "ph": isAsync ? "b" : "X", "cat": isAsync ? "asynchronous" : "operation", "name": name,
      "ts": start, "dur": duration, "args": args.merging(fields) { $1 },
    ])
    now += computes + sleeps
    operationCount += 1
    return operationCount - 1
  }

  mutating func call(_ fields: [String: Any]) {
    let args: [String: Any] = ["added_before": operationCount, "caller": caller]
    events.append([
      "ph": "i", "cat": "call", "ts": now * 1_000, "args": args.merging(fields) { $1 },
    ])
  }

  private var caller: [String: Any] { ["thread": 1, "computed_us": 0, "slept_us": slept * 1_000] }

  func json() throws -> Data {
    try JSONSerialization.data(withJSONObject: ["otherData": header, "traceEvents": events])
  }

  func replay(limit: Int? = nil, cores: Int = 2) throws -> Replay {
    try Replay(Trace(json: json()), limit: limit, cores: cores)
  }
}

var neverStarted: [String: Any] {
  ["outcome": "unfinished", "started_us": NSNull(), "finished_us": NSNull()]
}

/// What commit 76614bb wrote for a small program.
let format1Path = URL(filePath: #filePath)
  .appending(path: "../../../Sources/MiniOpsBench/Formats/trace-1.json").standardized.path

extension Replay {
  /// The report, had each contender taken these seconds. MiniOps takes the ideal time by default.
  func report(_ seconds: [Contender: Double] = [:], rounds: Int = 3) -> ReplayReport {
    let outcomes = seconds.merging([.miniOps: idealSeconds]) { given, _ in given }
      .mapValues {
        Outcome.measured(
          Array(repeating: Sample(values: [$0 * 1e9], cpuNanoseconds: 0), count: rounds))
      }
    let machine = Machine(
      processor: "Any", cores: cores, system: "Linux", toolchain: "Swift 6", isDebugBuild: false)
    return ReplayReport(
      self, options: ReplayOptions(),
      outcomes: outcomes.merging([.foundation: .timedOut]) { given, _ in given }, timeLimit: 30,
      machine: machine)
  }
}

extension Double {
  /// From seconds, without the error of adding fractions up.
  var milliseconds: Double { (self * 1e6).rounded() / 1e3 }
}

/// Why `read` refused, or nil if it did not.
func refusal(_ read: () throws -> Any) -> String? {
  do {
    _ = try read()
    return nil
  } catch {
    return (error as? ReplayError)?.cause
  }
}
