import BenchKit

/// Decides which cell is sampled when.
package struct Runner {
  /// One workload at one size.
  private typealias Step = (workload: Workload, size: Int)

  /// A warm-up is the first run of a new process.
  private enum Round { case warmUp, measured }

  /// The largest ratio between samples that count as agreeing.
  private static let agreement = 1.2
  /// A time depends on where a process's threads and memory land. Only new processes show that spread.
  private static let samplesPerProcess = 3

  private let options: Options
  private let launch: (Cell) throws -> Child
  private let announce: (Cell, _ fractionDone: Double) -> Void

  package init(
    _ options: Options, launch: @escaping (Cell) throws -> Child,
    announce: @escaping (Cell, _ fractionDone: Double) -> Void
  ) {
    self.options = options
    self.launch = launch
    self.announce = announce
  }

  package func run() throws -> [Cell: Outcome] {
    let batches = batches()
    let total = Double(batches.joined().count)
    var (outcomes, done): ([Cell: Outcome], Double) = ([:], 0)
    for batch in batches {
      let tooSlow = outcomes.filter { $0.value == .timedOut }.keys
      let (cells, count) = (batch.map(cells), Double(batch.count))
      for cell in cells.joined() {
        let isHopeless = tooSlow.contains { $0.workload == cell.workload && $0.rival == cell.rival }
        outcomes[cell] = isHopeless ? .skipped : .measured([])
      }
      try alternate(cells, into: &outcomes) { announce($0, (done + $1 * count) / total) }
      done += count
    }
    return outcomes
  }

  /// The steps that take turns with each other. A machine is slow or fast in spells of seconds, and
  /// a step that took all its samples in a row would often see only one spell.
  private func batches() -> [[Step]] {
    var batches: [[Step]] = []
    for workload in options.workloads {
      for size in options.sizes(for: workload) {
        let step = (workload: workload, size: size)
        if let last = batches.last, canShareBatch(last + [step]) {
          batches[batches.count - 1].append(step)
        } else {
          batches.append([step])
        }
      }
    }
    return batches
  }

  /// A batch's children are all alive at once, so they must be few and small. They must not wait
  /// for a program either, which takes long enough for their threads to exit.
  private func canShareBatch(_ steps: [Step]) -> Bool {
    options.mode != .scaling && steps.count <= 8 && steps.map(\.size).reduce(0, +) <= 500_000
      && Set(steps.map(\.workload.isProgram)).count == 1
  }

  private func cells(of step: Step) -> [Cell] {
    options.rivals(for: step.workload).map { Cell(step.workload, $0, size: step.size) }
  }

  /// Samples the cells in rounds. Those of one step follow each other, in an order that rotates, so
  /// that a noisy moment falls on all of them alike.
  private func alternate(
    _ steps: [[Cell]], into outcomes: inout [Cell: Outcome],
    announce: (Cell, _ fractionDone: Double) -> Void
  ) throws {
    var children: [Cell: Child] = [:]
    defer { for child in children.values { child.end() } }

    let rounds = (0..<options.samples).flatMap { sample -> [Round] in
      sample.isMultiple(of: Self.samplesPerProcess) ? [.warmUp, .measured] : [.measured]
    }
    for (index, round) in rounds.enumerated() {
      for cells in steps {
        let finished = finished(among: cells, outcomes)
        for turn in cells.indices {
          let cell = cells[(turn + index) % cells.count]
          let startsCold = cell.workload.startsCold
          guard case .measured(let earlier) = outcomes[cell], round == .measured || !startsCold,
            !finished.contains(cell)
          else { continue }
          announce(cell, Double(index) / Double(rounds.count))
          if round == .warmUp { children.removeValue(forKey: cell)?.end() }
          let child = try children.removeValue(forKey: cell) ?? launch(cell)
          let outcome = child.sample(
            timeLimit: options.timeLimit(for: cell.workload), addingPeaks: cell.workload.isProgram)
          if outcome.samples.isEmpty {
            outcomes[cell] = outcome
          } else if round == .measured {
            outcomes[cell] = .measured(earlier + outcome.samples)
          }
          if outcome.samples.isEmpty || startsCold { child.end() } else { children[cell] = child }
        }
      }
    }
  }

  /// The cells of one step that have enough samples.
  private func finished(among cells: [Cell], _ outcomes: [Cell: Outcome]) -> [Cell] {
    let finished = cells.filter { mayStopEarly($0, with: outcomes[$0]?.samples ?? []) }
    let miniOpsGoesOn = cells.contains { $0.rival == .miniOps && !finished.contains($0) }
    // A saved run may be compared, and then the rivals must have seen every spell that MiniOps saw.
    return options.format == .json && miniOpsGoesOn ? [] : finished
  }

  /// The median of three samples lies between any two of them, so two that agree are enough.
  /// MiniOps always gets the third, as a comparison of runs judges it by its spread.
  private func mayStopEarly(_ cell: Cell, with samples: [Sample]) -> Bool {
    guard samples.count >= options.slowSamples.lowerBound, isSlow(cell, judgingBy: samples) else {
      return false
    }
    if samples.count >= options.slowSamples.upperBound { return true }
    let figures = samples.map { $0.values[0] }.sorted()
    return cell.rival != .miniOps && figures[figures.count - 1] <= figures[0] * Self.agreement
  }

  private func isSlow(_ cell: Cell, judgingBy samples: [Sample]) -> Bool {
    if cell.workload.startsCold || Workload.thatSleep.contains(cell.workload) { return true }
    if cell.workload.mix != nil { return true }
    let count = Double(cell.workload.count(forSize: cell.size))
    return samples.allSatisfy { $0.values[0] * count > Double(Sampler.slowRunNanoseconds) }
  }
}
