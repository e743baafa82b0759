import BenchKit
import Foundation

/// How each figure changed from one saved run to another.
package struct Comparison {
  /// What a figure is of. Figures are compared only if all of it is the same.
  struct Subject: Hashable {
    let workload: String
    let operations: Int
    let rival: String
    let metric: String
    let unit: String

    init(_ record: Document.Record) {
      (workload, operations, rival) = (record.workload, record.operations, record.rival)
      (metric, unit) = (record.metric, record.unit)
    }
  }

  private enum Verdict: String {
    case unchanged = ""
    case slower = "SLOWER"
    case faster = "FASTER"
    case more = "MORE"
    case less = "LESS"
    case nowFails = "NOW FAILS"
    case nowWorks = "NOW WORKS"
    case noSpread = "no spread"
    case onlyOld = "only in old"
    case onlyNew = "only in new"
  }

  /// One figure, as either run has it.
  struct Pair {
    let subject: Subject
    let old: Document.Record?
    let new: Document.Record?
  }

  /// A change in the machine, as the logarithm of a ratio, that deserves a warning.
  private static let largeChange = log(1.25)

  private let old: Document
  private let new: Document
  private let pairs: [Pair]
  private let judgement: Judgement

  package init(from old: Document, to new: Document) {
    (self.old, self.new) = (old, new)
    var unmatched = Dictionary(old.results.map { (Subject($0), $0) }) { first, _ in first }
    let inNew = new.results.map {
      Pair(subject: Subject($0), old: unmatched.removeValue(forKey: Subject($0)), new: $0)
    }
    let onlyInOld = old.results.filter { unmatched[Subject($0)] != nil }
    pairs = inNew + onlyInOld.map { Pair(subject: Subject($0), old: $0, new: nil) }
    judgement = Judgement(pairs)
  }

  private var pairsOfMiniOps: [Pair] {
    pairs.filter { $0.subject.rival == Rival.miniOps.rawValue }
  }

  /// If either run has MiniOps, only its figures count. A rival's alone could never show a slowdown.
  package var hasCommonFigures: Bool {
    (pairsOfMiniOps.isEmpty ? pairs : pairsOfMiniOps).contains { $0.old != nil && $0.new != nil }
  }

  /// The workloads on which MiniOps takes longer, beyond drift and noise, or no longer finishes.
  package var slowdowns: [String] {
    var seen: Set<String> = []
    return pairsOfMiniOps.filter { [.slower, .nowFails].contains(verdict(on: $0)) }
      .map(\.subject.workload).filter { seen.insert($0).inserted }
      + (judgement.mixes?.isSlower == true ? [Workload.mixesName] : [])
  }

  package var warning: String? {
    // Whether `--cores` was given makes no difference, if the count is the same.
    func traits(_ machine: Machine) -> [String] {
      [
        machine.processor, "\(machine.cores)", machine.system, machine.toolchain,
        "\(machine.isDebugBuild)",
      ]
    }
    if traits(old.machine) != traits(new.machine) {
      return "the machines differ, so a change may not be the code's doing"
    }
    if old.machine.settings != new.machine.settings {
      return "the settings differ, so a change may not be the code's doing"
    }
    if judgement.loadChange > Self.largeChange {
      return "one run seems to have shared the cores, so only a large slowdown can show"
    }
    guard abs(judgement.drift ?? 0) > Self.largeChange else { return nil }
    return "the machine's speed changed much between the runs, which can hide a slowdown"
  }

  private func verdict(on pair: Pair) -> Verdict {
    guard let old = pair.old else { return .onlyNew }
    guard let new = pair.new else { return .onlyOld }
    guard let before = old.median else { return new.median == nil ? .unchanged : .nowWorks }
    guard let after = new.median else { return .nowFails }
    guard let oldSpread = old.spread, let newSpread = new.spread else { return .noSpread }
    if pair.subject.unit == Metric.time.unit {
      // A rival's time is the yardstick, and has no finding.
      guard let finding = judgement.findings[pair.subject] else { return .unchanged }
      return finding.isSlower ? .slower : finding.isFaster ? .faster : .unchanged
    }
    // Bytes repeat exactly, so without a floor a change too small to print would be marked.
    let noise = max(oldSpread * before + newSpread * after, before / 1_000)
    guard abs(after - before) > noise else { return .unchanged }
    return after > before ? .more : .less
  }

  package var text: String {
    let heading = ["old: \(old.machine.summary)", "new: \(new.machine.summary)"]
    let (above, below) = (heading.map(\.printable), notes.map(\.printable))
    return [above, ["", table.plain, ""], below].joined().joined(separator: "\n")
  }

  private var table: TextTable {
    var table = TextTable(columns: [
      .left("workload"), .right("size"), .left("rival"), .left("figure"), .right("old"),
      .right("±"), .right("new"), .right("±"), .right("change"), .right("CPU change"),
      .right("beyond drift"), .right("noise"), .left("verdict"),
    ])
    table.rows = pairs.map { pair in
      let subject = pair.subject
      let names = [
        subject.workload, subject.operations.grouped,
        Rival(rawValue: subject.rival)?.title ?? subject.rival, subject.metric,
      ]
      let changes = [
        change(from: pair.old?.median, to: pair.new?.median),
        change(from: pair.old?.cpuNanoseconds, to: pair.new?.cpuNanoseconds),
      ]
      let judged = cells(of: judgement.findings[subject]) + [verdict(on: pair).rawValue]
      return [names, cells(of: pair.old), cells(of: pair.new), changes, judged]
        .joined().map(\.printable)
    }
    return table
  }

  private var notes: [String] {
    let headlines = [
      ("Bare", old.foundationToMiniOps, new.foundationToMiniOps),
      ("Realistic", old.realisticFoundationToMiniOps, new.realisticFoundationToMiniOps),
    ]
    var notes: [String] = []
    for case (let title, let before?, let after?) in headlines {
      notes.append(
        "\(title): Foundation took \(before.geometricMean.times) as long as MiniOps, and now takes "
          + "\(after.geometricMean.times) (lowest: \(before.lowest.times), now \(after.lowest.times))."
      )
    }
    if let mixes = judgement.mixes {
      let cells = cells(of: mixes)
      notes.append(
        "The mixes' mean changed by \(cells[0]) beyond drift, with noise of \(cells[1]).")
    }
    notes.append("Less is better. A time is marked if its change beyond drift exceeds the noise.")
    if let drift = judgement.drift {
      notes.append("Drift is the rivals' change, typically \(change(from: 1, to: exp(drift))).")
    } else if !judgement.findings.isEmpty {
      notes.append("Both runs need the same rival to tell the machine's drift from a change.")
    }
    if pairs.contains(where: { verdict(on: $0) == .noSpread }) {
      notes.append("A figure from one sample has no spread, so its change is not judged.")
    }
    if !slowdowns.isEmpty {
      notes.append("MiniOps got slower on: \(slowdowns.joined(separator: ", ")).")
    } else if judgement.findings.isEmpty {
      notes.append("No time of MiniOps could be judged.")
    } else {
      notes.append("MiniOps did not get slower, beyond drift and noise.")
    }
    return notes
  }

  private func cells(of record: Document.Record?) -> [String] {
    guard let record, let median = record.median else { return [record?.status ?? "", ""] }
    let metric = Metric(rawValue: record.metric).flatMap { $0.unit == record.unit ? $0 : nil }
    let value = metric?.text(for: median) ?? "\(median.significant) \(record.unit)"
    return [value, record.spread?.percent ?? ""]
  }

  private func cells(of finding: Judgement.Finding?) -> [String] {
    guard let finding else { return ["", ""] }
    return [change(from: 1, to: exp(finding.change)), (exp(finding.noise) - 1).percent]
  }

  private func change(from before: Double?, to after: Double?) -> String {
    guard let before, let after, before > 0 else { return "" }
    return String(format: "%+.1f%%", (after / before - 1) * 100)
  }
}
