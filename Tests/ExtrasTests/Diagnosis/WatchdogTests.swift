import Foundation
import MiniOps
import MiniOpsCore
import MiniOpsExtras
import TestSupport
import Testing

/// Each test runs a program in a process of its own.
@Suite(.spawning) struct WatchdogTests {
  @Test func oneStallIsReportedOnceWithEveryQueue() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.2") { errors in
        let (first, second) = (makeQueue("first"), makeQueue("second"))
        let (hen, egg, omelet) = (Operation(), Operation(), Operation())
        (hen.name, egg.name) = ("hen", "egg")
        hen.addDependency(egg)
        egg.addDependency(hen)
        omelet.addDependency(egg)
        first.addOperation(hen)
        second.addOperation(egg)
        makeQueue("third").addOperation(omelet)
        try errors.wait { $0.contains(#"Queue "third" is stuck"#) }
        try errors.waitForALaterStall()
        #expect(errors.count(of: "Dependencies form a cycle") == 1, "\(errors.text)")
        #expect(errors.text.hasPrefix("MiniOps: no progress for 0.2 s (MINIOPS_WATCHDOG).\n"))
        #expect(errors.text.contains(#""egg" in queue "second""#))
      }
    }
  }

  @Test func aQueueThatMovesAndStallsAgainIsReportedAgain() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.05") { errors in
        let queue = makeQueue("paused")
        for round in 1...2 {
          queue.isSuspended = true
          // A backlog that grows is no progress.
          try eventually {
            queue.addOperation {}
            return errors.count(of: #"Queue "paused" is suspended"#) == round
          }
          queue.isSuspended = false
          queue.waitUntilAllOperationsAreFinished()
        }
      }
    }
  }

  @Test(arguments: ["dependencies", "waits", "locks"])
  func aDeadlockIsFoundWhileOtherWorkKeepsFinishing(through means: String) async {
    await #expect(processExitsWith: .success) { [means = means as String] in
      try await watching(every: "0.1") { errors in
        let (queue, never) = (makeQueue("mixed"), DispatchSemaphore(value: 0))
        let (hen, egg) = (BlockOperation(), BlockOperation())
        (hen.name, egg.name) = ("hen", "egg")
        for (one, other) in [(hen, egg), (egg, hen)] {
          switch means {
          case "dependencies": one.addDependency(other)
          case "waits": one.addExecutionBlock { other.waitUntilFinished() }
          default: one.addExecutionBlock { never.wait() }
          }
        }
        queue.addOperations([hen, egg], waitUntilFinished: false)
        let verdict = means == "locks" ? "slow" : "stuck"
        func keepBusy(until isOver: @escaping () -> Bool) throws {
          try eventually {
            queue.addOperations([Operation()], waitUntilFinished: true)
            return isOver()
          }
        }
        try keepBusy { errors.text.contains(#""hen""#) && errors.text.contains(#""egg""#) }
        let marker = errors.beginALaterStall()
        try keepBusy(until: marker)
        #expect(errors.text.contains(#"Queue "mixed" is \#(verdict)"#), "\(errors.text)")
        #expect(errors.count(of: "form a cycle") == (means == "locks" ? 0 : 1), "\(errors.text)")
      }
    }
  }

  @Test func aCauseThatKeepsBeingMendedIsNotReported() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "1") { errors in
        let queue = makeQueue("hasty")
        queue.addOperation(Hold(named: "old"))
        // Nearly every look finds a dependency that has not been added, often at one address.
        let isMarkerReported = errors.beginALaterStall()
        try eventually {
          let (first, second) = (Operation(), Operation())
          second.addDependency(first)
          queue.addOperation(second)
          Thread.sleep(forTimeInterval: 0.02)
          queue.addOperation(first)
          return isMarkerReported()
        }
        #expect(!errors.text.contains("never added"), "\(errors.text)")
      }
    }
  }

  @Test func anOperationThatLoopsAndSleepsIsCalledSlowOnce() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.1") { errors in
        let (queue, behind, end) = (makeQueue("poller"), makeQueue("behind"), Gate())
        let loop = BlockOperation { while !end.isOpen { Thread.sleep(forTimeInterval: 0.005) } }
        loop.name = "loop"
        let next = Operation()
        next.addDependency(loop)
        queue.addOperation(loop)
        behind.addOperation(next)
        try errors.wait { $0.contains(#""loop""#) }
        for _ in 0..<5 {
          queue.addOperations([Operation()], waitUntilFinished: true)
          try errors.waitForALaterStall()
        }
        end.open()
        let text = errors.textWithoutMarkers
        #expect(errors.count(of: #"  "loop"\#n"#) == 1, "\(text)")
        #expect(text.contains(#"Queue "poller" is slow"#) && !text.contains("stuck"), "\(text)")
      }
    }
  }

  @Test func aQueueOfSlowOperationsIsMentionedAgainOnlyForAFarSlowerOne() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.05") { errors in
        let queue = makeQueue("renders", limit: 1)
        let holds = ["first", "second", "hung"].map(Hold.init(named:))
        queue.addOperations(holds, waitUntilFinished: false)
        try errors.wait { $0.contains(#""first""#) }
        for _ in 0..<4 { try errors.waitForALaterStall() }
        holds[0].finish()
        try errors.waitForALaterStall()
        holds[1].finish()
        try errors.wait { $0.contains(#""hung""#) }
        #expect(!errors.text.contains(#""second""#), "\(errors.text)")
      }
    }
  }

  @Test(arguments: [false, true]) func queuesThatWaitTheirTurnAreNotBlamed(onDispatch: Bool) async {
    await #expect(processExitsWith: .success) { [onDispatch = onDispatch as Bool] in
      try await watching(every: "0.75") { errors in
        let (shared, done) = (DispatchQueue(label: "shared"), Locked(0))
        let count = onDispatch ? 1_000 : 3_000
        for _ in 0..<count {
          let queue = OperationQueue()
          if onDispatch { queue.underlyingQueue = shared }
          queue.addOperation {
            let end = ContinuousClock.now + .milliseconds(2)
            while .now < end {}
            done.increment()
          }
        }
        try done.wait { $0 == count }
        #expect(!errors.text.contains("is ready, and waits for"), "\(errors.text)")
        #expect(!errors.text.contains("stuck"), "\(errors.text)")
      }
    }
  }

  @Test func threadsThatServeNobodyAreMentionedOnceForAllTheirQueues() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.05") { errors in
        let shared = DispatchQueue(label: "shared")
        shared.suspend()
        for _ in 0..<100 {
          let queue = OperationQueue()
          queue.underlyingQueue = shared
          queue.addOperation {}
        }
        try errors.wait { $0.contains(#"Dispatch queue "shared""#) }
        for _ in 0..<6 { try errors.waitForALaterStall() }
        #expect(errors.count(of: "is slow") == 1, "\(errors.text)")
        shared.resume()
      }
    }
  }

  @Test func aWaitForARateLimitIsNeverReported() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.05") { errors in
        let isWaiting = Locked(false)
        let task = TaskOperation {
          let wait = DeclaredWait.ofCurrentTask(for: .rateLimit)
          defer { wait?.end() }
          isWaiting.update { $0 = true }
          try await Task.sleep(for: .seconds(Patience.long))
        }
        makeQueue("paced").addOperation(task)
        try isWaiting.wait { $0 }
        for _ in 0..<3 { try errors.waitForALaterStall() }
        #expect(
          !errors.text.contains("rate limit") && !errors.text.contains("not finished"),
          "\(errors.text)")
        task.cancel()
      }
    }
  }

  @Test func aHangBetweenTwoStepsIsCalledSlow() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.05") { errors in
        let (first, second) = (Operation(), BlockedOnceReady())
        second.addDependency(first)
        makeQueue("limbo").addOperations([second, first], waitUntilFinished: false)
        try errors.wait { $0.contains("between two steps") }
        #expect(errors.text.contains(#"Queue "limbo" is slow"#))
      }
    }
  }

  @Test func manyQueuesBehindOneLongChainCostOneVisitOfItForEachLook() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.5") { errors in
        let missing = Counting()
        var last: Operation = missing
        let chain = (0..<5_000).map { _ in
          let next = Operation()
          next.addDependency(last)
          last = next
          return next
        }
        let waiters = (0..<2_000).map { _ in Operation() }
        for waiter in waiters { waiter.addDependency(last) }
        let before = missing.questions.value
        makeQueue("chain").addOperations(chain, waitUntilFinished: false)
        for waiter in waiters { OperationQueue().addOperation(waiter) }
        try errors.wait { $0.contains("never added") }
        try errors.waitForALaterStall()
        #expect(missing.questions.value - before < 500)
        #expect(errors.count(of: "never added") == 1 && errors.count(of: "\n") < 200)
      }
    }
  }

  @Test func slowWorkAndWhatWaitsForItPrintNothing() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "1") { errors in
        let (slow, waiting, idle) = (makeQueue("slow"), makeQueue("waiting"), makeQueue("idle"))
        slow.maxConcurrentOperationCount = 1
        let steps = (0..<50).map { _ in BlockOperation { Thread.sleep(forTimeInterval: 0.05) } }
        slow.addOperations(steps, waitUntilFinished: false)
        let last = Operation()
        last.addDependency(steps[49])
        waiting.addOperations([last], waitUntilFinished: true)
        #expect(errors.text == "")
        withExtendedLifetime(idle) {}
      }
    }
  }

  @Test func itWorksWhenThePoolAndDispatchHaveNoThreadLeft() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.2") { errors in
        let never = DispatchSemaphore(value: 0)
        let hog = makeQueue("hog")
        hog.maxConcurrentOperationCount = 300
        for _ in 0..<300 {
          hog.addOperation { never.wait() }
          DispatchQueue(label: "blocked").async { never.wait() }
          DispatchQueue.global().async { never.wait() }
        }
        try errors.wait { $0.contains(#"Queue "hog" is"#) }
        try errors.waitForALaterStall()
        // Dispatch has no thread left to return on.
        exit(0)
      }
    }
  }

  @Test(arguments: ["soon", "0", "-1", "nan", "inf", "5s"])
  func aBadValueGetsOneWarning(value: String) async {
    await #expect(processExitsWith: .success) { [value = value as String] in
      try await watching(every: value) { errors in
        for name in ["a", "b"] {
          makeQueue(name).addOperations([Operation()], waitUntilFinished: true)
        }
        #expect(
          errors.text == "MiniOps: MINIOPS_WATCHDOG must be a number of seconds above 0, "
            + "not \"\(value)\". It is off.\n")
      }
    }
  }

  @Test func itKeepsNoQueueAlive() async {
    await #expect(processExitsWith: .success) {
      try await watching(every: "0.01") { errors in
        var queue: OperationQueue? = makeQueue("brief")
        let isGone = { [weak queue] in queue == nil }
        try errors.waitForALaterStall()
        queue = nil
        try eventually { isGone() }
      }
    }
  }
}

/// It is in flight until it is told to finish. Sendable because it adds only a constant.
private final class Hold: Operation, @unchecked Sendable {
  private let isDone = Locked(false)

  init(named name: String) {
    super.init()
    self.name = name
  }

  override var isFinished: Bool { isDone.value }
  override func start() {}

  func finish() {
    isDone.value = true
    didChangeValue(forKey: "isFinished")
  }
}

/// Sendable because it adds no state.
private final class BlockedOnceReady: Operation, @unchecked Sendable {
  override var isReady: Bool {
    if super.isReady { DispatchSemaphore(value: 0).wait() }
    return false
  }
}

/// Counts how often a survey comes by. Sendable because it adds only a constant.
private final class Counting: Operation, @unchecked Sendable {
  let questions = Locked(0)

  override var isExecuting: Bool {
    questions.increment()
    return false
  }
}
