import BenchKit
import Foundation

package enum Format: String, CaseIterable, Sendable {
  case table, markdown, csv, json
}

extension Report {
  package func text(as format: Format) throws -> String {
    switch format {
    case .table where options.isSummary, .markdown where options.isSummary:
      ([heading] + Summary(self).blocks(asMarkdown: format == .markdown)).joined(separator: "\n\n")
    case .table: page(tables.map(\.plain), notes: notes)
    case .markdown: page(tables.map(\.markdown), notes: notes.map { "- " + $0 })
    case .csv: Document(self).csv
    case .json: try Document(self).json()
    }
  }

  private func page(_ tables: [String], notes: [String]) -> String {
    ([heading] + tables + [notes.joined(separator: "\n")]).joined(separator: "\n\n")
  }

  private var tables: [TextTable] {
    switch options.mode {
    case .standard: [comparisonTable, programTable, mixTable].filter { !$0.rows.isEmpty }
    case .scaling: [scalingTable]
    case .efficiency: [efficiencyTable, granularityTable]
    }
  }

  private var heading: String {
    let counts = Set(rows.map(\.samples.count)).subtracting([0]).sorted()
    guard let fewest = counts.first, let most = counts.last else { return machine.summary }
    let range = fewest == most ? "\(most)" : "\(fewest) to \(most)"
    return machine.summary + (most == 1 ? "; 1 sample" : "; median of \(range) samples")
  }

  private var comparisonTable: TextTable {
    var table = TextTable(columns: [
      .left("workload"), .right("size"), .left("rival"), .right("per op"), .right("±"),
      .right("CPU per op"), .right("vs MiniOps"), .right("±"), .right("vs ideal"),
    ])
    var previous = ""
    for row in rows where !row.cell.workload.isProgram && row.cell.workload.mix == nil {
      let workload = row.cell.workload
      let name = workload.name + (workload.metrics.count > 1 ? " " + row.metric.rawValue : "")
      let lead = name == previous ? ["", ""] : [name, row.count.grouped]
      previous = name
      let cpu = row.cpu.map { "\($0.median.grouped) ns" } ?? ""
      let ratios = row.ratioCells + [row.ratioToIdeal?.times ?? ""]
      table.rows.append(lead + [row.cell.rival.title] + row.valueCells + [cpu] + ratios)
    }
    return table
  }

  /// A line for each metric of each program.
  private var programTable: TextTable {
    var table = TextTable(
      columns: [.left("program"), .right("size"), .left("figure")] + sideBySideColumns)
    for workload in options.workloads where workload.isProgram {
      let own = rows.filter { $0.cell.workload == workload }
      guard let count = own.first?.count else { continue }
      for (index, metric) in workload.metrics.enumerated() {
        let lead = index == 0 ? [workload.name, count.grouped] : ["", ""]
        table.rows.append(lead + [metric.title] + sideBySide(own.filter { $0.metric == metric }))
      }
    }
    return table
  }

  /// A line for each mix, from the best for MiniOps to the worst.
  private var mixTable: TextTable {
    var table = TextTable(columns: [.left("mix")] + sideBySideColumns + [.left("what it does")])
    let rowsByWorkload = Dictionary(grouping: rows, by: \.cell.workload)
    let ranked = speedup(on: mixes)?.ratios.reversed().map(\.workload) ?? []
    for mix in ranked + mixes.filter({ !ranked.contains($0) }) {
      guard let own = rowsByWorkload[mix] else { continue }
      table.rows.append([mix.name] + sideBySide(own) + [mix.summary])
    }
    return table
  }

  private var sideBySideColumns: [TextTable.Column] {
    options.rivals.flatMap { [$0.title, "±", "vs MiniOps", "±"] }.map(TextTable.Column.right)
  }

  /// The cells for one figure, of which `rows` has at most one for each rival.
  private func sideBySide(_ rows: [Row]) -> [String] {
    options.rivals.flatMap { rival in
      rows.first { $0.cell.rival == rival }.map { $0.valueCells + $0.ratioCells }
        ?? ["", "", "", ""]
    }
  }

  private var scalingTable: TextTable {
    let sizes = options.sizes(for: options.workloads[0]).map { TextTable.Column.right($0.grouped) }
    var table = TextTable(
      columns: [.left("workload"), .left("rival")] + sizes + [.right("1M vs 100k")])
    for workload in options.workloads {
      for (index, (rival, rows)) in series(of: workload).enumerated() {
        let costs = rows.map { $0.value?.median.grouped ?? $0.outcome.status }
        let growth = rows.last?.growth?.times ?? ""
        table.rows.append([index == 0 ? workload.name : "", rival.title] + costs + [growth])
      }
    }
    return table
  }

  private var efficiencyTable: TextTable {
    let curves = efficiencyCurves
    var table = TextTable(
      columns: [.right("body")] + curves.flatMap { [.right($0.rival.title), .right("±")] })
    for (index, workload) in options.workloads.enumerated() {
      let figures = curves.map { $0.points[index] }.flatMap { point in
        [point.efficiency?.median.percent ?? point.status, point.efficiency?.spread?.percent ?? ""]
      }
      table.rows.append([Double(workload.bodyNanoseconds ?? 0).roundMicroseconds] + figures)
    }
    return table
  }

  private var granularityTable: TextTable {
    var table = TextTable(columns: [
      .left("rival"), .right("shortest body at 50%"), .right("between the quartiles"),
    ])
    table.rows = efficiencyCurves.map { curve in
      let ends = [
        curve.shortestBody(by: \.quartiles.upperBound),
        curve.shortestBody(by: \.quartiles.lowerBound),
      ]
      let hasSpread = curve.points.contains { $0.efficiency?.spread != nil }
      let range = hasSpread ? ends.map(curve.text).joined(separator: " to ") : ""
      return [curve.rival.title, curve.text(for: curve.shortestBody()), range]
    }
    return table
  }

  private var headlines: [String] {
    [("Bare", bareHeadline, Workload.bare), ("Realistic", realisticHeadline, Workload.realistic)]
      .compactMap { title, headline, group in
        guard let headline, let first = group.first, let last = group.last else { return nil }
        return "\(title): Foundation takes \(headline.geometricMean.times) as long as MiniOps "
          + "(lowest: \(headline.lowest.times)), as a geometric mean of the \(group.count) "
          + "workloads from \(first.name) to \(last.name)."
      }
  }

  private var mixHeadlines: [String] {
    [("Mixes", mixes), ("Mixes with empty bodies", emptyMixes)].compactMap { title, group in
      guard group.count > 1, let speedup = speedup(on: group) else { return nil }
      return "\(title): Foundation takes \(speedup.geometricMean.times) as long as MiniOps "
        + "(lowest: \(speedup.lowest.ratio.median.times), \(speedup.lowest.workload.name)), "
        + "as a geometric mean of \(speedup.ratios.count)."
    }
  }

  private var notes: [String] {
    var notes = headlines + mixHeadlines
    switch options.mode {
    case .scaling:
      notes.append("Figures are nanoseconds per operation at each size.")
      for workload in options.workloads {
        let sizes = options.sizes(for: workload)
        let counts = sizes.map(workload.count(forSize:))
        guard counts != sizes else { continue }
        notes.append("\(workload.name) ran \(counts.map(\.grouped).joined(separator: "; ")).")
      }
    case .efficiency:
      notes.append("Efficiency is the share of the cores' time that goes to the bodies.")
      notes.append("± is half the interquartile range, as a share of the figure.")
    case .standard:
      let cpu = comparisonTable.rows.isEmpty ? "" : "CPU time counts all threads. "
      notes.append("Less is better. \(cpu)± is half the interquartile range.")
    }
    if options.mode == .standard, rows.contains(where: { $0.ratio != nil }) {
      notes.append("vs MiniOps is the median of each round's ratio; under 1x, the rival wins.")
    }
    if rows.contains(where: \.cell.workload.isProgram) {
      notes.append("A program's figures are for one whole run, in a new process.")
    }
    if let caveat = rows.caveat { notes.append("\(caveat) --list shows each rival's form.") }
    let timedOut = rows.filter { $0.outcome == .timedOut }.map(\.cell.workload)
    for limit in Set(timedOut.map(options.timeLimit(for:))).sorted(by: >) {
      let what = limit == options.timeLimit ? "sample" : "program"
      notes.append("The time limit was \(String(format: "%g", limit)) s a \(what).")
    }
    return notes + problems { $0.outcome.detail != nil }
  }
}

extension Report.Row {
  /// The median and its spread, or what went wrong.
  fileprivate var valueCells: [String] {
    [value.map { metric.text(for: $0.median) } ?? outcome.status, value?.spread?.percent ?? ""]
  }

  fileprivate var ratioCells: [String] {
    [ratio?.median.times ?? "", ratio?.spread?.percent ?? ""]
  }
}

extension Metric {
  fileprivate var title: String {
    switch self {
    case .elapsed: "time"
    case .peakThreads: "peak threads"
    case .peakMemory: "peak memory"
    default: rawValue
    }
  }

  func text(for value: Double) -> String {
    switch self {
    case .elapsed, .wait: (value / 1e6).significant + " ms"
    case .peakThreads: value.grouped
    case .peakMemory: (value / 1e6).significant + " MB"
    default: "\(value.grouped) \(unit)"
    }
  }
}
