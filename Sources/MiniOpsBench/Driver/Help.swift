import BenchKit

package enum Help {
  package static let usage: String = """
    Measures MiniOps against Foundation's OperationQueue, raw Dispatch and TaskGroup.

    Usage: swift run -c release MiniOpsBench [options]
           swift run -c release MiniOpsBench --compare OLD.json NEW.json
           swift run -c release MiniOpsBench --replay TRACE.json [--limit N]

    With no options it prints a summary on one screen, in about a minute. With any, it prints
    full tables, unless one is --summary.

      --all                 Run every workload, and print the full tables.
      --summary             Print the summary, with other options such as --cores or --format.
                            It takes 3 samples, of runs of at most 10000 operations.
      --list                Show the workloads, their default sizes and each rival's form.
      --workloads A,B       Run only these workloads. mixes is a family of seeded programs,
                            and a name such as mix-17 is one of them.
      --seeds FIRST-LAST    The seeds of the mixes, or one seed. The default is 1-100.
      --rivals A,B          Run only these of miniops, foundation, dispatch and taskgroup.
      --size N              Operations in a run, instead of each workload's default.
                            wavefront rounds it down to a square; sleep stops at 1600,
                            latency-idle at 2000, latency-loaded at 20000, a mix at 100000,
                            builds at 1000, and a program at four times its default.
      --samples N           Samples for each figure, three to a process. The default is 5,
                            or 3 for memory, for what sleeps, for a program or a mix, and
                            where a run takes over 100 ms. There a rival gets only 2 if they
                            are within 20% of each other, unless the format is json.
                            With --workloads and --format json, the 5 becomes 15.
      --time-limit SECONDS  How long one sample may take. The default is 10, or 4 for a
                            program at its default size.
      --format FORMAT       table (default), markdown, csv or json.
      --scaling FOLDER      Run sizes from 1000 to 1000000, or up to --size, and write one SVG
                            chart for each workload into FOLDER. Takes several minutes.
      --efficiency FOLDER   Run bodies from 0.1 µs to 1 ms, find the shortest that keeps 50%
                            efficiency, and write efficiency.svg into FOLDER. Here --size
                            is the most operations in a run.
      --cores N             Measure on the first N cores that this process may use. Linux only.
      --replay TRACE        Time a run that MINIOPS_TRACE recorded on both queues, and say what
                            limits it. It takes --samples, --time-limit and --format json.
                            The file may have up to 2 GiB and 2000000 operations.
      --limit N             With --replay: the limit of every queue but the main one.
      --compare OLD NEW     Measure nothing: print how each figure changed between two files
                            from --format json, and mark those of MiniOps that neither noise
                            nor the machine's drift, as the rivals show it, explains.
      --quick               Check that everything works: at most 1000 operations, one sample
                            and a time limit of 30 seconds, unless set otherwise.
      -h, --help            Show this text.

    Each rival runs each workload in a process of its own, and the rivals take turns. The clock
    covers creating, wiring, adding, running and freeing. A sample is the mean of as many runs as
    fill 30 ms, or 10 ms for a mix. After each run, every body must have run exactly once (never,
    if cancelled) and in a legal order.

    memory is the growth of the allocator's bytes in use, in a new process, from before the queue
    exists until all its operations wait in it. It includes the queue's buffers and the
    allocator's overhead, and leaves out what the closures capture. It is absent with musl.

    The programs, from sleeping-io to urgent, have a table of their own. Each sample is one run
    in a new process, with no warm-up, and gives its time, its peak threads and its peak resident
    memory. For urgent, the time is how long the urgent operation waits to start.

    Exit status: 0 on success; 1 if a check failed, MiniOps crashed or timed out, or a chart could
    not be written; 2 for a bad option. With --compare: 1 if MiniOps got slower, and 2 if the
    files cannot be read or have no figure of MiniOps in common. With --replay: 2 if the trace
    cannot be replayed.
    """

  package static func list(_ options: Options) -> String {
    var table = TextTable(columns: [.left("workload"), .right("size"), .left("what it does")])
    // Beside every other workload, a row for each mix would bury the rest.
    let foldsMixes = Workload.all.allSatisfy(options.workloads.contains)
    for workload in options.workloads where !foldsMixes || workload.mix == nil {
      table.rows.append([workload.name, workload.defaultSize.grouped, workload.summary])
      for rival in options.rivals {
        guard let form = rival.trial(for: workload)?.form else { continue }
        table.rows.append(["", "", "  \(rival.title): \(form)"])
      }
    }
    if foldsMixes, let mix = options.workloads.last(where: { $0.mix != nil }) {
      let summary = "Seeded programs that combine features; --list --workloads mixes shows each"
      table.rows.append([Workload.mixesName, mix.defaultSize.grouped, summary])
    }
    return options.format == .markdown ? table.markdown : table.plain
  }
}
