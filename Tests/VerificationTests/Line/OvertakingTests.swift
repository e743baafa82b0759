import Foundation
import MiniOps
import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// Operations that block after passing older work, or work that was ready sooner, in a queue with no limit.
struct OvertakingTests {
  private let queue = OperationQueue()
  private let executor = ManualExecutor()
  private let log = EventLog()
  /// Workers up to one more than the two cores go uncounted.
  private let mostOvertakers = 3 + 64

  init() { queue.setExecutor(executor) }

  /// A raw value of nil stands for closures.
  private func add(_ name: String, priority: Int?, count: Int) {
    for _ in 0..<count {
      guard let priority else {
        queue.addOperation { [log] in log.record(name) }
        continue
      }
      let operation = BlockOperation { [log] in log.record(name) }
      operation.queuePriority = Operation.QueuePriority(rawValue: priority)!
      queue.addOperation(operation)
    }
  }

  /// Lets new workers take an operation each, and stay in it.
  private func block(_ count: Int, most: Int16 = 64, overtakersInPool: Int16 = 0)
    -> [ManualExecutor.Hand]
  {
    (0..<count).map { _ in
      var hand = executor.hands.removeFirst()
      let options = WorkerOptions(
        countsOvertakersFrom: 3, mostOvertakers: most, overtakersInPool: overtakersInPool)
      hand.assignment = hand.worker.nextAssignment(options)
      return hand
    }
  }

  /// Returns the operations that they ran, in the order that they had taken them.
  private func release(_ hands: [ManualExecutor.Hand]) -> [String] {
    let before = log.events.count
    for var hand in hands {
      if let assignment = hand.assignment, hand.worker.perform(assignment, on: .current) {
        hand.worker.leave(on: .current)
      }
    }
    return Array(log.events[before...])
  }

  private func drain() {
    while !executor.hands.isEmpty { _ = release(block(1)) }
    #expect(queue.operationCount == 0)
  }

  @Test(arguments: [(8, 4), (4, nil), (4, 0), (nil, -4), (-4, -8)] as [(Int?, Int?)])
  func theyLeaveFurtherThreadsToOlderWork(higher: Int?, lower: Int?) {
    add("old", priority: lower, count: 10)
    add("high", priority: higher, count: 2 * mostOvertakers)
    add("late", priority: lower, count: 1)
    let blocked = block(mostOvertakers)
    #expect(release(block(12)) == Array(repeating: "old", count: 10) + ["high", "high"])
    #expect(Set(release(blocked)) == ["high"])
    drain()
  }

  /// Adds pairs of operations, and lets new workers take `count` of them. Those of one `stage` stay blocked.
  private func block(stage: String, ofPairsUpTo count: Int, priorities: [Int] = [0, 0])
    -> [ManualExecutor.Hand]
  {
    let pairs = (0..<3 * mostOvertakers).map { _ in
      zip(["first", "second"], priorities).map { name, priority in
        let operation = BlockOperation { [log] in log.record(name) }
        (operation.name, operation.queuePriority) = (name, .init(rawValue: priority)!)
        return operation
      }
    }
    for pair in pairs { pair[1].addDependency(pair[0]) }
    queue.addOperations(Array(pairs.joined()), waitUntilFinished: false)
    var blocked: [ManualExecutor.Hand] = []
    while blocked.count < count {
      let hand = block(1)
      if case .start(let operation) = hand[0].assignment, operation.name == stage {
        blocked += hand
      } else {
        _ = release(hand)
      }
    }
    return blocked
  }

  @Test(arguments: [[0, 0], [8, 8], [-8, -8], [0, 4], [-4, 0], [4, 8]])
  func blockedDependentsLeaveFurtherThreadsToWorkThatWasReadySooner(priorities: [Int]) {
    let blocked = block(stage: "second", ofPairsUpTo: mostOvertakers, priorities: priorities)
    let next = (0..<2 * mostOvertakers).flatMap { _ in release(block(1)) }
    #expect(Set(next) == ["first"])
    _ = release(blocked)
    drain()
  }

  @Test(arguments: [(0, nil), (0, 0), (8, 8), (4, nil), (0, -4)] as [(Int, Int?)])
  func soDoThoseThatOneFinishHasReleased(own: Int, priority: Int?) {
    let setUp = Operation()
    for _ in 0..<2 * mostOvertakers {
      let dependent = BlockOperation { [log] in log.record("dependent") }
      dependent.addDependency(setUp)
      dependent.queuePriority = .init(rawValue: own)!
      queue.addOperation(dependent)
    }
    add("ready", priority: priority, count: 3)
    setUp.start()
    add("added later", priority: priority, count: 1)
    let blocked = block(mostOvertakers)
    #expect(release(block(5)) == ["ready", "ready", "ready", "dependent", "dependent"])
    #expect(Set(release(blocked)) == ["dependent"])
    drain()
  }

  /// Layers of 400 operations, perhaps after a lone one. Each depends on one or two beside it in the layer before.
  private func makeLayers(using random: inout SeededRandom) -> [[Operation]] {
    var layers = random.oneIn(2) ? [[Operation()]] : []
    for _ in 0..<2 + random.below(4) {
      let layer = (0..<400).map { _ in Operation() }
      let offsets = 0...random.below(2)
      for (index, operation) in layer.enumerated() {
        guard let above = layers.last else { break }
        for offset in offsets {
          operation.addDependency(above[(index * above.count / layer.count + offset) % above.count])
        }
      }
      layers.append(layer)
    }
    return layers
  }

  /// Foundation runs a graph layer by layer, even if it was added column by column. So a body may block until
  /// the layers before its own have finished.
  @Test(arguments: 1...12) func bodiesThatBlockForEarlierLayersLeaveThreadsForThem(seed: Int) {
    var random = SeededRandom(seed: seed)
    let layers = makeLayers(using: &random)
    let blocks = layers.map { _ in !random.oneIn(3) }
    let members = layers.enumerated().flatMap { layer, operations in
      operations.enumerated().map {
        (column: $0 * 400 / operations.count, layer: layer, operation: $1)
      }
    }
    let layerOf = Dictionary(uniqueKeysWithValues: members.map { ($0.operation, $0.layer) })
    let byColumn = members.sorted { ($0.column, $0.layer) < ($1.column, $1.layer) }
    queue.addOperations(byColumn.map(\.operation), waitUntilFinished: false)

    var (unfinished, mostBlocked) = (layers.map(\.count), 0)
    var started = layers.map { _ in [ManualExecutor.Hand]() }
    while !executor.hands.isEmpty {
      let hand = block(1)
      guard case .start(let operation) = hand[0].assignment, let own = layerOf[operation] else {
        continue
      }
      started[own] += hand
      for layer in layers.indices
      where !blocks[layer] || unfinished[..<layer].allSatisfy({ $0 == 0 }) {
        unfinished[layer] -= started[layer].count
        _ = release(exchange(&started[layer], with: []))
      }
      mostBlocked = max(mostBlocked, started.joined().count)
    }
    #expect(queue.operationCount == 0 && mostBlocked <= mostOvertakers)
  }

  /// Foundation starts work in the order that it becomes ready, whatever its priority. So a body may block
  /// until all that was ready before it has started.
  @Test(arguments: 1...60) func bodiesThatBlockForWorkReadySoonerLeaveThreadsForIt(seed: Int) {
    var random = SeededRandom(seed: seed)
    var program = BlockingGraph(queue: queue, priorityCount: 1 + random.below(3))
    for _ in 0..<20 {
      program.change(using: &random)
      for _ in 0..<random.below(random.oneIn(3) ? 300 : 10) { startNext(of: &program) }
    }
    program.finishObstacles()
    while !executor.hands.isEmpty { startNext(of: &program) }
    #expect(queue.operationCount == 0 && program.mostBlocked <= mostOvertakers)
  }

  private func startNext(of program: inout BlockingGraph) {
    guard !executor.hands.isEmpty else { return }
    program.start(block(1)[0]) { _ = release([$0]) }
  }

  @Test func workThatWasAddedAfterAReleaseDoesNotPassIt() {
    let (setUp, other) = (Operation(), Operation())
    add("ready", priority: 0, count: 1)
    for index in 0...2 * mostOvertakers {
      let dependent = BlockOperation { [log] in log.record("dependent") }
      dependent.addDependency(index == 0 ? other : setUp)
      dependent.queuePriority = index == 0 ? .low : .high
      queue.addOperation(dependent)
    }
    setUp.start()
    add("added later", priority: 0, count: 10)
    other.start()
    #expect(!release(block(2 * mostOvertakers + 1)).contains("added later"))
    drain()
  }

  @Test(arguments: ["first", "second"]) func pairsKeepTheirOrderUntilThen(stage: String) {
    let blocked = block(stage: stage, ofPairsUpTo: (stage == "first" ? 2 : 1) * mostOvertakers - 1)
    let next = (0..<40).flatMap { _ in release(block(1)) }
    #expect(next == (0..<20).flatMap { _ in ["first", "second"] })
    _ = release(blocked)
    drain()
  }

  @Test func priorityAppliesAgainOnceOneReturns() {
    add("old", priority: 0, count: 10)
    add("high", priority: 4, count: 2 * mostOvertakers)
    var blocked = block(mostOvertakers)
    _ = release([blocked.removeLast()])
    #expect(release(block(2)) == ["high", "old"])
    _ = release(blocked)
    drain()
  }

  /// How the worker that ran the last of a backlog comes to leave.
  enum Ending: CaseIterable {
    case findingNoWork, makingWay, endOfTurn, besideAnotherQuality
  }

  private func endBacklog(_ ending: Ending) {
    switch ending {
    case .findingNoWork, .makingWay:
      let options = WorkerOptions(servesOldestFirst: ending == .makingWay)
      while var worker = executor.hands.popLast()?.worker {
        while worker.perform(worker.nextAssignment(options), on: .current) {}
      }
    case .besideAnotherQuality:
      let other = Operation()
      other.qualityOfService = .background
      queue.addOperation(other)
      let hand = executor.hands.removeLast()
      while !executor.hands.isEmpty { _ = release(block(1)) }
      executor.hands.append(hand)
    case .endOfTurn: break
    }
    drain()
  }

  @Test(arguments: Ending.allCases)
  func onceTooManyHaveBlockedFewerMayOvertakeUntilTheWorkRunsOut(ending: Ending) {
    for _ in 0..<2 {
      add("old", priority: 0, count: 10)
      add("high", priority: 4, count: 2 * mostOvertakers)
      #expect(release(block(mostOvertakers + 1)).firstIndex(of: "old") == mostOvertakers)
      #expect(release(block(40)).firstIndex(of: "old") == 3 + 16)
      endBacklog(ending)
    }
  }

  @Test func refusingTheLastOfABacklogDoesNotLowerTheBoundForTheNext() {
    let setUp = Operation()
    add("ready", priority: 0, count: 1)
    for _ in 0...mostOvertakers {
      let dependent = Operation()
      dependent.addDependency(setUp)
      queue.addOperation(dependent)
    }
    setUp.start()
    #expect(release(block(1)) == ["ready"])
    _ = release(block(mostOvertakers + 1))
    drain()

    add("old", priority: 0, count: 10)
    add("high", priority: 4, count: 2 * mostOvertakers)
    #expect(release(block(mostOvertakers + 1)).firstIndex(of: "old") == mostOvertakers)
    drain()
  }

  @Test func workBehindABarrierIsAnotherBacklog() {
    add("old", priority: 0, count: 10)
    add("high", priority: 4, count: 2 * mostOvertakers)
    queue.addBarrierBlock { [log] in log.record("barrier") }
    add("old", priority: nil, count: 10)
    add("high", priority: 4, count: 2 * mostOvertakers)
    #expect(release(block(mostOvertakers + 1)).last == "old")
    while release(block(1)) != ["barrier"] {}
    #expect(release(block(mostOvertakers + 1)).firstIndex(of: "old") == mostOvertakers)
    drain()
  }

  @Test(arguments: [(64, 2, 16), (64, 100, 16), (3, 0, 1), (2, 0, 1)] as [(Int16, Int16, Int)])
  func anyRefusalLowersTheBoundToAQuarterRoundedUp(most: Int16, inOtherQueues: Int16, lowered: Int)
  {
    add("old", priority: 0, count: 100)
    add("high", priority: 4, count: 2 * mostOvertakers)
    let blocked = (0..<most + 4).flatMap {
      block(1, most: most, overtakersInPool: inOtherQueues + max(0, $0 - 3))
    }
    #expect(release(blocked).contains("old"))
    #expect(release(block(40, most: most)).firstIndex(of: "old") == 3 + lowered)
    drain()
  }

  @Test(arguments: [(100, 28), (126, 2), (128, 0)] as [(Int16, Int)])
  func otherQueuesOvertakersCountHalf(inPool: Int16, counted: Int) {
    add("old", priority: 0, count: 1)
    add("high", priority: 4, count: 100)
    let started = release(block(100, overtakersInPool: inPool))
    #expect(started.firstIndex(of: "old") == 3 + counted)
    drain()
  }

  @Test(arguments: [-4, 4]) func urgentWorkPassesAnyNumberThatOvertookNothing(priority: Int) {
    add("old", priority: priority, count: 3 * mostOvertakers)
    let blocked = block(2 * mostOvertakers)
    add("urgent", priority: 8, count: 3)
    #expect(release(block(4)) == ["urgent", "urgent", "urgent", "old"])
    _ = release(blocked)
    drain()
  }
}
