import BenchKit
import BenchReplay

extension ReplayReport {
  /// What limits the program, and the names concerned.
  package struct Verdict {
    package let bottleneck: Bottleneck
    package var text: String
    package let queue: String
    package let operations: [String]
  }

  /// Nil unless MiniOps ran to the end.
  package var verdict: Verdict? {
    guard let measured = seconds(on: .miniOps) else { return nil }
    var verdict = explain(replay.bottleneck(givenSeconds: measured.median), of: measured.median)
    // Where bodies are next to nothing, a batch differs by its overhead, and not by its order.
    // And a gain is noise if the model leaves no room for one, or the machine was busy.
    if verdict.bottleneck != .scheduling, replay.idealSeconds > replay.lowerBoundSeconds * 1.02,
      !replay.isUnexplained(measured.median), roundCount >= Self.fewestRoundsToJudge,
      let reordered = seconds(on: .criticalPathFirst), reordered.median < measured.median * 0.92,
      reordered.quartiles.upperBound < measured.quartiles.lowerBound
    {
      verdict.text +=
        " Order matters too: with addCriticalPathFirst it takes \(reordered.median.asTime)."
    }
    return verdict
  }

  private func explain(_ bottleneck: Bottleneck, of measured: Double) -> Verdict {
    let (computing, chain) = (replay.computing, replay.chain)
    func verdict(_ text: String, queue: String, operations: [String]) -> Verdict {
      Verdict(bottleneck: bottleneck, text: text, queue: queue, operations: operations)
    }
    switch bottleneck {
    case .scheduling:
      let cause =
        replay.needsExtraThreads
        ? "many bodies sleep in a queue with the default limit, and threads for them come gradually"
        : "the bodies, mostly in \(computing.queue.quoted), are short beside the cost of "
          + "adding and starting them"
      let advice = replay.needsExtraThreads ? "an explicit limit" : "fewer and longer operations"
      return verdict(
        "Scheduling limits it: \(cause). With no such cost it would take "
          + "\(replay.idealSeconds.asTime), so try \(advice).",
        queue: computing.queue, operations: computing.operations)
    case .limit:
      let gain = "With no limits it could take \(replay.idealSecondsWithoutLimits.asTime)"
      guard let full = replay.fullQueue else {
        return verdict(
          "A limit holds it back. \(gain).", queue: computing.queue, operations: [])
      }
      let (cause, advice) =
        switch full.limit {
        case _ where full.isMain: ("The main thread", "; move work to another queue.")
        case let limit?: ("The limit of \(limit) on \(full.name.quoted)", "; try one with --limit.")
        case nil: ("The serial Dispatch queue under \(full.name.quoted)", ".")
        }
      return verdict(
        "\(cause) holds it back, as \(full.workSeconds.asTime) of work must pass through it. "
          + gain + advice,
        queue: full.name, operations: full.operations)
    case .cores:
      return verdict(
        "The cores limit it: \(computing.seconds.asTime) of computing, led by "
          + computing.operations.map(\.quoted).joined(separator: " and ")
          + " and mostly in \(computing.queue.quoted), has \(replay.cores.of("core")) to run on.",
        queue: computing.queue, operations: computing.operations)
    case .criticalPath:
      let cause = chain.heldBy.map { "waiting for \($0.prefix(100))" } ?? "being held back"
      let held = chain.secondsHeld > 0 ? ", \(chain.secondsHeld.asTime) of it \(cause)" : ""
      let advice =
        chain.secondsOnTimers > chain.seconds / 2
        ? "Most of that is callbacks, tasks or groups, and a replay cannot see what those wait for."
        : "A higher limit would gain little, and so would more cores, unless a body is parallel inside."
      let ends = chain.operations.count > 6 ? 3 : 6
      let (first, rest) = (chain.operations.prefix(ends), chain.operations.dropFirst(ends))
      let gap = rest.count > ends ? ["\((rest.count - ends).grouped) more"] : []
      let path = first.map(\.quoted) + gap + rest.suffix(ends).map(\.quoted)
      return verdict(
        "The critical path limits it: \(path.joined(separator: " -> ")) takes "
          + "\(chain.seconds.asTime)\(held). \(advice)",
        queue: chain.queue, operations: Array(first + rest.suffix(ends)))
    case .arrivals:
      return verdict(
        "It mostly waits for work to arrive: \(chain.secondsOutside.asTime) goes by in the code "
          + "that adds to \(chain.queue.quoted), outside any operation.",
        queue: chain.queue, operations: Array(chain.operations.suffix(1)))
    }
  }

  /// What went wrong, what the trace lacks, and what no replay can know.
  package var notes: [String] {
    var notes = Contender.allCases.compactMap(problem(of:))
    func note(if applies: Bool, _ text: @autoclosure () -> String) {
      if applies { notes.append(text()) }
    }
    let caveats = replay.caveats
    note(
      if: seconds(on: .miniOps).map { replay.isUnexplained($0.median) } == true,
      "The replay took longer than its work explains. The machine may be busy.")
    note(
      if: replay.formatVersion == 1,
      "This trace is of format 1, which lacks limits, priorities, classes, waits, suspensions and "
        + "processor times. Each limit is taken to be the most that ran at once, and long bodies "
        + "sleep, so a higher limit may gain less than it seems. Record it again for more.")
    note(
      if: caveats.dropped > 0 || caveats.droppedDependencies > 0 || caveats.droppedCalls > 0,
      "The trace is incomplete, and only the rest is replayed. Dropped operations: "
        + "\(caveats.dropped.grouped). Dropped dependencies: \(caveats.droppedDependencies.grouped). "
        + "Dropped waits and changes: \(caveats.droppedCalls.grouped). "
        + "Raise MINIOPS_TRACE_CAPACITY to keep more.")
    note(
      if: caveats.unfinished > 0,
      "Unfinished operations: \(caveats.unfinished.grouped). Each is left out, or runs only until "
        + "it has added its work.")
    note(
      if: caveats.finishedUnstarted > 0,
      "Operations that finished without starting, and are left out: "
        + "\(caveats.finishedUnstarted.grouped).")
    note(
      if: caveats.asynchronous > 0,
      "Operations that went on after start(), as callbacks, tasks and groups do: "
        + "\(caveats.asynchronous.grouped). That part is a timer, even if it computed.")
    note(
      if: caveats.held > 0,
      "Operations held back by a delay, a resource, an isReady override or an unrecorded "
        + "dependency: \(caveats.held.grouped). Each is held for as long as it was.")
    note(
      if: caveats.inferredWaits > 0,
      "Sleeps that ended just as the work ran out, and are taken for waits for it: "
        + "\(caveats.inferredWaits.grouped).")
    note(
      if: replay.isOfDebugBuild,
      "The trace is of a debug build, whose bodies are slow. Record a release build.")
    note(
      if: replay.recordedCores ?? replay.cores != replay.cores,
      "It was recorded on \((replay.recordedCores ?? 0).of("core")), and replayed on \(replay.cores)."
    )
    return notes + [
      "A replay cannot know what is behind a sleep, such as a lock, a disk or a child process, or "
        + "what bodies cost each other in memory. Running more at once may gain less than it shows."
    ]
  }
}
