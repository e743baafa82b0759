import BenchDriver
import BenchKit
import TestSupport
import Testing

func options(_ line: String) throws(UsageError) -> Options {
  try Options(parsing: line.split(separator: " ").map(String.init))
}

let programs: [Workload] = [
  .sleepingIO, .lockConvoy, .serialWriter, .slowCompletions, .forkJoin, .urgent,
]

@Suite(.blocking) struct OptionsTests {
  @Test func allRunsEverythingAtItsOwnSize() throws {
    let options = try options("--all")
    #expect(options.action == .run)
    #expect(options.workloads == Workload.all + Mix.defaultSeeds.map(Workload.init(mixSeed:)))
    #expect(options.rivals(for: .closures) == Rival.allCases)
    #expect(options.rivals(for: .priorities) == [.miniOps, .foundation])
    #expect(Workload.bare.allSatisfy { options.sizes(for: $0) == [50_000] })
    #expect(options.sizes(for: .chain) == [2_000])
  }

  @Test func readsValuesInBothSpellings() throws {
    let options = try options(
      "--workloads chain,closures,chain --rivals=Dispatch,miniops --size 7 --samples=3 "
        + "--time-limit 0.5 --format csv")
    #expect(options.workloads == [.closures, .chain])
    #expect(options.rivals == [.miniOps, .dispatch])
    #expect(options.sizes(for: .chain) == [7])
    #expect(options.samples == 3)
    #expect(options.timeLimit == 0.5)
    #expect(options.format == .csv)
  }

  @Test func quickShrinksOnlyWhatIsNotSet() throws {
    #expect(try options("--quick").sizes(for: .closures) == [1_000])
    #expect(try options("--quick").sizes(for: .sleep) == [320])
    #expect(try options("--quick").samples == 1)
    #expect(try options("--samples 4 --quick").samples == 4)
    #expect(try options("--workloads chain --format json --quick").samples == 1)
  }

  @Test(arguments: [
    ("--workloads chain --format json", 15), ("--workloads chain --format json --samples 4", 4),
    ("--workloads chain", 5), ("--format json", 5),
  ])
  func aShortRunThatIsSavedTakesMoreSamples(line: String, samples: Int) throws {
    #expect(try options(line).samples == samples)
    #expect(try options("--size 9 --quick").sizes(for: .closures) == [9])
  }

  @Test(arguments: programs)
  func aProgramRunsOnBothQueuesAtABoundedSize(program: Workload) throws {
    #expect(try options("--workloads \(program.name)").workloads == [program])
    #expect(try options("--all").rivals(for: program) == [.miniOps, .foundation])
    #expect(try options("--quick").sizes(for: program)[0] < program.defaultSize)
    #expect(program.count(forSize: 1_000_000) == 4 * program.defaultSize)
  }

  @Test(arguments: [
    ("", 10, 4), ("--time-limit 7", 7, 7), ("--quick", 30, 30), ("--size 9", 10, 10),
  ])
  func programsHaveAShortLimitOnlyByDefault(line: String, others: Double, program: Double) throws {
    #expect(try options(line).timeLimit(for: .chain) == others)
    #expect(try options(line).timeLimit(for: .forkJoin) == program)
  }

  @Test func scalingRunsTheShapesUpToTheSize() throws {
    let all = try options("--scaling charts")
    let others = Workload.all.filter { !all.workloads.contains($0) }
    #expect(
      others == [.latency, .idleLatency, .loadedLatency, .compute, .sleep, .memory] + programs
        + Workload.builds)
    #expect(Set(all.sizes(for: .chain)).isSuperset(of: [1_000, 100_000, 1_000_000]))
    #expect(try options("--scaling charts --size 5000").sizes(for: .chain) == [1_000, 3_000])
  }

  @Test(arguments: [
    ("--sise 5", "unknown option '--sise'"),
    ("chain", "unknown option 'chain'"),
    ("--size", "--size needs a value"),
    ("--size=", "--size needs a value"),
    ("--scaling --quick", "--scaling needs a value"),
    ("--size 0", "--size needs a whole number from 1 to 10000000, not '0'"),
    ("--samples -1", "--samples needs a whole number"),
    ("--time-limit nan", "--time-limit needs a number of seconds"),
    ("--time-limit inf", "--time-limit needs a number of seconds"),
    ("--format xml", "--format needs one of table, markdown, csv, json, not 'xml'"),
    ("--workloads chain,ring", "not 'ring'"),
    ("--rivals ,", "--rivals needs one of"),
    ("--quick=yes", "--quick takes no value"),
    ("--size 1 --size 2", "--size is given twice"),
    ("--scaling charts --workloads sleep", "--scaling does not apply to the workload 'sleep'"),
    ("--scaling charts --size 999", "--size must be at least 1000"),
    ("--cores 0", "--cores needs a whole number from 1 to"),
    ("--compare old.json", "--compare needs two files, OLD.json and NEW.json"),
    ("--compare a b --size 3", "--compare cannot be used with --size"),
    ("--efficiency a --scaling b", "--efficiency cannot be used with --scaling"),
    ("--efficiency a --workloads chain", "--efficiency cannot be used with --workloads"),
    ("--summary --all", "--summary cannot be used with --all"),
    ("--summary --workloads chain", "--summary cannot be used with --workloads"),
    ("--workloads chain --seeds 3", "--seeds needs mixes among the --workloads"),
    ("--workloads mix-007", "not 'mix-007'"),
    ("--workloads priorities --rivals dispatch", "none of these --rivals"),
  ])
  func namesTheMistake(line: String, complaint: String) {
    let error = #expect(throws: UsageError.self) { try options(line) }
    #expect(error?.message.contains(complaint) == true)
  }

  @Test func listShowsEveryWorkloadAndTheRivalsForms() throws {
    let options = try options("--list")
    #expect(options.action == .list)
    let list = Help.list(options)
    #expect(Workload.all.allSatisfy { list.contains("\n\($0.name) ") })
    #expect(list.contains("Dispatch: DispatchQueue.global().async(group:)"))
  }

  @Test func theListCanBeMarkdown() throws {
    #expect(try Help.list(options("--list --format markdown")).hasPrefix("| workload "))
  }
}
