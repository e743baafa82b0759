import Foundation
import MiniOpsExtras
import TestSupport
import Testing

@Suite(.blocking) struct DiagnosisCycleTests {
  @Test func aCycleIsGivenWithItsPathAndItsWaiters() throws {
    try StallScene.run { scene in
      let queue = scene.queue("build")
      let link = scene.operation("link")
      let compile = scene.operation("compile", after: [link])
      let generate = scene.operation("generate", after: [compile])
      link.addDependency(generate)
      let test = scene.operation("test", after: [link])
      let ship = scene.operation("ship", after: [test])
      queue.addOperations([link, compile, generate, test, ship], waitUntilFinished: false)

      let diagnosis = queue.diagnose()
      #expect(diagnosis.verdict == .stuck && diagnosis.operationCount == 5)
      let cause = try #require(diagnosis.causes.first)
      #expect(cause.operations.map(\.id) == [link, generate, compile].map(ObjectIdentifier.init))
      #expect(cause.isCertain && cause.operationCount == 3 && cause.queueName == "build")
      #expect(
        diagnosis.description == """
          Queue "build" is stuck: 5 of 5 operations cannot finish.

          1. Dependencies form a cycle:
               "link" depends on "generate"
               "generate" depends on "compile"
               "compile" depends on "link"
             2 operations wait behind this.
             Fix: Remove one of these dependencies, or cancel one of these operations.
          """)

      compile.removeDependency(link)
      try eventually { ship.isFinished }
    }
  }

  @Test func anOperationThatDependsOnItselfIsACycle() throws {
    try StallScene.run { scene in
      let (queue, lone) = (scene.queue(), scene.operation(nil))
      lone.addDependency(lone)
      queue.addOperation(lone)
      #expect(queue.diagnose().causeKinds == [.dependencyCycle])
      #expect(queue.diagnose().description.contains("#1 depends on BlockOperation #1"))
    }
  }

  @Test func aCycleIsFoundInQueuesThatThisOneOnlyWaitsFor() throws {
    try StallScene.run { scene in
      let (home, left, right) = (scene.queue(), scene.queue("left"), scene.queue("right"))
      let a = scene.operation("a")
      a.addDependency(scene.operation("b", after: [a], in: right))
      left.addOperation(a)
      scene.operation("bystander", after: [a], in: left)
      scene.operation("waiter", after: [a], in: home)

      let diagnosis = home.diagnose()
      #expect(diagnosis.causeKinds == [.dependencyCycle])
      #expect(diagnosis.causes.first?.waiterCount == 1)
      #expect(
        diagnosis.description.contains(#""a" in queue "left" depends on "b" in queue "right""#))
    }
  }

  @Test func aCycleCanRunThroughSeveralBarriers() throws {
    try StallScene.run { scene in
      let (queue, late) = (scene.queue(), scene.operation("late"))
      scene.operation("early", after: [late], in: queue)
      queue.addBarrierBlock {}
      scene.operation("between", in: queue)
      queue.addBarrierBlock {}
      queue.addOperation(late)

      let diagnosis = queue.diagnose()
      #expect(diagnosis.causeKinds == [.barrierCycle] && diagnosis.operationCount == 3)
      #expect(diagnosis.causes.first?.culpritNames == ["early", "late", "Barrier", "Barrier"])
      #expect(diagnosis.causes.first?.waiterCount == 1)
    }
  }

  @Test func aCancelledOperationClosesNoCycle() throws {
    try StallScene.run { scene in
      let (queue, late) = (scene.queue(isSuspended: true), scene.operation("late"))
      late.addDependency(scene.operation("early", after: [late], in: queue))
      queue.addBarrierBlock {}
      queue.addOperation(late)
      #expect(queue.diagnose().causeKinds == [.dependencyCycle, .suspended])
      late.cancel()
      #expect(queue.diagnose().causeKinds == [.suspended])
    }
  }

  @Test func anOperationWaitsOnItsOwnSerialQueue() throws {
    try StallScene.run { scene in
      let (queue, inner) = (scene.queue("disk", limit: 1), scene.operation("inner"))
      scene.operation("outer", in: queue) { queue.addOperations([inner], waitUntilFinished: true) }
      let diagnosis = try queue.diagnosis(showing: [.waitOnOwnQueue])
      #expect(diagnosis.causes[0].operationCount == 2)
      #expect(
        diagnosis.causes[0].explanation == """
          An operation waits on its own queue:
            "outer" is blocked until "inner" finishes
            "inner" needs a slot in queue "disk"
            its only slot is held by "outer"
          """)
    }
  }

  @Test func anOperationWaitsForItsOwnQueueToEmpty() throws {
    try StallScene.run { scene in
      let queue = scene.queue()
      let waiter = AsyncOperation { _ in queue.waitUntilAllOperationsAreFinished() }
      defer { waiter.finish() }
      queue.addOperation(waiter)
      let diagnosis = try queue.diagnosis(showing: [.waitOnOwnQueue])
      #expect(diagnosis.description.contains("#1 is blocked until the queue is empty"))
    }
  }

  @Test func waitsAreStuckOnlyOnceTheyHoldEverySlot() throws {
    try StallScene.run { scene in
      let (queue, gate) = (scene.queue(limit: 2), Gate())
      let child = scene.operation("child")
      scene.operation("second", in: queue) {
        gate.pass()
        child.waitUntilFinished()
      }
      scene.operation("first", in: queue) { queue.addOperations([child], waitUntilFinished: true) }

      let before = try queue.diagnosis {
        $0.causes.map(\.culpritNames) == [["second"]] && $0.causes[0].waiterCount == 2
      }
      #expect(before.verdict == .busy)
      gate.open()
      let after = try queue.diagnosis(showing: [.waitOnOwnQueue])
      #expect(after.description.contains("3 of 3 operations cannot finish"))
    }
  }

  @Test func twoSerialQueuesWaitForEachOther() throws {
    try StallScene.run { scene in
      let (left, right) = (scene.queue("left", limit: 1), scene.queue("right", limit: 1))
      let (last, middle) = (scene.operation("last"), Locked<Operation?>(nil))
      middle.value = scene.operation("middle") {
        left.addOperations([last], waitUntilFinished: true)
      }
      scene.operation("first", in: left) {
        right.addOperations([middle.value].compactMap { $0 }, waitUntilFinished: true)
      }
      let diagnosis = try left.diagnosis(showing: [.waitCycle])
      #expect(diagnosis.causes[0].culpritNames == ["first", "middle", "last"])
    }
  }

  @Test func aWaitForOtherWorkThatIsRunningIsNotStuck() throws {
    try StallScene.run { scene in
      let (home, other) = (scene.queue(limit: 1), scene.queue("other"))
      try scene.running("worker", in: other)
      scene.operation("waiter", in: home) { other.waitUntilAllOperationsAreFinished() }
      let diagnosis = try home.diagnosis { $0.causes.map(\.culpritNames) == [["worker"]] }
      #expect(diagnosis.verdict == .busy && diagnosis.causes[0].waiterCount == 1)
    }
  }

  /// The scheduler is the oracle: once the one running operation ends, just the stuck ones remain.
  @Test func randomGraphsStallExactlyAsForetold() throws {
    for seed in 1...150 {
      var state = UInt64(seed)
      func draw(_ bound: Int) -> Int {
        state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
        return Int(state >> 33) % bound
      }
      try StallScene.run { scene in
        let opener = AsyncOperation { _ in }
        opener.start()
        let queues = (0..<2).map { _ in scene.queue(limit: [-1, -1, 1, 2, 2, 0][draw(6)]) }
        let operations = (0..<10).map { scene.operation("\($0)", after: [opener]) }
        for _ in 0..<draw(9) { operations[draw(10)].addDependency(operations[draw(10)]) }
        for operation in operations where draw(25) > 0 {
          let queue = queues[draw(2)]
          queue.addOperation(operation)
          if draw(8) == 0 { queue.addBarrierBlock {} }
        }

        let foretold = queues.map { $0.diagnose() }
        opener.finish()
        for (queue, diagnosis) in zip(queues, foretold) {
          let isStuck = diagnosis.verdict == .stuck
          let stuckCount = diagnosis.description.firstMatch(of: /is stuck: (\d+) of/)?.1 ?? "0"
          #expect(isStuck == diagnosis.causes.contains(where: \.isCertain), "seed \(seed)")
          try eventually { "\(queue.operationCount)" == stuckCount }
          _ = try queue.diagnosis { $0.verdict == (isStuck ? .stuck : .idle) }
        }
      }
    }
  }
}
