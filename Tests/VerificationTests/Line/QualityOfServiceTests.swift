import Foundation
import MiniOps
import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// Workers that may take work of other qualities of service than their own.
@Suite(.blocking) struct QualityOfServiceTests {
  @Test func aQueuesThreadsAreSettledByItsFirstStartAndNotByAskingAnOverride() {
    final class NeverReady: MiniOps.Operation, @unchecked Sendable {
      // Sendable because it adds no state.
      override var isReady: Bool { isCancelled }
    }
    let (driver, waiting) = (HandDrivenQueue(), NeverReady())
    driver.queue.addOperation(waiting)
    driver.work()
    driver.queue.qualityOfService = .utility
    waiting.cancel()
    driver.work()
    #expect(waiting.isFinished)
    driver.queue.qualityOfService = .userInitiated
    #expect(driver.queue.firstQoS == .utility)
  }

  @Test func oneWorkerRunsASerialQueueThatCyclesThroughEveryQuality() {
    let (driver, log) = (HandDrivenQueue(), EventLog())
    driver.queue.maxConcurrentOperationCount = 1
    for number in 0..<20 {
      let operation = BlockOperation { log.record("\(number)") }
      operation.qualityOfService = QoS.allCases[number % QoS.count].qualityOfService
      driver.queue.addOperation(operation)
    }
    driver.work()
    #expect(log.events == (0..<20).map { "\($0)" })
  }

  @Test func workThatIsPausedForItsCompletionBlocksWaitsForAWorkerOfItsOwn() throws {
    let (driver, operation) = (HandDrivenQueue(), Operation())
    let queue = driver.queue
    operation.qualityOfService = .utility
    queue.addOperations([Operation(), operation], waitUntilFinished: false)
    queue.update { $0.workers.paused.insert(.utility) }

    for qos in [QoS.default, .utility] {
      var worker = try #require(driver.requestedWorkers.first { $0.state.qos == qos })
      repeat {
        worker.state.qualities = .all
      } while worker.perform(
        worker.nextAssignment(), on: .current)
      #expect(operation.isFinished == (qos == .utility))
    }
    #expect(queue.update { $0.workers.paused.isEmpty })
  }

  /// The callback's block has a worker of its own on the way, and the worker's block has none.
  @Test func aWorkerTakesItsOwnCompletionBlockBeforeACallbacks() {
    let (driver, log, callback) = (HandDrivenQueue(), EventLog(), CallbackOperation())
    callback.completionBlock = { log.record("callback") }
    driver.queue.addOperation(callback)
    driver.work()

    let own = BlockOperation { callback.finish() }
    own.qualityOfService = .utility
    own.completionBlock = { log.record("own") }
    driver.queue.addOperation(own)
    driver.work()
    #expect(log.events == ["own", "callback"])
  }

  /// The qualities that a worker may take change at every step, as the pool's signals could.
  @Test func eachQualityWithWorkAlwaysHasAWorkerOnItsWay() {
    for seed in Settings.seed..<Settings.seed + Settings.programCount / 4 {
      var random = SeededRandom(seed: seed)
      let (queue, executor, runs) = (OperationQueue(), ManualExecutor(), Locked(0))
      queue.setExecutor(executor)
      queue.maxConcurrentOperationCount = random.pick([-1, 1, 3])
      queue.qos = random.pick(QoS.allCases)
      var added = 0
      while added < 30 || !executor.hands.isEmpty {
        if added < 30 && (executor.hands.isEmpty || random.oneIn(3)) {
          added += 1
          add(to: queue, using: &random) { runs.update { $0 += 1 } }
        } else {
          step(executor, using: &random)
        }
        // This reads the scheduler with no event, which could make up for a lost wake-up.
        var looking = QoSSet()
        for state in executor.hands.map(\.worker.state) where state.role != .busy {
          looking.formUnion(state.role == .requested ? QoSSet(state.qos) : state.qualities)
        }
        let missing = queue.scheduler.qualitiesWithWork.subtracting(looking)
        #expect(missing.isEmpty, "Seed \(seed)")
      }
      #expect(runs.value == 30, "Seed \(seed)")
      Heartbeat.current.beat()
    }
  }

  private func add(
    to queue: OperationQueue, using random: inout SeededRandom,
    _ body: @escaping @Sendable () -> Void
  ) {
    if random.oneIn(3) { return queue.addOperation(body) }
    let operation = BlockOperation()
    operation.qualityOfService = random.pick(QoS.allCases).qualityOfService
    if random.oneIn(2) {
      operation.completionBlock = body
    } else {
      operation.addExecutionBlock(body)
    }
    queue.addOperation(operation)
  }

  private func step(_ executor: ManualExecutor, using random: inout SeededRandom) {
    let index = random.below(executor.hands.count)
    var hand = executor.hands[index]
    if let assignment = hand.assignment.take() {
      _ = hand.worker.perform(assignment, on: .current)
    } else {
      let others = QoSSet(bits: UInt8(random.below(32)))
      hand.worker.state.qualities = others.union(QoSSet(hand.worker.state.qos))
      let options = WorkerOptions(
        maySpin: random.oneIn(2), timeSinceRateCheck: random.oneIn(2) ? 0 : nil)
      switch hand.worker.nextAssignment(options) {
      case .leave:
        executor.hands.remove(at: index)
        return
      case .spin, .nap: break
      case let work:
        #expect(hand.worker.state.qualities.contains(hand.worker.state.qosOfWork) || !work.isStart)
        hand.assignment = work
      }
    }
    executor.hands[index] = hand
  }

  @Test func aThreadFoundInOtherWorkIsCountedThereAndClosesThatQuality() throws {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 1))
    for queue: UInt64 in 1...2 {
      policy.submit(0, for: .init(queue: queue, qos: .userInitiated), limit: 0, arrival: 0, at: 0)
    }
    func openQualities() -> QoSSet {
      PoolSignals(policy.signals(at: 0), queueQoS: .userInitiated).qualitiesOpenToAll
    }
    let granted = policy.nextGrant(at: 0)
    let first = try #require(granted)
    #expect(policy.nextGrant(at: 0) == nil && openQualities() == .all)

    let seen = Observation(thread: first.thread, activity: .computing, qos: .background)
    policy.review([seen], usage: nil, cost: 0, at: 1)
    #expect(policy.nextGrant(at: 1) != nil)
    #expect(!openQualities().contains(.background))

    policy.endTurn(of: first.thread, with: TurnResult(finishes: 1), at: 2)
    #expect(openQualities() == .all)
  }
}

extension Assignment {
  fileprivate var isStart: Bool {
    if case .complete = self { false } else { true }
  }
}

/// Unchecked because its state is in a `Locked` box.
private final class CallbackOperation: Operation, @unchecked Sendable {
  private let isDone = Locked(false)

  override var isFinished: Bool { isDone.value }
  override func start() {}

  func finish() {
    isDone.value = true
    didChangeValue(forKey: "isFinished")
  }
}
