import MiniOpsPolicies
import MiniOpsTesting
import TestSupport
import Testing

/// Diagnoses of hangs that lead through a policy or `addWhenRoom`.
@Suite(.blocking) struct WaitDiagnosisTests {
  /// Diagnoses a queue of `limit` once `bodies`, which run in it, have got as far as they can.
  private func check(
    limit: Int = 8,
    _ makeBodies: @escaping @Sendable (OperationQueue, Simulation) -> [Body],
    _ examine: @escaping @Sendable (QueueDiagnosis) -> Void
  ) throws {
    try simulate(seeds: 0..<10) { simulation in
      let queue = makeQueue(limit: limit)
      queue.name = "q"
      let operations = makeBodies(queue, simulation).map { TaskOperation(body: $0) }
      queue.addOperations(operations, waitUntilFinished: false)
      try await simulation.sleep(10)
      examine(queue.diagnose())
    }
  }

  private typealias Body = @Sendable () async throws -> Void

  @Test func producersThatFillTheirOwnBacklogAreStuck() throws {
    try check { queue, _ in
      Array(repeating: { try await queue.addWhenRoom(Operation(), backlog: 3) }, count: 3)
    } _: {
      #expect($0.verdict == .stuck && $0.description.contains(#"room in queue "q""#), "\($0)")
    }
  }

  @Test func producersThatWillGetRoomAreNot() throws {
    try check { queue, simulation in
      Array(repeating: { try await queue.addWhenRoom(Operation(), backlog: 3) }, count: 2)
        + [{ try await simulation.sleep(99) }]
    } _: {
      #expect($0.verdict == .busy, "\($0)")
    }
  }

  @Test(arguments: [1, 2]) func aProducerAlsoWaitsForTheRoomOfOneAhead(backlog: Int) throws {
    try check { queue, simulation in
      spawn {
        try await simulation.sleep(1)
        try await queue.addWhenRoom(Operation(), backlog: backlog)
      }
      let producer: Body = {
        try await simulation.sleep(2)
        try await queue.addWhenRoom(Operation(), backlog: 100)
      }
      return [producer, { try await simulation.sleep(99) }]
    } _: {
      #expect($0.verdict == (backlog == 1 ? .stuck : .busy), "\($0)")
    }
  }

  @Test(arguments: [0.0, 2.0]) func aChildThatHangsIsNamedWhateverItsSiblingsDo(delay: Double)
    throws
  {
    try check { _, simulation in
      let body: Body = {
        try await inParallel(20) { number in
          try await simulation.sleep(number == 0 ? delay : 1)
          guard number > 0 else { return await Operation().untilFinished() }
          try await OperationQueue().addAndAwait(TaskOperation { try await simulation.sleep(3) })
        }
      }
      return [body]
    } _: {
      #expect($0.causes.map(\.kind).contains(.neverAdded), "\($0)")
    }
  }

  @Test func aChildThatHangsIsNamedBehindOneThatWaitsForARateLimit() throws {
    try check { _, simulation in
      let limit = RateLimit(1, per: .seconds(20))
      let body: Body = {
        try await inParallel(3) { number in
          guard number == 0 else { return try await limit.run {} }
          try await simulation.sleep(1)
          await Operation().untilFinished()
        }
      }
      return [body]
    } _: {
      #expect($0.causes.map(\.kind).contains(.neverAdded), "\($0)")
    }
  }

  @Test func aWaitForRoomLeadsToASuspendedQueue() throws {
    try check { _, _ in
      let other = makeQueue(limit: 1, isSuspended: true)
      other.addOperation {}
      return [{ try await other.addWhenRoom(Operation(), backlog: 1) }]
    } _: {
      #expect($0.verdict == .stuck && $0.causes.map(\.kind) == [.suspended], "\($0)")
    }
  }

  @Test func anOperationThatWaitsForRoomIsNotForgotten() throws {
    try check { _, simulation in
      let (other, late) = (OperationQueue(), Operation())
      other.addOperation(TaskOperation { try await simulation.sleep(99) })
      return [{ try await other.addWhenRoom(late, backlog: 1) }, { await late.untilFinished() }]
    } _: {
      #expect($0.verdict == .busy, "\($0)")
    }
  }

  @Test func sharedWorkThatAsksForItsOwnKeyIsExplained() throws {
    try check { _, _ in
      let shared = SharedWork<String, Void>()
      return [{ try await shared.run("a") { try await shared.run("a") {} } }]
    } _: {
      #expect($0.verdict == .stuck && $0.causes.map(\.kind) == [.waitCycle], "\($0)")
      #expect($0.description.contains("its own key") && $0.description.contains(#"key "a""#))
    }
  }

  @Test func sharedWorkThatAsksForEachOthersKeysIsStuck() throws {
    try check { _, simulation in
      let shared = SharedWork<Int, Void>()
      return (0..<3).map { key in
        {
          try await shared.run(key) {
            try await simulation.sleep(1)
            try await shared.run((key + 1) % 3) {}
          }
        }
      }
    } _: {
      #expect($0.verdict == .stuck && $0.causes.map(\.kind) == [.waitCycle], "\($0)")
    }
  }

  @Test(arguments: [1, 2]) func sharedWorkMayNeedItsCallersSlot(limit: Int) throws {
    try check(limit: limit) { queue, simulation in
      let shared = SharedWork<Int, Void>()
      return [
        { try await shared.run(0) { try await queue.run { try await simulation.sleep(99) } } }
      ]
    } _: {
      #expect($0.verdict == (limit == 1 ? .stuck : .busy), "\($0)")
    }
  }

  @Test func aTaskSaysThatItWaitsForARateLimit() throws {
    try check { _, _ in
      let limit = RateLimit(1, per: .seconds(20))
      return Array(repeating: { try await limit.run {} }, count: 3)
    } _: {
      #expect($0.verdict == .busy && $0.causes.map(\.operationCount) == [2], "\($0)")
      #expect($0.description.contains("waiting for a rate limit"), "\($0)")
    }
  }

  @Test func aTaskThatHangsIsNotAdvisedToFinishItself() throws {
    try check { _, simulation in
      [{ try await simulation.sleep(99) }]
    } _: {
      #expect(
        $0.description.contains("continuation") && !$0.description.contains("start()"), "\($0)")
    }
  }

  @Test(arguments: [1, 3], [QueueDiagnosis.Cause.Kind.neverAdded, .suspended, .dependencyCycle])
  func aChildLeadsToWhatKeepsItsGroupFromStarting(depth: Int, kind: QueueDiagnosis.Cause.Kind) {
    let (queue, host) = (OperationQueue(), makeQueue(limit: 1, isSuspended: kind == .suspended))
    let (child, after) = (Operation(), Operation())
    let groups = (0..<depth).map { _ in OperationGroup(limit: 1) }
    for (group, member) in zip(groups, groups.dropFirst().map { $0 as Operation } + [child]) {
      group.add(member)
    }
    (groups[0].name, child.name) = ("outermost", "child")
    if kind == .dependencyCycle { groups[0].addDependency(child) }
    if kind != .neverAdded { host.addOperation(groups[0]) }
    after.addDependency(child)
    queue.addOperation(after)

    let diagnosis = queue.diagnose()
    #expect(diagnosis.verdict == .stuck && diagnosis.causes.map(\.kind) == [kind], "\(diagnosis)")
    #expect(diagnosis.description.contains(#""outermost""#), "\(diagnosis)")

    groups[0].removeDependency(child)
    if kind == .neverAdded { host.addOperation(groups[0]) }
    host.isSuspended = false
    for waited in [queue, host] { waited.waitUntilAllOperationsAreFinished() }
  }

  @Test func whatLiesBehindATimeoutIsNamedAndNotCertain() throws {
    try check { _, _ in
      let other = makeQueue(limit: 1, isSuspended: true)
      return [{ try await Timeout(.seconds(99)).run { try await other.run {} } }]
    } _: {
      #expect($0.verdict == .busy && $0.causes.allSatisfy { !$0.isCertain }, "\($0)")
      #expect($0.causes.map(\.kind).contains(.suspended), "\($0)")
    }
  }
}
