import BenchKit
import BenchReplay
import Foundation

/// The times of a replay, as text or JSON.
package struct ReplayReport {
  /// With fewer, the quartiles say too little of the noise.
  static let fewestRoundsToJudge = 3

  let replay: Replay
  let options: ReplayOptions
  private let outcomes: [Contender: Outcome]
  private let timeLimit: Double
  private let machine: Machine

  package init(
    _ replay: Replay, options: ReplayOptions, outcomes: [Contender: Outcome], timeLimit: Double,
    machine: Machine
  ) {
    (self.replay, self.options, self.outcomes) = (replay, options, outcomes)
    (self.timeLimit, self.machine) = (timeLimit, machine)
  }

  /// Nil unless it ran to the end.
  func seconds(on contender: Contender) -> Estimate? { Estimate(samples(of: contender)) }

  var roundCount: Int { outcomes.values.map(\.samples.count).max() ?? 0 }

  private func samples(of contender: Contender) -> [Double] {
    (outcomes[contender]?.samples ?? []).map { $0.values[0] / 1e9 }
  }

  /// Why a contender has no time, or nil if it has one.
  package func problem(of contender: Contender) -> String? {
    guard let outcome = outcomes[contender], outcome.samples.isEmpty else { return nil }
    return outcome == .timedOut
      ? "\(contender.title) did not finish within \(timeLimit.asTime). --time-limit allows more."
      : "\(contender.title) \(outcome.status) (\(outcome.detail ?? "no cause is known"))."
  }

  package func text(as format: Format) throws -> String {
    if format == .json { return try json() }
    var table = TextTable(columns: [.left(""), .right("time"), .right("spread")])
    for contender in Contender.allCases {
      let estimate = seconds(on: contender)
      table.rows.append([
        contender.title, estimate?.median.asTime ?? outcomes[contender]?.status ?? "",
        estimate?.spread.map { "±" + $0.percent } ?? "",
      ])
    }
    table.rows.append(["Recorded, while tracing", replay.recordedSeconds.asTime, ""])
    table.rows.append(["Lower bound", replay.lowerBoundSeconds.asTime, ""])

    let subject = "\(replay.operationCount.of("operation")) on \(replay.queueCount.of("queue"))"
    let limit = options.limit.map { $0 < 0 ? ", at the default limit" : ", at limit \($0)" } ?? ""
    let paragraphs = [comparison, verdict?.text].compactMap { $0?.printable.wrapped }
    let list = notes.map { "- " + $0.printable.wrapped.replacing("\n", with: "\n  ") }
    let heading =
      "Replay of \(options.path.printable): \(subject)\(limit)\n"
      + "\(machine.summary); \(roundCount.of("round"))"
    return ([heading, table.plain] + paragraphs + [list.joined(separator: "\n")])
      .joined(separator: "\n\n")
  }

  private var comparison: String? {
    guard let ours = seconds(on: .miniOps), let theirs = seconds(on: .foundation) else {
      return nil
    }
    let ratio = theirs.median / ours.median
    if abs(ratio - 1) < 0.05 || ours.quartiles.overlaps(theirs.quartiles) {
      return "Switching makes no clear difference to this program."
    }
    let gain =
      ratio > 1
      ? "\(ratio.times) as fast on MiniOps as on Foundation"
      : "\((1 / ratio).times) as fast on Foundation as on MiniOps"
    return roundCount >= Self.fewestRoundsToJudge
      ? "This program is \(gain)."
      : "In \(roundCount.of("round")) it was \(gain), which may be chance. "
        + "Try --samples \(Self.fewestRoundsToJudge)."
  }

  // MARK: JSON

  /// A value that is written as null when it is missing, so that its key is always there.
  private struct Nullable<Value: Encodable>: Encodable {
    let value: Value?

    func encode(to encoder: any Encoder) throws {
      var container = encoder.singleValueContainer()
      try container.encode(value)
    }
  }

  private struct Fields: Encodable {
    let formatVersion = 1
    let traceFormatVersion: Int
    let machine: Machine
    let limit: Int?
    let recordedSeconds, lowerBoundSeconds: Double
    let miniOpsSeconds, foundationSeconds, criticalPathFirstSeconds: Nullable<Double>
    let samples: [String: [Double]]
    let limitedBy: Nullable<Bottleneck>
    let verdict, queue: String?
    let operations: [String]?
    let operationCount, droppedOperationCount, unfinishedOperationCount: Int
    let notes: [String]
  }

  private func json() throws -> String {
    func median(_ contender: Contender) -> Nullable<Double> {
      Nullable(value: seconds(on: contender)?.median)
    }
    let verdict = verdict
    let fields = Fields(
      traceFormatVersion: replay.formatVersion, machine: machine, limit: options.limit,
      recordedSeconds: replay.recordedSeconds, lowerBoundSeconds: replay.lowerBoundSeconds,
      miniOpsSeconds: median(.miniOps), foundationSeconds: median(.foundation),
      criticalPathFirstSeconds: median(.criticalPathFirst),
      samples: Dictionary(
        uniqueKeysWithValues: outcomes.keys.map { ($0.rawValue, samples(of: $0)) }),
      limitedBy: Nullable(value: verdict?.bottleneck), verdict: verdict?.text,
      queue: verdict?.queue, operations: verdict?.operations, operationCount: replay.operationCount,
      droppedOperationCount: replay.caveats.dropped,
      unfinishedOperationCount: replay.caveats.unfinished, notes: notes)
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
    return String(decoding: try encoder.encode(fields), as: UTF8.self)
  }
}

extension Double {
  /// From seconds, in the unit that suits it.
  var asTime: String {
    self >= 1
      ? significant + " s"
      : self >= 1e-3 ? (self * 1e3).significant + " ms" : (self * 1e9).microseconds
  }
}

extension Int {
  /// With a noun that has a regular plural.
  func of(_ noun: String) -> String { "\(grouped) \(noun)\(self == 1 ? "" : "s")" }
}
