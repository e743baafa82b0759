import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

@Suite(.blocking) struct LazyOperationTests {
  /// A subclass of the queue is given an operation for every closure, so it shows what must happen.
  @Test func randomProgramsCannotTellLazyClosuresFromOperations() {
    var steadyCount = 0
    for seed in Settings.seed..<Settings.seed + Settings.programCount / 4 {
      let lazy = RandomProgram(seed: seed, on: OperationQueue(), steadily: true)
      let eager = RandomProgram(seed: seed, on: EagerQueue(), steadily: false)
      steadyCount += lazy.run()
      _ = eager.run()
      guard lazy.log == eager.log else {
        let same = zip(lazy.log, eager.log).prefix(while: ==).count
        let (found, expected) = (lazy.log.prefix(same + 1), eager.log.prefix(same + 1))
        Issue.record("Seed \(seed) gave \(found.suffix(40)), and not \(expected.suffix(4)).")
        return
      }
      Heartbeat.current.beat()
    }
    #expect(steadyCount > Settings.programCount)
  }

  @Test func aBarrierFollowsAClosureThatRanInAReusedOperation() {
    let (driver, log) = (HandDrivenQueue(), EventLog())
    let queue = driver.queue
    queue.addOperation {}
    queue.addOperation {}
    queue.addOperation {
      queue.addBarrierBlock { log.record("barrier") }
      for name in ["a", "b"] { queue.addOperation(BlockOperation { log.record(name) }) }
      // Adding an operation with a priority admits all that came before it.
      let last = BlockOperation { log.record("c") }
      last.queuePriority = .low
      queue.addOperation(last)
    }
    #expect(driver.work() > 0)
    #expect(log.events == ["barrier", "a", "b", "c"])
  }

  /// Another thread's add could go into an open buffer before the queue stops seeming empty.
  @Test func aQueueThatSeemsEmptyDoesNotOpenItsBuffer() {
    let (driver, leaver) = (HandDrivenQueue(), Operation())
    let queue = driver.queue
    queue.addOperation(leaver)
    queue.removeFromPending(leaver)
    #expect(queue.isKnownEmpty)
    queue.addOperation {}
    #expect(!queue.submissionBuffer.isInUse && !queue.isKnownEmpty)
    leaver.forceFinish()
    driver.work()
  }

  /// Sendable because it adds nothing.
  private final class EagerQueue: OperationQueue, @unchecked Sendable {}
}

/// Adds closures, and disturbs and observes the queue from inside and between them.
///
/// Sendable in name only: it runs on one thread.
private final class RandomProgram: @unchecked Sendable {
  private(set) var log: [String] = []
  private let driver: HandDrivenQueue
  private let isSteady: Bool
  private var random: SeededRandom
  private var addedCount = 0
  private var depth = 0
  private var isOver = false
  /// Operations that the program has seen in the queue's list.
  private var seen: [Operation] = []

  private var queue: OperationQueue { driver.queue }

  init(seed: Int, on queue: OperationQueue, steadily: Bool) {
    (driver, isSteady, random) = (HandDrivenQueue(queue), steadily, SeededRandom(seed: seed))
  }

  /// Returns how many steps took the steady path.
  func run() -> Int {
    queue.maxConcurrentOperationCount = random.pick([-1, -1, 1, 2, 3])
    var steadyCount = 0
    for _ in 0..<4 {
      for _ in 0..<random.below(30) { addClosure() }
      disturb()
      steadyCount += driver.work(steadily: isSteady, between: disturb)
      queue.isSuspended = false
    }
    isOver = true
    driver.work(steadily: isSteady)
    #expect(queue.operationCount == 0 && seen.allSatisfy(\.isFinished))
    log.append("saw \(seen.map(describe))")
    return steadyCount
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
      seen.append(operation)
      queue.addOperation(operation)
    case 8, 9: queue.addBarrierBlock(makeBody())
    case 10:
      let operations = queue.operations
      log.append("listed \(operations.map(describe))")
      seen += operations
    case 11..<15: log.append("counted \(queue.operationCount)")
    case 15: queue.cancelAllOperations()
    case 16: queue.isSuspended.toggle()
    case 17: queue.maxConcurrentOperationCount = random.pick([-1, 1, 2, 3])
    case 18: seen.last?.queuePriority = random.pick([.low, .normal, .high])
    case 19: seen.randomElement(using: &random)?.cancel()
    case 20: seen.randomElement(using: &random)?.completionBlock = makeBody()
    case 21..<25 where depth < 2:
      // Another worker gets some work done meanwhile.
      depth += 1
      driver.work(count: random.below(6), steadily: isSteady)
      depth -= 1
    default: break
    }
  }

  private func describe(_ operation: Operation) -> String {
    (operation.isExecuting ? "x" : operation.isFinished ? "f" : "w")
      + (operation.isCancelled ? "c" : "")
  }
}
