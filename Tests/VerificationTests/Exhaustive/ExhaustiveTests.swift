import TestSupport
import Testing

/// Each search has a process of its own. Work that other tests give the pool changes whether an
/// inbox accepts an entry, and a path must replay exactly.
@Suite(
  .spawning, .serialized, .singleThreaded)
struct ExhaustiveTests {
  @Test(.enabled(if: Settings.isFullSize, "It needs a release build."))
  func everyOrderOfEventsObeysTheRules() async {
    await #expect(processExitsWith: .success) {
      try await search(Scenario.all(combining: Settings.disturbanceCount))
    }
  }

  @Test func everyOrderOfTheHardCasesObeysTheRules() async {
    await #expect(processExitsWith: .success) {
      try await search(Array(Scenario.hardCases.prefix(Settings.isFullSize ? .max : 6)))
    }
  }
}

private func search(_ scenarios: [Scenario]) async throws {
  try await onOwnThread(within: Settings.timeLimit) {
    #expect(scenarios.allSatisfy { explore($0) })
  }
}

/// Visits every state of `scenario` and returns true, or false after recording a failure.
///
/// The real objects cannot be copied, so each step replays its path in a new world. The search is
/// breadth first, so the path of a failure is a shortest one.
private func explore(_ scenario: Scenario) -> Bool {
  var seen: Set<World.State> = []
  var paths: [[World.Event]] = [[]]
  while !paths.isEmpty {
    var longer: [[World.Event]] = []
    for path in paths {
      Heartbeat.current.beat()
      let world = World(scenario)
      defer { world.dismantle() }
      for event in path { world.apply(event) }
      // Checking lists the operations, which empties the inbox, so it comes last.
      let (state, events) = (world.state, world.possibleEvents)
      world.check()
      if let violation = world.violation {
        Issue.record("\(violation)\nin \(scenario)\nafter \(path)")
        return false
      }
      if seen.insert(state).inserted { longer += events.map { path + [$0] } }
    }
    paths = longer
  }
  return true
}
