import Foundation
import MiniOpsExtras
import TestSupport
import Testing

@Suite(.blocking) struct DiagnosisCauseTests {
  @Test func anIdleQueueSaysSo() {
    let diagnosis = OperationQueue().diagnose()
    #expect(diagnosis.verdict == .idle && diagnosis.causes.isEmpty)
    #expect(diagnosis.description == "The queue is idle: it has no operations.")
  }

  @Test func aBusyQueueIsNotCalledStuck() throws {
    try StallScene.run { scene in
      let queue = scene.queue("images", limit: 2)
      try scene.running("a", in: queue)
      try scene.running("b", in: queue)
      for _ in 0..<3 { scene.operation(nil, in: queue) }
      let diagnosis = queue.diagnose()
      #expect(diagnosis.verdict == .busy && diagnosis.causes.map(\.isCertain) == [false])
      #expect(
        diagnosis.description == """
          Queue "images" is busy, and nothing shows it to be stuck.
          It has 5 operations, with 2 started.

          Work in progress, which is a cause only if it never ends:

          1. 2 operations have started and not finished, and hold every slot:
               "a"
               "b"
             3 operations wait behind this.
             Fix: If it stays so, look in a debugger for a lock, a semaphore or a loop
             that holds the thread.
          """)
    }
  }

  /// It blocks more operations than there are threads, so it has a process of its own.
  @Test func aBacklogIsCountedUnderWhatIsRunning() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        try StallScene.run { scene in
          let (queue, gate) = (scene.queue(), Gate())
          defer { gate.open() }
          try scene.running("first", in: queue)
          for _ in 1..<250 { scene.operation(nil, in: queue) { gate.pass() } }
          let causes = queue.diagnose().causes
          #expect(causes.map { $0.operationCount + $0.waiterCount }.reduce(0, +) == 250)
          // It is a cause of its own only once the pool has begun to refuse threads.
          #expect(causes.dropFirst().allSatisfy { $0.explanation.contains("The pool has") })
        }
      }
    }
  }

  @Test(arguments: [-1, 1]) func anOperationThatNeverCallsFinishIsNamed(limit: Int) throws {
    try StallScene.run { scene in
      let (queue, download) = (scene.queue(limit: limit), scene.subclass("logo"))
      queue.addOperation(download)
      let diagnosis = try queue.diagnosisOnceStartReturns()
      #expect(diagnosis.causeKinds == [.unfinished] && diagnosis.verdict == .busy)
      #expect(diagnosis.description.contains(#"Forgetful "logo""#))
      #expect(diagnosis.description.contains("holds the only slot") == (limit == 1))
    }
  }

  @Test func aDependencyWasNeverAdded() throws {
    try StallScene.run { scene in
      let (queue, missing) = (scene.queue(), scene.operation("missing"))
      let first = scene.operation("first", after: [missing], in: queue)
      scene.operation("second", after: [first, missing], in: queue)
      missing.cancel()
      let diagnosis = queue.diagnose()
      try #require(diagnosis.causeKinds == [.neverAdded])
      #expect(diagnosis.causes[0].culpritNames == ["missing"])
      #expect(diagnosis.causes[0].waiterCount == 2 && diagnosis.causes[0].queueName == nil)
    }
  }

  @Test func aBlockingWaitIsForAnOperationThatWasNeverAdded() throws {
    try StallScene.run { scene in
      let (queue, missing) = (scene.queue(), scene.subclass("missing"))
      scene.operation("waiter", in: queue) { missing.waitUntilFinished() }
      let diagnosis = try queue.diagnosis(showing: [.neverAdded])
      #expect(diagnosis.causes[0].waiterCount == 1)
    }
  }

  @Test func aDependencyStartedByHandIsNotCalledMissing() throws {
    try StallScene.run { scene in
      let (queue, manual) = (scene.queue(), scene.subclass("manual"))
      scene.operation("waiter", after: [manual], in: queue)
      manual.start()
      #expect(queue.diagnose().causeKinds == [.unfinished])
      manual.saysFinished.value = true
      #expect(queue.diagnose().causeKinds == [.finishedWithoutNotifying])
    }
  }

  @Test func aFoundationDependencyIsNotCalledMissing() throws {
    try StallScene.run { scene in
      let (queue, waiter) = (scene.queue(), scene.operation("waiter"))
      let original = Foundation.BlockOperation {}
      original.name = "legacy"
      waiter.depend(onFoundation: original)
      queue.addOperation(waiter)
      let diagnosis = queue.diagnose()
      #expect(diagnosis.causeKinds == [.unfinished])
      #expect(diagnosis.description.contains(#"Foundation.Operation "legacy""#))
      original.start()
    }
  }

  @Test func aClosedQueueIsTheCauseWhereverItIs() throws {
    try StallScene.run { scene in
      let (home, closed) = (scene.queue(), scene.queue("closed", limit: 0, isSuspended: true))
      scene.operation("waiter", after: [scene.operation("held", in: closed)], in: home)
      #expect(home.diagnose().causeKinds == [.suspended, .zeroLimit])
      closed.isSuspended = false
      let diagnosis = home.diagnose()
      try #require(diagnosis.causeKinds == [.zeroLimit])
      #expect(diagnosis.causes[0].queueName == "closed" && diagnosis.causes[0].waiterCount == 1)
      #expect(diagnosis.causes[0].explanation.hasSuffix(#"of 0, and holds "held"."#))
      #expect(diagnosis.causes[0].operations.isEmpty && diagnosis.causes[0].operationCount == 0)
    }
  }

  @Test func aLoneBarrierIsNotIdle() throws {
    try StallScene.run { scene in
      let queue = scene.queue(isSuspended: true)
      #expect(queue.diagnose().verdict == .idle)
      queue.addBarrierBlock {}
      #expect(queue.diagnose().causeKinds == [.suspended] && queue.diagnose().operationCount == 0)
      #expect(queue.diagnose().description.hasPrefix("The queue is stuck: 1 barrier cannot"))
    }
  }

  @Test func aFinishThatNeverNotifiedIsReportedAndLeftAlone() throws {
    try StallScene.run { scene in
      let (queue, silent) = (scene.queue(limit: 1), scene.subclass("silent"))
      queue.addOperation(silent)
      let next = scene.operation("next", in: queue)
      _ = try queue.diagnosisOnceStartReturns()
      silent.saysFinished.value = true

      let diagnosis = queue.diagnose()
      #expect(diagnosis.causeKinds == [.finishedWithoutNotifying])
      #expect(diagnosis.causes.first?.waiterCount == 1)
      #expect(queue.operations == [silent, next])
      #expect(queue.diagnose().description == diagnosis.description)
    }
  }

  @Test func aReadinessOverrideIsReportedAndLeftAlone() throws {
    try StallScene.run { scene in
      let (queue, picky) = (scene.queue(isSuspended: true), scene.subclass("picky"))
      picky.saysReady.value = false
      queue.addOperation(picky)
      scene.operation("next", after: [picky], in: queue)
      #expect(queue.diagnose().causeKinds == [.notReady, .suspended])

      picky.saysReady.value = true
      #expect(queue.diagnose().causeKinds == [.suspended, .readyWithoutNotifying])
      #expect(queue.diagnose().causeKinds == [.suspended, .readyWithoutNotifying])
      picky.didChangeValue(forKey: "isReady")
      #expect(queue.diagnose().causeKinds == [.suspended])
    }
  }

  /// However long a thread is held up before it notifies, the queue is not called stuck.
  @Test(arguments: [true, false]) func aNotificationMayBeOnItsWay(ofFinish: Bool) throws {
    try StallScene.run { scene in
      let (queue, late) = (scene.queue(), scene.subclass("late"))
      late.saysReady.value = ofFinish
      // An add behind it would have the queue ask it again.
      scene.operation("next", after: [late], in: queue)
      queue.addOperation(late)
      if ofFinish { _ = try queue.diagnosisOnceStartReturns() }
      (ofFinish ? late.saysFinished : late.saysReady).value = true
      let diagnosis = queue.diagnose()
      #expect(diagnosis.verdict == .busy && !diagnosis.causes.contains(where: \.isCertain))
      #expect(
        diagnosis.causeKinds == [ofFinish ? .finishedWithoutNotifying : .readyWithoutNotifying])
      #expect(diagnosis.description.contains("Possible causes"))
    }
  }

  @Test func aFaultThatHoldsNothingHereBackIsLeftOut() throws {
    try StallScene.run { scene in
      let (home, other) = (scene.queue(), scene.queue(limit: 2))
      let silent = scene.subclass("silent")
      other.addOperation(silent)
      _ = try other.diagnosisOnceStartReturns()
      silent.saysFinished.value = true
      try scene.running("worker", in: other)
      scene.operation("waiter", after: [scene.operation("next", in: other)], in: home)

      #expect(other.diagnose().causeKinds == [.finishedWithoutNotifying, .unfinished])
      #expect(home.diagnose().verdict == .busy && home.diagnose().causeKinds == [.unfinished])
    }
  }

  @Test func aSuspendedUnderlyingQueueIsPointedAt() throws {
    try StallScene.run { scene in
      let (queue, underlying) = (scene.queue(), DispatchQueue(label: "beneath"))
      queue.underlyingQueue = underlying
      underlying.suspend()
      defer { underlying.resume() }
      scene.operation("ready", in: queue)
      #expect(queue.diagnose().causeKinds == [.noThread])
      #expect(queue.diagnose().description.contains(#"Dispatch queue "beneath""#))
    }
  }

  @Test func aBlockedMainThreadIsPointedAt() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread {
        let gate = Gate()
        defer { gate.open() }
        DispatchQueue.main.async { gate.pass() }
        OperationQueue.main.addOperation {}
        let explanation = OperationQueue.main.diagnose().causes.first?.explanation
        #expect(
          explanation == "The main queue has work that is ready, and waits for the main thread.")
      }
    }
  }

  @Test func aCancelAllThatHasNotReturnedIsPointedAt() throws {
    try StallScene.run { scene in
      let (queue, entered, gate) = (scene.queue(), Gate(), Gate())
      defer { gate.open() }
      let slow = AsyncOperation { _ in }
      slow.onCancel {
        slow.finish()
        entered.open()
        gate.pass()
      }
      queue.addOperation(slow)
      Background { queue.cancelAllOperations() }
      try entered.wait()
      scene.operation("newcomer", in: queue)
      let diagnosis = try queue.diagnosis(showing: [.cancellingAll])
      #expect(diagnosis.causes[0].waiterCount == 1)
    }
  }

  @Test func ofManyCausesThoseWithMostWaitersAreListed() throws {
    try StallScene.run { scene in
      let queue = scene.queue()
      for count in [1, 4, 2, 5, 3] {
        let missing = scene.operation("\(count)")
        for _ in 0..<count { scene.operation(nil, after: [missing], in: queue) }
      }
      let diagnosis = queue.diagnose()
      #expect(diagnosis.causes.map(\.waiterCount) == [5, 4, 3] && diagnosis.omittedCauseCount == 2)
      #expect(
        diagnosis.description.hasSuffix("2 more of this kind, with 3 operations behind them."))
    }
  }

  @Test func namesCannotForgeALineOrFloodTheTerminal() throws {
    try StallScene.run { scene in
      let hostile = "下载 \"a\" \\ <b> ->\n2. forged\u{1B}[2J"
      let queue = scene.queue(hostile)
      let flood = "e" + String(repeating: "\u{301}", count: 50_000)
      scene.operation(nil, after: [scene.operation(hostile), scene.operation(flood)], in: queue)
      let diagnosis = queue.diagnose()
      #expect(diagnosis.causes.map(\.culpritNames) == [[hostile], [flood]])
      #expect(diagnosis.description.contains(#"1. "下载 "a" \ <b> ->\n2. forged\u{1B}[2J" was"#))
      #expect(!diagnosis.description.utf8.contains { $0 < 32 && $0 != 10 })
      #expect(diagnosis.description.utf8.count < 1_000)
    }
  }
}
