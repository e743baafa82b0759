import Foundation
import MiniOpsPolicies
import MiniOpsTesting
import TestSupport
import Testing

@Suite(.blocking) struct SchedulingDiagnosisTests {
  @Test func aWaitForAPoolLeadsToItsHolders() throws {
    try schedule { simulation, table in
      let (queue, other) = (OperationQueue(), OperationQueue())
      let pool = ResourcePool(capacity: 16, name: "GB")
      other.add(table.job("link", 5, needs: [(pool, 12)]))
      queue.add(table.job("large", needs: [(pool, 6)]), table.job("small", needs: [(pool, 1)]))
      try await simulation.sleep(1)
      let diagnosis = queue.diagnose()
      #expect(diagnosis.verdict == .busy && diagnosis.causes.map(\.waiterCount) == [2])
      #expect(diagnosis.description.contains(#""link", which holds 12 of pool "GB""#))
      await queue.untilIdle()
    }
  }

  /// The inner operation needs `amount`. Of 10, a stuck holder has 4, and one that will end has 6.
  @Test(arguments: [(6, false), (7, true)])
  func aHolderThatAwaitsAWaiterIsStuckIfItLeavesTooLittle(amount: Int, isStuck: Bool) throws {
    try schedule { simulation, table in
      let (queue, pool) = (OperationQueue(), ResourcePool(capacity: 10, name: "GB"))
      let inner = table.job("inner", needs: [(pool, amount)])
      let outer = TaskOperation { try await queue.addAndAwait(inner) }
      outer.addRequirement(pool, amount: 4)
      queue.add(outer, table.job("other", 5, needs: [(pool, 6)]))
      try await simulation.sleep(1)
      let diagnosis = queue.diagnose()
      #expect(diagnosis.verdict == (isStuck ? .stuck : .busy))
      if isStuck {
        #expect(diagnosis.causes.first?.kind == .waitCycle)
        #expect(diagnosis.description.contains(#""inner" needs 7 of pool "GB""#))
        inner.cancel()
      }
      await queue.untilIdle()
    }
  }

  @Test func aCycleCanRunThroughThePoolsLine() throws {
    try schedule { simulation, table in
      let (queue, pool) = (OperationQueue(), ResourcePool(capacity: 2, name: "a\u{1b}b"))
      let (large, inner) = (table.job("large", needs: [(pool, 2)]), table.job("inner"))
      let outer = TaskOperation { try await queue.addAndAwait(inner) }
      for operation in [outer, inner] { operation.addRequirement(pool) }
      queue.add(outer, large)
      try await simulation.sleep(1)
      let report = queue.diagnose().description
      #expect(report.contains("3 of 3 operations cannot finish"))
      #expect(report.contains(#""inner" needs its turn in pool "a"#) && !report.contains("\u{1b}"))
      #expect(queue.graphvizDOT().contains("its turn in pool"))
      large.cancel()
      await queue.untilIdle()
    }
  }

  @Test func requestsForDifferentAmountsDoNotEachListTheHolders() throws {
    try schedule { simulation, table in
      let (queue, pool) = (OperationQueue(), ResourcePool(capacity: 20))
      for _ in 1...20 { queue.add(table.job("holder", 5, needs: [(pool, 1)])) }
      for amount in 1...20 { queue.add(table.job("waiter", needs: [(pool, amount)])) }
      try await simulation.sleep(1)
      let edgeCount = queue.graphvizDOT().ranges(of: "->").count
      #expect((40...80).contains(edgeCount))
      await queue.untilIdle()
    }
  }

  @Test func aDelayIsWorkInProgress() throws {
    try schedule { _, table in
      let (queue, delayed) = (OperationQueue(), table.job("reminder"))
      queue.addDelayed(delayed, by: .seconds(5))
      queue.add(table.job("next", after: delayed))
      let diagnosis = queue.diagnose()
      let cause = try #require(diagnosis.causes.first)
      #expect(diagnosis.verdict == .busy && !cause.isCertain && cause.waiterCount == 1)
      #expect(cause.operations.map(\.name) == ["reminder"] && cause.explanation.contains("delay"))
      await queue.untilIdle()
    }
  }

  @Test func theWatchdogLeavesADelayAlone() async {
    await #expect(processExitsWith: .success) {
      setenv("MINIOPS_WATCHDOG", "0.01", 1)
      // The pipe closes before the process ends.
      signal(SIGPIPE, SIG_IGN)
      let pipe = Pipe()
      dup2(pipe.fileHandleForWriting.fileDescriptor, STDERR_FILENO)
      OperationQueue().addDelayed(Operation(), by: .seconds(3_600))
      var printed = ""
      // The report of a later stall shows that the watchdog has looked for long enough.
      for name in ["first", "second"] {
        let marker = makeQueue(limit: 1, isSuspended: true)
        marker.name = name
        marker.addOperation {}
        while !printed.contains(name) {
          printed += String(decoding: pipe.fileHandleForReading.availableData, as: UTF8.self)
        }
      }
      #expect(!printed.contains("delay"))
    }
  }

  @Test func aTraceShowsWhatHeldEachBackAndUntilWhen() throws {
    try schedule { _, table in
      let (queue, pool) = (makeQueue(limit: 2), ResourcePool(capacity: 8, name: "GB"))
      let recorder = TraceRecorder(queues: [queue])
      queue.add(table.job("a", 3, needs: [(pool, 6)]), table.job("b", 3, needs: [(pool, 6)]))
      queue.add(table.job("c", 5))
      queue.addDelayed(table.job("d"), by: .seconds(4))
      await queue.closeAndDrain(grace: .seconds(60))
      try? await queue.addAndAwait(table.job("e"))
      let trace = recorder.stop()
      let share = #"6 of pool "GB""#
      let reasons = [share, share, nil, "a delay of 4.0 seconds", "a closed queue"]
      #expect(trace.records.map(\.heldBy) == reasons)
      #expect(trace.records.map(\.ready) == [0, 3, 0, 4, 6].map { .seconds($0) })
      #expect(trace.records.map(\.started) == [0, 3, 0, 5, 6].map { .seconds($0) })
      let json = String(decoding: trace.chromeJSON(), as: UTF8.self)
      #expect(json.contains(#""held_by":"6 of pool \"GB\"""#))
    }
  }

  @Test func aClosedQueueSaysSo() async {
    let queue = OperationQueue()
    #expect(!queue.diagnose().description.contains("closed"))
    await queue.closeAndDrain(grace: .zero)
    #expect(queue.diagnose().description.contains("It is closed"))
  }
}
