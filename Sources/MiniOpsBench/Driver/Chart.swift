import BenchKit
import Foundation

/// One workload's cost per operation against its size, on logarithmic axes.
package struct Chart {
  private static let (width, height) = (760, 420)
  private static let plot = (left: 100.0, right: 580.0, top: 76.0, bottom: 340.0)

  // The chart brings its own background, so it stays readable when a page's theme is not the
  // system's.
  private static let style = """
    <style>
    text { font: 13px Helvetica, Arial, sans-serif; fill: #1f2328 }
    .title { font-size: 18px; font-weight: bold } .name { font-weight: bold }
    .note { font-size: 12px; fill: #59636e }
    .card { fill: #ffffff; stroke: #d1d9e0 } .grid { stroke: #d1d9e0 } .fine { opacity: 0.35 }
    @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .note { fill: #9198a1 }
    .card { fill: #0d1117; stroke: #3d444d } .grid { stroke: #3d444d }
    }
    </style>
    """

  private let workload: Workload
  private let machine: Machine
  private let series: [(rival: Rival, rows: [Report.Row])]
  private let sizes: Axis
  private let costs: Axis

  package init(_ workload: Workload, in report: Report) {
    self.workload = workload
    machine = report.machine
    series = report.series(of: workload)
    let rows = series.flatMap(\.rows)
    sizes = Axis(rows.map { Double($0.cell.size) }, from: Self.plot.left, to: Self.plot.right)
    costs = Axis(rows.compactMap(\.value?.median), from: Self.plot.bottom, to: Self.plot.top)
  }

  package var svg: String {
    let (width, height, plot) = (Self.width, Self.height, Self.plot)
    let middle = (x: (plot.left + plot.right) / 2, y: (plot.top + plot.bottom) / 2)
    let subtitle = [workload.summary, series.flatMap(\.rows).caveat].compactMap(\.self)
      .joined(separator: ". ")
    let frame = [
      #"<svg xmlns="http://www.w3.org/2000/svg" width="\#(width)" height="\#(height)" "#
        + #"viewBox="0 0 \#(width) \#(height)" role="img">"#,
      "<title>\(workload.rawValue): nanoseconds per operation by size</title>",
      Self.style,
      #"<rect class="card" x="0.5" y="0.5" width="\#(width - 1)" height="\#(height - 1)" rx="8"/>"#,
      text(workload.rawValue, x: 20, y: 32, #"class="title""#),
      text(subtitle, x: 20, y: 52, #"class="note""#),
      text("operations", x: middle.x, y: plot.bottom + 40, #"text-anchor="middle""#),
      text(
        "ns per operation (less is better)", x: -middle.y, y: 24,
        #"text-anchor="middle" transform="rotate(-90)""#),
      text(machine.summary, x: 20, y: Double(height) - 14, #"class="note""#),
    ]
    // Reversed, so that MiniOps is drawn on top.
    let curves = series.reversed().flatMap(curve)
    return (frame + grid + curves + legend + ["</svg>\n"]).joined(separator: "\n")
  }

  private var grid: [String] {
    let plot = Self.plot
    var parts: [String] = []
    for cost in costs.decades {
      let y = costs.position(of: cost)
      parts.append(line([(plot.left, y), (plot.right, y)], #"class="grid""#))
      parts.append(text(cost.grouped, x: plot.left - 8, y: y + 4, #"text-anchor="end""#))
    }
    for cost in costs.decades.dropLast() {
      for y in (2...9).map({ costs.position(of: cost * Double($0)) }) {
        parts.append(line([(plot.left, y), (plot.right, y)], #"class="grid fine""#))
      }
    }
    for size in sizes.decades {
      let x = sizes.position(of: size)
      parts.append(line([(x, plot.top), (x, plot.bottom)], #"class="grid""#))
      parts.append(text(size.grouped, x: x, y: plot.bottom + 20, #"text-anchor="middle""#))
    }
    return parts
  }

  private func curve(of rival: Rival, rows: [Report.Row]) -> [String] {
    let points = rows.map { row in
      row.value.map { (sizes.position(of: Double(row.cell.size)), costs.position(of: $0.median)) }
    }
    // A size without a figure breaks the line.
    let stretches = points.split { $0 == nil }.map { $0.compactMap(\.self) }
    return stretches.map { line($0, rival.stroke) }
      + stretches.joined().map { x, y in
        #"<circle cx="\#(short(x))" cy="\#(short(y))" r="3.5" fill="\#(rival.color)"/>"#
      }
  }

  private var legend: [String] {
    let x = Self.plot.right + 20
    return series.enumerated().flatMap { index, entry in
      let y = Self.plot.top + 10 + Double(index) * 48
      var parts = [
        line([(x, y - 4), (x + 30, y - 4)], entry.rival.stroke),
        text(entry.rival.title, x: x + 38, y: y, #"class="name""#),
      ]
      if let row = entry.rows.first(where: { $0.value == nil }) ?? entry.rows.last {
        let fate = row.value.map { "\($0.median.grouped) ns" } ?? row.outcome.status
        parts.append(text("\(fate) at \(row.cell.size.grouped)", x: x, y: y + 18, #"class="note""#))
      }
      return parts
    }
  }

  private func line(_ points: [(Double, Double)], _ attributes: String) -> String {
    let list = points.map { "\(short($0)),\(short($1))" }.joined(separator: " ")
    return #"<polyline points="\#(list)" fill="none" \#(attributes)/>"#
  }

  private func text(_ words: String, x: Double, y: Double, _ attributes: String) -> String {
    let escaped = words.replacingOccurrences(of: "&", with: "&amp;")
      .replacingOccurrences(of: "<", with: "&lt;")
    return #"<text x="\#(short(x))" y="\#(short(y))" \#(attributes)>\#(escaped)</text>"#
  }

  private func short(_ coordinate: Double) -> String {
    String(format: "%.1f", coordinate)
  }
}

/// A logarithmic axis over the whole powers of ten that enclose some values.
private struct Axis {
  private let powers: ClosedRange<Int>
  private let start: Double
  private let end: Double

  init(_ values: [Double], from start: Double, to end: Double) {
    let lowest = Int(log10(values.min() ?? 100).rounded(.down))
    powers = lowest...max(lowest + 1, Int(log10(values.max() ?? 100).rounded(.up)))
    self.start = start
    self.end = end
  }

  var decades: [Double] { powers.map { pow(10, Double($0)) } }

  func position(of value: Double) -> Double {
    start + (end - start) * (log10(value) - Double(powers.lowerBound)) / Double(powers.count - 1)
  }
}

extension Rival {
  fileprivate var color: String { look.color }

  fileprivate var stroke: String {
    #"stroke="\#(color)" stroke-width="2.5" stroke-dasharray="\#(look.dashes)""#
  }

  // Dashes tell the lines apart where colors cannot.
  private var look: (color: String, dashes: String) {
    switch self {
    case .miniOps: ("#2f81f7", "none")
    case .foundation: ("#e0620d", "9 4")
    case .dispatch: ("#1a9e77", "2 3")
    case .taskGroup: ("#c264b4", "9 3 2 3")
    }
  }
}
