import BenchKit
import Foundation

/// The one screen: which kinds of work get faster, by how much, and which do not.
package struct Summary {
  /// The rows above those of the mixes and the peaks.
  private static let groups: KeyValuePairs<String, [Workload]> = [
    "closures": [
      .closures, .closuresLimit1, .closuresLimit4, .producers, .cancelAll, .captures, .tree,
      .serialQueues, .queuePerBatch,
    ],
    "operations": [
      .subclasses, .batch, .priorities, .properties, .named, .stateEnum, .completions,
      .alternatingQoS, .mixedQoS, .callbacks, .callbacksLimit8,
    ],
    "graphs": [.crossQueue, .chain, .fanIn, .fanOut, .wavefront, .layered],
    "blocking work": [.sleep, .sleepingIO, .lockConvoy, .serialWriter, .slowCompletions],
    "add one and wait": [.latency, .idleLatency],
    "memory in the queue": [.memory],
  ]

  /// Bodies on either side of the length at which the gain fades.
  private static let longBodies = Workload.bodyLengths.filter { $0.bodyNanoseconds ?? 0 >= 10_000 }

  /// All that it measures, besides the mixes. Foundation cannot run the async ones, but they belong
  /// among the losses to other rivals.
  package static let workloads: [Workload] =
    groups.flatMap(\.value).filter(Workload.all.contains) + [.taskOperations, .queueRun]
    + longBodies

  /// The most operations in a run, so that the whole takes about a minute.
  static let largestSize = 10_000

  /// A smaller ratio counts as no gain, and as no win for a rival.
  private static let margin = 1.05
  /// The most items in a list, so that no result can overflow the screen.
  private static let listLength = 3

  private let report: Report

  init(_ report: Report) {
    self.report = report
  }

  /// The parts of the screen. A paragraph is in lines that fit a narrow terminal.
  func blocks(asMarkdown: Bool) -> [String] {
    func text(_ table: TextTable) -> String? {
      table.rows.isEmpty ? nil : asMarkdown ? table.markdown : table.plain
    }
    let blocks = [
      text(speedups), Self.legend.wrapped, worstMix, breakEven?.wrapped,
      text(losses) ?? (speedups.rows.isEmpty ? nil : "No rival wins by more than 5%."),
      problems?.wrapped,
      asMarkdown ? nil : Self.advice,
    ]
    return blocks.compactMap(\.self)
  }

  private static let legend =
    "A ratio is Foundation's time, bytes or threads over MiniOps'; under 1x, MiniOps loses. It is "
    + "the geometric mean of the workloads, and ± is their typical spread. Bodies are next to "
    + "empty, save in blocking work and some mixes. A closure skips making an operation."

  private static let advice = "--all prints the full tables, and --help the other options."

  private var speedups: TextTable {
    var table = TextTable(columns: [
      .left("work"), .right("workloads"), .right("ratio"), .right("±"), .right("best"),
      .right("worst"), .left("worst on"),
    ])
    let programs = Self.workloads.filter(\.isProgram)
    let groups: [(String, [Workload], Metric?)] =
      Self.groups.map { ($0.key, $0.value, nil) } + [
        ("seeded mixes", report.mixes, nil), ("mixes, empty bodies", report.emptyMixes, nil),
        ("blocking, threads", programs, .peakThreads), ("blocking, memory", programs, .peakMemory),
      ]
    for (title, workloads, metric) in groups {
      guard let speedup = report.speedup(on: workloads, by: metric) else { continue }
      let extremes = [
        speedup.highest.ratio.median.times, speedup.lowest.ratio.median.times,
        speedup.lowest.workload.name,
      ]
      let count = speedup.ratios.count
      table.rows.append(
        [
          title, count == workloads.count ? "\(count)" : "\(count) of \(workloads.count)",
          speedup.geometricMean.times, speedup.spread?.percent ?? "",
        ] + (workloads.count > 1 ? extremes : ["", "", ""]))
    }
    return table
  }

  private var worstMix: String? {
    guard let (mix, ratio) = report.speedup(on: report.mixes)?.lowest else { return nil }
    let options = report.options
    var command = "swift run -c release MiniOpsBench --workloads \(mix.name)"
    if let size = options.sizes(for: mix).first, size != mix.defaultSize {
      command += " --size \(size)"
    }
    if let cores = options.cores { command += " --cores \(cores)" }
    return "The worst mix, at \(ratio.median.times): \(mix.summary). To rerun it:".wrapped
      + "\n\n    " + command
  }

  private var breakEven: String? {
    guard let speedup = report.speedup(on: Self.longBodies) else { return nil }
    // The gain can only fall as bodies grow. Sorting the ratios into that order keeps one noisy
    // length from deciding.
    let lengths = speedup.ratios.compactMap(\.workload.bodyNanoseconds).map(Double.init).sorted()
    let ratios = Array(speedup.ratios.map(\.ratio.median).reversed())
    guard let index = ratios.firstIndex(where: { $0 < Self.margin }) else {
      let longest = lengths[lengths.count - 1].roundMicroseconds
      return "Switching gains 5% or more even where a body computes for \(longest)."
    }
    guard index > 0 else {
      return "Switching gains under 5% already where a body computes for "
        + "\(lengths[0].roundMicroseconds)."
    }
    let share = (ratios[index - 1] - Self.margin) / (ratios[index - 1] - ratios[index])
    let length = lengths[index - 1] * pow(lengths[index] / lengths[index - 1], share)
    return "Switching gains under 5% once a body computes for more than about "
      + "\((length / 1_000).grouped) µs."
  }

  private var losses: TextTable {
    var table = TextTable(columns: [
      .left("rival"), .right("wins by 5%"), .left("its time over MiniOps', at best"),
    ])
    for rival in report.options.rivals {
      let ratios = report.leadingRows
        .filter { $0.cell.rival == rival && $0.metric.unit == Metric.time.unit }
        .compactMap { row in row.ratio.map { (name: row.cell.workload.name, ratio: $0.median) } }
      let wins = ratios.filter { $0.ratio * Self.margin < 1 }.sorted { $0.ratio < $1.ratio }
      guard !wins.isEmpty else { continue }
      let best = wins.prefix(Self.listLength).map { "\($0.name) \($0.ratio.times)" }
      table.rows.append(
        [rival.title, "\(wins.count) of \(ratios.count)", best.joined(separator: ", ")])
    }
    return table
  }

  private var problems: String? {
    let all = report.problems { _ in true }
    guard let first = all.first else { return nil }
    return "Left out: \(first)" + (all.count > 1 ? ", and \(all.count - 1) more." : ".")
  }
}
