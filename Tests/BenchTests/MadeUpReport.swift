import BenchDriver
import BenchKit

let testMachine = Machine(
  processor: "R&D <1>", cores: 2, system: "Linux", toolchain: "Swift 6", isDebugBuild: false)

func measured(_ values: Double...) -> Outcome {
  .measured(values.map { Sample(values: [$0], cpuNanoseconds: 2 * $0) })
}

/// The report for a command line, had each of its cells ended in `outcome`.
func report(_ line: String, on machine: Machine = testMachine, outcome: (Cell) -> Outcome) throws
  -> Report
{
  let options = try options(line)
  var outcomes: [Cell: Outcome] = [:]
  for workload in options.workloads {
    for size in options.sizes(for: workload) {
      for cell in options.rivals(for: workload).map({ Cell(workload, $0, size: size) }) {
        outcomes[cell] = outcome(cell)
      }
    }
  }
  return Report(outcomes, options: options, machine: machine)
}

/// The lines of a text, with each run of spaces made one.
func squeezedLines(of text: String) -> [String] {
  text.split(separator: "\n").map { $0.split(separator: " ").joined(separator: " ") }
}
