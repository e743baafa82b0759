import Foundation

let scheduleCount = 100

// Each stage must keep the promises of those before it.
var stages = [serialChecks]
#if STAGE_2
  stages.append(limitChecks)
#endif
#if STAGE_3
  stages.append(priorityChecks)
#endif
#if STAGE_4
  stages.append(dependencyChecks)
#endif
#if STAGE_5
  stages.append(cancellationAndCallbackChecks)
#endif

// The thread that traps is the only one moving, so its handler can read the history.
for trap in [SIGILL, SIGTRAP, SIGABRT] {
  signal(trap) { @Sendable _ in
    Schedule.current.fail(
      "Your code crashed.",
      hint: """
        Is an array empty, or a count negative? What you saw before an unlock may be stale.
        Or did arithmetic overflow, as -Int.min does?
        """)
  }
}

for (index, checks) in stages.enumerated() {
  for check in checks {
    say("Stage \(index + 1): \(check.promise) ... ")
    for seed in 0..<scheduleCount { Schedule(check: check, seed: seed).run() }
    say("ok\n")
  }
}
say("\nStage \(stages.count) passes, with \(scheduleCount) schedules of each check.\n")
