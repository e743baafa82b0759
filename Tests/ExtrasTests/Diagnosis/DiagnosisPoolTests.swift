#if os(Linux)
  import Foundation
  import MiniOpsExtras
  import TestSupport
  import Testing

  @testable import MiniOpsCore

  /// Each uses up a pool, and so runs in a process of its own, which it ends while it is hung.
  /// Sanitizers wrap the waits that a thread is recognized by.
  @Suite(.spawning, .serialized, .disabled(if: hasSanitizer)) struct DiagnosisPoolTests {
    @Test func aBlockedPoolThatCanStillGrowIsBusyAndNamesItsHolders() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let never = DispatchSemaphore(value: 0)
          let queue = try fillPool(hogging: 150) { never.wait() }
          let diagnosis = try queue.diagnosis { $0.description.contains(#""hog" holds 150"#) }
          #expect(diagnosis.verdict == .busy && diagnosis.causes.allSatisfy { !$0.isCertain })
          #expect(diagnosis.description.contains(#"queue "late" holds"#))
        }
      }
    }

    @Test func threadsInCompletionBlocksAreCounted() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (never, began) = (DispatchSemaphore(value: 0), Locked(0))
          // One at a time, so that the pool has taken over the later ones when they begin.
          for count in 1...min(ProcessProbe.usableCores + 8, 60) {
            let operation = Operation()
            operation.completionBlock = {
              began.increment()
              Operation().waitUntilFinished()
            }
            OperationQueue().addOperation(operation)
            try began.wait { $0 == count }
          }
          let queue = try fillPool(hogging: 100) { never.wait() }
          _ = try queue.diagnosis { $0.description.contains("completion blocks hold") }
        }
      }
    }

    @Test func aPoolAsleepOnASemaphoreIsAPossibleCause() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let never = DispatchSemaphore(value: 0)
          let queue = try fillPoolToTheEnd { never.wait() }
          let diagnosis = try queue.diagnosis { $0.description.contains("are all blocked") }
          let cause = diagnosis.causes[0]
          #expect(diagnosis.verdict == .busy && cause.kind == .noThread && !cause.isCertain)
          #expect(cause.explanation.contains(#"queue "hog" holds 150"#))
          #expect(cause.explanation.contains(#"queue "late" holds"#))
          #expect(cause.explanation.contains("The pool can grow no further"))
          for _ in 0..<150 + lateCount { never.signal() }
          queue.waitUntilAllOperationsAreFinished()
        }
      }
    }

    @Test func aPoolWhoseThreadsWillWakeIsOnlyBusy() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let never = DispatchSemaphore(value: 0)
          let queue = try fillPoolToTheEnd { _ = never.wait(timeout: .now() + 600) }
          let diagnosis = try queue.diagnosis { $0.description.contains(#""hog" holds 150"#) }
          #expect(diagnosis.verdict == .busy && queue.diagnose().verdict == .busy)
        }
      }
    }

    @Test func aPoolThatWaitsForWorkInProgressIsOnlyBusy() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let download = try OperationQueue().occupyOneSlot()
          let queue = try fillPoolToTheEnd { download.waitUntilFinished() }
          let diagnosis = try queue.diagnosis { $0.description.contains(#""hog" holds 150"#) }
          #expect(diagnosis.verdict == .busy)
          download.finish()
          queue.waitUntilAllOperationsAreFinished()
        }
      }
    }

    @Test func aPoolWhoseWaitsWillGetTheirWorkRunIsNeverStuck() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (key, keys, end) = (Operation(), OperationQueue(), Operation())
          let queue = try fillPoolToTheEnd { key.waitUntilFinished() }
          // The queue has a thread already, so only a wait gets it another.
          let began = Gate()
          keys.addOperation {
            began.open()
            end.waitUntilFinished()
          }
          try began.wait()
          keys.addOperation(key)
          while !key.isFinished { #expect(queue.diagnose().verdict != .stuck) }
          end.start()
          queue.waitUntilAllOperationsAreFinished()
        }
      }
    }

    @Test func tasksBehindBlockingBodiesAreExplainedAndNotCountedAsRunning() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let never = DispatchSemaphore(value: 0)
          let recorder = TraceRecorder()
          let queue = try fillSwiftsPool { never.wait() }
          let diagnosis = try queue.diagnosis { $0.description.contains("are all blocked") }
          let cause = diagnosis.causes[0]
          #expect(diagnosis.verdict == .busy && cause.kind == .noThread && cause.waiterCount == 3)
          #expect(cause.culpritNames.allSatisfy { $0 == "blocker" })
          #expect(cause.operationCount == swiftPoolWidth)
          #expect(recorder.stop().summary().peakConcurrency == swiftPoolWidth)
          for _ in 0..<swiftPoolWidth { never.signal() }
        }
      }
    }

    @Test func tasksBehindBodiesThatWaitForThemAreStuck() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let child = TaskOperation {}
          let queue = try fillSwiftsPool { child.waitUntilFinished() }
          queue.addOperation(child)
          let diagnosis = try? queue.diagnosis {
            $0.verdict == .stuck && $0.causeKinds == [.noThread]
          }
          // Swift has no thread left to return on.
          exit(diagnosis != nil ? 0 : 1)
        }
      }
    }

    @Test func tasksBehindBodiesThatWillWakeAreOnlyBusy() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let gate = Gate()
          defer { gate.open() }
          let queue = try fillSwiftsPool { gate.pass() }
          let diagnosis = try queue.diagnosis { $0.description.contains("Swift's pool") }
          #expect(diagnosis.verdict == .busy)
          #expect(diagnosis.description.contains("with \(swiftPoolWidth) started"))
        }
      }
    }
  }

  /// More than the largest floor and all the extra threads together.
  private let lateCount = 600 + ProcessProbe.usableCores

  /// Has one queue block some of the pool's threads, and returns another that needs too many.
  private func fillPool(
    hogging count: Int, started: Locked<Int> = Locked(0), _ block: @escaping @Sendable () -> Void
  ) throws -> OperationQueue {
    try [("hog", count, count), ("late", lateCount, count + 1)].map { name, count, total in
      let queue = OperationQueue(slots: count)
      queue.name = name
      for _ in 0..<count {
        queue.addOperation {
          started.increment()
          block()
        }
      }
      try started.wait { $0 >= total }
      return queue
    }[1]
  }

  /// Does that with 150, and skips the four minutes in which the floor grows to its largest size.
  private func fillPoolToTheEnd(_ block: @escaping @Sendable () -> Void) throws -> OperationQueue {
    let started = Locked(0)
    let queue = try fillPool(hogging: 150, started: started, block)
    let pool = try #require(Platform.sharedExecutor as? SharedPool)
    let tier = queue.poolClient(at: .default).tier
    try eventually {
      pool.update { _ in
        pool.policy.growFloor(in: tier)
        return pool.policy.floorSize(in: tier) == pool.policy.limits.largestFloor
      }
    }
    try started.wait { $0 >= 255 + 200 }
    return queue
  }

  private let swiftPoolWidth = sysconf(Int32(_SC_NPROCESSORS_CONF))

  /// Blocks each of Swift's threads in an operation, and adds three more.
  private func fillSwiftsPool(_ block: @escaping @Sendable () -> Void) throws -> OperationQueue {
    let (queue, started) = (OperationQueue(), Locked(0))
    for _ in 0..<swiftPoolWidth {
      let blocker = TaskOperation {
        started.increment()
        block()
      }
      blocker.name = "blocker"
      queue.addOperation(blocker)
    }
    try started.wait { $0 == swiftPoolWidth }
    let late = (0..<3).map { _ in TaskOperation {} }
    queue.addOperations(late, waitUntilFinished: false)
    try eventually { late.allSatisfy { $0.slot != nil } }
    return queue
  }
#endif
