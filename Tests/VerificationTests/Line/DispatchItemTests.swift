import MiniOps
import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// On Dispatch's global queues, all that could start has its place in line, ahead of later work.
struct DispatchItemTests {
  private let queue = OperationQueue()
  private let executor = ManualExecutor(kind: .globalQueues)

  init() { queue.setExecutor(executor) }

  @Test func aBacklogGetsAnItemForEachOperationAtItsOwnQuality() {
    queue.qos = .utility
    for _ in 0..<200 { queue.addOperation {} }
    for _ in 0..<300 { add(at: .background) }
    for _ in 0..<3 { add(at: .utility) }
    let counts = Dictionary(executor.hands.map { ($0.worker.state.qos, 1) }, uniquingKeysWith: +)
    #expect(counts == [.utility: 203, .background: 300])
    drain()
  }

  @Test func anItemRunsNoCompletionBlock() {
    add(at: .default).completionBlock = {}
    add(at: .default)
    finish(start([executor.hands.removeFirst()]))
    #expect(executor.hands.count == 1 && queue.scheduler.lists.withCompletions.isEmpty)
    drain()
  }

  @Test(arguments: [1, 50]) func olderWorkKeepsItsItemWhenOvertaken(by count: Int) {
    let older = add(at: .default)
    let urgent = (0..<count).map { _ in add(at: .default, priority: .high) }
    let later = add(at: .default)
    var first = executor.hands.removeFirst()
    first.worker.runOnGlobalQueue(DispatchExecutor.globalOptions)
    #expect(older.isFinished && urgent.allSatisfy(\.isFinished) && !later.isFinished)
    drain()
  }

  @Test func olderWorkKeepsItsItemWhenAnUrgentDependentOvertakesIt() {
    let gate = Operation()
    let urgent = add(at: .default, priority: .high, after: gate)
    let older = add(at: .default)
    gate.start()
    var first = executor.hands.removeFirst()
    first.worker.runOnGlobalQueue(DispatchExecutor.globalOptions)
    #expect(older.isFinished && urgent.isFinished)
    drain()
  }

  @Test func overtakersOfOneQualityLeaveAnotherItsPriorities() {
    let (options, qualities) = (DispatchExecutor.globalOptions, [QoS.utility, .userInitiated])
    let low = qualities.map { add(at: $0, priority: .low) }
    let itemsForLow = exchange(&executor.hands, with: [])
    for qos in qualities {
      for _ in 0..<options.mostOvertakers { add(at: qos, priority: .high) }
    }
    finish(start(exchange(&executor.hands, with: itemsForLow), options))
    #expect(low.map(\.isFinished) == [false, false])
    drain()
  }

  @Test func closuresThatCancelAllHoldsBackGetNoItem() {
    let cancelled = add(at: .default, after: Operation())
    _ = queue.update { $0.beginCancelAll() }
    for _ in 0..<100 { queue.addOperation {} }
    cancelled.cancel()
    #expect(executor.hands.count == 1)
    queue.update { $0.endCancelAll() }
    #expect(executor.hands.count == 101)
    drain()
  }

  @Test func aBacklogGetsItsItemsBackOnlyAFewTimes() {
    for _ in 0..<1_000 { queue.addOperation {} }
    let counts = (0..<20).map { _ in
      queue.isSuspended = true
      #expect(start(exchange(&executor.hands, with: [])).isEmpty)
      queue.isSuspended = false
      return executor.hands.count
    }
    #expect(counts == Array(repeating: 1_000, count: 4) + Array(repeating: 128, count: 16))
    drain()
  }

  /// If the items that are in line suffice, then those that they send for find nothing.
  @Test func nothingThatCouldStartWaitsForALaterItem() {
    for seed in Settings.seed..<Settings.seed + Settings.programCount / 4 {
      var random = SeededRandom(seed: seed)
      var (operations, busy): ([Operation], [ManualExecutor.Hand]) = ([], [])
      for _ in 0..<60 {
        switch random.below(12) {
        case 0: queue.maxConcurrentOperationCount = random.pick([-1, -1, 1, 3, 8])
        case 1: queue.qos = random.pick(QoS.allCases)
        case 2: queue.isSuspended = random.oneIn(3)
        case 3 where !busy.isEmpty: finish([busy.remove(at: random.below(busy.count))])
        case 4:
          busy += start(exchange(&executor.hands, with: []))
          let late = start(exchange(&executor.hands, with: []))
          #expect(late.isEmpty && executor.hands.isEmpty, "Seed \(seed)")
          busy += late
        case 5...7: queue.addOperation {}
        default:
          let input = operations.isEmpty || random.oneIn(2) ? nil : random.pick(operations)
          operations.append(add(at: random.pick(QoS.allCases), after: input))
        }
      }
      queue.isSuspended = false
      finish(busy)
      drain()
      Heartbeat.current.beat()
    }
  }

  @discardableResult
  private func add(
    at qos: QoS, priority: Operation.QueuePriority? = nil, after input: Operation? = nil
  ) -> Operation {
    let operation = Operation()
    if let priority { operation.queuePriority = priority }
    operation.qualityOfService = qos.qualityOfService
    if let input { operation.addDependency(input) }
    queue.addOperation(operation)
    return operation
  }

  /// Returns those that found work.
  private func start(_ hands: [ManualExecutor.Hand], _ options: WorkerOptions = WorkerOptions())
    -> [ManualExecutor.Hand]
  {
    hands.compactMap { hand in
      var hand = hand
      hand.assignment = hand.worker.nextAssignment(options)
      if case .leave = hand.assignment { return nil }
      return hand
    }
  }

  private func finish(_ hands: [ManualExecutor.Hand]) {
    for var hand in hands {
      if let assignment = hand.assignment { _ = hand.worker.perform(assignment, on: .current) }
      hand.worker.leave(on: .current)
    }
  }

  private func drain() {
    while !executor.hands.isEmpty { finish(start(exchange(&executor.hands, with: []))) }
    #expect(queue.operationCount == 0)
  }
}
