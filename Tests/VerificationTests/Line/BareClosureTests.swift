import Foundation
import MiniOps
import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// Each test has a process of its own, because no closure stays bare while any queue is traced.
@Suite(.spawning) struct BareClosureTests {
  /// The other queue has an operation for every closure, and no use for its inbox, so it shows what
  /// must happen.
  @Test func randomProgramsCannotTellBareClosuresFromOperations() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        var bareCount = 0
        for seed in Settings.seed..<Settings.seed + Settings.programCount / 4 {
          let lazy = RandomProgram(seed: seed, on: OperationQueue())
          let eager = RandomProgram(seed: seed, on: EagerQueue())
          bareCount += lazy.run()
          _ = eager.run()
          guard lazy.log == eager.log else {
            let same = zip(lazy.log, eager.log).prefix(while: ==).count
            let (found, expected) = (lazy.log.prefix(same + 1), eager.log.prefix(same + 1))
            Issue.record("Seed \(seed) gave \(found.suffix(40)), and not \(expected.suffix(4)).")
            return
          }
          Heartbeat.current.beat()
        }
        #expect(bareCount > Settings.programCount)
      }
    }
  }

  @Test(arguments: [1, 8]) func addingCountingAndWaitingWrapNoClosure(limit: Int) async {
    await #expect(processExitsWith: .success) { [limit = limit as Int] in
      let driver = HandDrivenQueue()
      driver.queue.maxConcurrentOperationCount = limit
      for count in 1...8 {
        driver.queue.addOperation {}
        #expect(driver.queue.operationCount == count)
        #expect(driver.queue.attachIdleWatcher(Watcher { _ in }))
      }
      #expect(driver.work() == 8)
    }
  }

  @Test(arguments: [-1, 4]) func noEventWrapsABacklogThatItWasNotAskedAbout(limit: Int) async {
    await #expect(processExitsWith: .success) { [limit = limit as Int] in
      try await onOwnThread {
        let driver = HandDrivenQueue()
        let (queue, operation, dependency) = (driver.queue, Operation(), Operation())
        queue.maxConcurrentOperationCount = limit
        for _ in 0..<10_000 { queue.addOperation {} }

        queue.addOperation(operation)
        operation.queuePriority = .high
        operation.addDependency(dependency)
        queue.addBarrierBlock {}
        queue.addOperations([dependency], waitUntilFinished: false)
        queue.qualityOfService = .utility
        operation.cancel()
        #expect(queue.operationCount == 10_002)
        queue.cancelAllOperations()

        #expect(driver.work() > 9_980 && queue.operationCount == 0)
      }
    }
  }

  @Test func onAnUnderlyingQueueOneDoesNotPassAnOperationOfAHigherQuality() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        let (queue, underlying, log) = (
          OperationQueue(), DispatchQueue(label: "serial"), EventLog()
        )
        let urgent = BlockOperation { log.record("urgent") }
        urgent.qualityOfService = .userInitiated
        queue.underlyingQueue = underlying
        underlying.suspend()
        queue.addOperation { log.record("closure") }
        queue.addOperation(urgent)
        underlying.resume()
        try withDeadline { queue.waitUntilAllOperationsAreFinished() }
        #expect(log.events == ["urgent", "closure"])
      }
    }
  }

  @Test func aClosureOnADispatchQueueGoesBeforeALowerRankOfAnotherQuality() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        let (queue, underlying, log) = (OperationQueue(), DispatchQueue(label: "u"), EventLog())
        let low = BlockOperation { log.record("low") }
        low.qualityOfService = .utility
        queue.underlyingQueue = underlying
        underlying.suspend()
        queue.addOperation(low)
        queue.addOperation { log.record("closure") }
        underlying.resume()
        try withDeadline { queue.waitUntilAllOperationsAreFinished() }
        #expect(log.events == ["closure", "low"])
      }
    }
  }

  @Test func whatIsAddedAfterABarrierHasFreedLowPriorityWorkStillGoesFirst() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        let (driver, log) = (HandDrivenQueue(), EventLog())
        let (queue, low) = (driver.queue, BlockOperation { log.record("low") })
        queue.maxConcurrentOperationCount = 1
        low.queuePriority = .low
        queue.addBarrierBlock {
          queue.addOperation { queue.addOperation { log.record("normal") } }
          for _ in 0..<2 { queue.addOperation {} }
        }
        queue.addOperation(low)
        driver.work()
        #expect(log.events == ["normal", "low"])
      }
    }
  }

  @Test func oneThatIsCancelledBehindABarrierKeepsItsRank() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        let (driver, counts, low) = (HandDrivenQueue(), Locked<[Int]>([]), Operation())
        let queue = driver.queue
        queue.maxConcurrentOperationCount = 2
        low.queuePriority = .low
        low.completionBlock = { counts.value.append(queue.operationCount) }
        queue.addBarrierBlock {
          queue.isSuspended = true
          queue.cancelAllOperations()
          queue.isSuspended = false
        }
        for _ in 0..<3 { queue.addOperation {} }
        queue.addOperation(low)
        driver.work()
        #expect(counts.value == [0])
      }
    }
  }

  @Test func oneThatIsListedWhileItRunsFinishesAsAnOperation() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        let (driver, seen) = (HandDrivenQueue(), Locked<[Operation]>([]))
        let queue = driver.queue
        queue.addOperation {
          seen.value = queue.operations
          #expect(seen.value.map(\.isExecuting) == [true] && queue.operations == seen.value)
        }
        #expect(driver.work() == 1)
        // The operation keeps its block, which holds `seen`.
        defer { seen.value = [] }
        let operation = try #require(seen.value.first as? BlockOperation)
        #expect(operation.isFinished && operation.executionBlocks.count == 1)
      }
    }
  }

  /// Sendable because it adds no state.
  private final class EagerQueue: OperationQueue, @unchecked Sendable {
    override func addOperation(_ operation: Operation) {
      super.addOperations([operation], waitUntilFinished: false)
    }
  }
}

/// Adds closures, and disturbs and observes the queue from inside and between them.
///
/// Sendable in name only: it runs on one thread.
private final class RandomProgram: @unchecked Sendable {
  private(set) var log: [String] = []
  private let driver: HandDrivenQueue
  private var random: SeededRandom
  private var addedCount = 0
  private var depth = 0
  private var isOver = false
  /// Operations that the program has seen in the queue's list.
  private var seen: [Operation] = []

  private var queue: OperationQueue { driver.queue }

  init(seed: Int, on queue: OperationQueue) {
    (driver, random) = (HandDrivenQueue(queue), SeededRandom(seed: seed))
  }

  /// Returns how many closures ran bare.
  func run() -> Int {
    queue.maxConcurrentOperationCount = random.pick([-1, -1, 1, 2, 3])
    var bareCount = 0
    for _ in 0..<4 {
      for _ in 0..<random.below(30) { addClosure() }
      disturb()
      bareCount += driver.work(between: disturb)
      queue.isSuspended = false
    }
    isOver = true
    driver.work()
    #expect(queue.operationCount == 0 && seen.allSatisfy(\.isFinished))
    log.append("saw \(seen.map(describe))")
    return bareCount
  }

  private func addClosure() {
    queue.addOperation(makeBody())
  }

  private func makeBody() -> @Sendable () -> Void {
    addedCount += 1
    let number = addedCount
    return { [unowned self] in
      log.append("\(number) in \(OperationQueue.current === queue)")
      disturb()
    }
  }

  private func disturb() {
    guard addedCount < 300 && !isOver else { return }
    let action = random.below(80)
    let state = "limit \(queue.maxConcurrentOperationCount), \(addedCount) added"
    log.append("action \(action) at \(state)")
    switch action {
    case 0..<6: for _ in 0..<random.below(8) { addClosure() }
    case 6, 7:
      let operation = BlockOperation(block: makeBody())
      operation.queuePriority = random.pick([.low, .low, .normal, .high])
      if random.oneIn(4) { operation.qualityOfService = random.pick([.utility, .userInitiated]) }
      if random.oneIn(4), let last = seen.last { operation.addDependency(last) }
      let name =
        "operation \(addedCount), \(operation.queuePriority), \(operation.qualityOfService)"
      log.append("adding \(name)")
      _ = operation.attachWatcher(
        Watcher { [unowned self] in if $0 == .launched { log.append("starting \(name)") } })
      seen.append(operation)
      queue.addOperation(operation)
    case 8, 9: queue.addBarrierBlock(makeBody())
    case 10:
      let operations = queue.operations
      log.append("listed \(operations.map(describe))")
      seen += operations
    case 11..<15: log.append("counted \(queue.operationCount)")
    case 15:
      // Free slots go to whatever the sweep cancels first, and it cancels all bare closures at once.
      let wasSuspended = queue.isSuspended
      queue.isSuspended = true
      queue.cancelAllOperations()
      queue.isSuspended = wasSuspended
    case 16: queue.isSuspended.toggle()
    case 17: queue.maxConcurrentOperationCount = random.pick([-1, 1, 2, 3])
    case 18: seen.last?.queuePriority = random.pick([.low, .normal, .high])
    case 19: seen.randomElement(using: &random)?.cancel()
    case 20: seen.randomElement(using: &random)?.completionBlock = makeBody()
    case 21..<25 where depth < 2:
      // Another worker gets some work done meanwhile.
      depth += 1
      driver.work(count: random.below(6))
      depth -= 1
    default: break
    }
  }

  private func describe(_ operation: Operation) -> String {
    (operation.isExecuting ? "x" : operation.isFinished ? "f" : "w")
      + (operation.isCancelled ? "c" : "")
  }
}
