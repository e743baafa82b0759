import BenchKit

/// How many times as long Foundation takes as MiniOps, over a group of workloads.
struct Speedup {
  /// From the lowest ratio up. Never empty.
  let ratios: [(workload: Workload, ratio: Estimate)]

  var lowest: (workload: Workload, ratio: Estimate) { ratios[0] }
  var highest: (workload: Workload, ratio: Estimate) { ratios[ratios.count - 1] }
  var geometricMean: Double { Statistics.geometricMean(of: ratios.map(\.ratio.median)) }

  /// The median of the workloads' spreads. The mean's own would be smaller, but would claim too
  /// much: the machine moves all the workloads together.
  var spread: Double? { Estimate(ratios.compactMap(\.ratio.spread))?.median }
}

extension Report {
  /// Of those of `workloads` that both queues finished, by `metric` or else by the first of each.
  /// Nil if there is none.
  func speedup(on workloads: [Workload], by metric: Metric? = nil) -> Speedup? {
    let group = Set(workloads)
    let figures = metric == nil ? leadingRows : rows.filter { $0.metric == metric }
    let ratios =
      figures
      .filter { $0.cell.rival == .foundation && group.contains($0.cell.workload) }
      .compactMap { row in row.ratio.map { (workload: row.cell.workload, ratio: $0) } }
    return ratios.isEmpty ? nil : Speedup(ratios: ratios.sorted { $0.1.median < $1.1.median })
  }

  var mixes: [Workload] { options.workloads.filter { $0.mix != nil } }
  var emptyMixes: [Workload] { mixes.filter { $0.mix?.bodyNanoseconds == 0 } }
}
