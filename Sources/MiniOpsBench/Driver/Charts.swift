import BenchKit
import Foundation

extension Report {
  package var charts: [Chart] {
    switch options.mode {
    case .standard: []
    case .scaling: options.workloads.filter { !series(of: $0).isEmpty }.map(scalingChart)
    case .efficiency: [efficiencyChart]
    }
  }

  /// Writes every chart that it can, and returns what went wrong with the others.
  package func writeCharts(into folder: URL) -> [String] {
    charts.compactMap { chart in
      let file = folder.appendingPathComponent("\(chart.name).svg")
      do {
        try Data(chart.svg.utf8).write(to: file, options: .atomic)
        return nil
      } catch {
        return "cannot write '\(file.path)': \(error.cause)"
      }
    }
  }

  /// One workload's cost per operation against its size.
  private func scalingChart(of workload: Workload) -> Chart {
    let series = series(of: workload)
    let rows = series.flatMap(\.rows)
    let costs = rows.compactMap(\.value?.quartiles).flatMap { [$0.lowerBound, $0.upperBound] }
    return Chart(
      name: workload.name,
      subtitle: [workload.summary, rows.caveat].compactMap(\.self).joined(separator: ". "),
      machine: machine,
      horizontal: .logarithmic(
        "operations", enclosing: rows.map { Double($0.count) }, label: \.grouped),
      vertical: .logarithmic(
        "ns per operation (less is better)", enclosing: costs, label: \.grouped),
      series: series.map { rival, rows in
        let end = rows.first { $0.value == nil } ?? rows[rows.count - 1]
        let fate = end.value.map { "\($0.median.grouped) ns" } ?? end.outcome.status
        return Chart.Series(
          rival: rival, points: rows.map { (Double($0.count), $0.value) },
          remark: "\(fate) at \(end.count.grouped)")
      })
  }

  private var efficiencyChart: Chart {
    let curves = efficiencyCurves
    let lengths = curves.flatMap(\.points).map(\.nanoseconds)
    return Chart(
      name: "efficiency",
      subtitle: "The share of the cores' time that goes to the bodies of independent closures",
      machine: machine,
      horizontal: .logarithmic("length of a body", enclosing: lengths, label: \.roundMicroseconds),
      vertical: .percentage("efficiency (more is better)"),
      series: curves.map { curve in
        Chart.Series(
          rival: curve.rival, points: curve.points.map { ($0.nanoseconds, $0.efficiency) },
          remark: "50%: \(curve.text(for: curve.shortestBody()))")
      },
      level: EfficiencyCurve.threshold)
  }
}
