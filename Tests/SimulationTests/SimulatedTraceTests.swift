import Foundation
import MiniOpsTesting
import TestSupport
import Testing

@Suite(.blocking) struct SimulatedTraceTests {
  private func nap(_ name: String, for duration: Duration, in simulation: Simulation) -> Operation {
    let operation = TaskOperation { try await simulation.clock.sleep(for: duration) }
    operation.name = name
    return operation
  }

  @Test func timesAreSimulatedAndCountFromTheStartOfTheRecording() throws {
    try checkTimes(coveringEveryQueue: false)
  }

  fileprivate func checkTimes(coveringEveryQueue coversEveryQueue: Bool) throws {
    let simulation = Simulation(seed: 1)
    let queue = simulation.makeQueue()
    queue.maxConcurrentOperationCount = 1
    simulation.advance(by: .seconds(1_000))
    let recorder = TraceRecorder(queues: coversEveryQueue ? nil : [queue])
    simulation.advance(by: .seconds(5))
    queue.addOperations(
      ["A", "B"].map { nap($0, for: .seconds(60), in: simulation) }, waitUntilFinished: true)
    let trace = recorder.stop()
    let times = trace.records.map { [$0.added, $0.ready, $0.started, $0.finished] }
    #expect(times == [[5, 5, 5, 65], [5, 5, 65, 125]].map { $0.map { .seconds($0) } })
    #expect(trace.duration == .seconds(125))
  }

  @Test func aRecordingWithNoOperationsHasASimulatedLength() throws {
    let simulation = Simulation(seed: 1)
    let recorder = TraceRecorder(queues: [simulation.makeQueue()])
    simulation.advance(by: .seconds(7))
    #expect(recorder.stop().duration == .seconds(7))
  }

  @Test func theSummaryTellsApartWhatHappensAtOneInstant() throws {
    try Simulation.explore(seeds: 0..<20) { simulation in
      let queue = simulation.makeQueue()
      let recorder = TraceRecorder(queues: [queue])
      let chain =
        [nap("A", for: .seconds(60), in: simulation)] + EventLog().operations("BC")
        + [nap("D", for: .seconds(30), in: simulation)]
      for (earlier, later) in zip(chain, chain.dropFirst()) { later.addDependency(earlier) }
      queue.addOperations(chain.reversed(), waitUntilFinished: true)
      let summary = recorder.stop().summary()
      #expect(summary.criticalPath.map(\.name) == ["A", "B", "C", "D"])
      #expect(summary.criticalPathDuration == .seconds(90) && summary.peakConcurrency == 1)
    }
  }

  @Test func theCriticalPathFollowsWorkThatAnOperationAdded() throws {
    try Simulation.explore(seeds: 0..<20) { simulation in
      let queue = simulation.makeQueue()
      let recorder = TraceRecorder(queues: [queue])
      let second = TaskOperation {
        try await simulation.clock.sleep(for: .seconds(10))
        queue.addOperation(nap("third", for: .seconds(10), in: simulation))
        try await simulation.clock.sleep(for: .seconds(3))
      }
      let first = BlockOperation { queue.addOperation(second) }
      (first.name, second.name) = ("first", "second")
      queue.addOperation(first)
      queue.waitUntilAllOperationsAreFinished()
      let summary = recorder.stop().summary()
      #expect(summary.criticalPath.map(\.name) == ["first", "second", "third"])
      #expect(summary.criticalPathDuration == .seconds(20))
    }
  }

  @Test func oneSeedGivesOneTrace() throws {
    func json(seed: UInt64) -> Data {
      let simulation = Simulation(seed: seed)
      let queue = simulation.makeQueue()
      let recorder = TraceRecorder(queues: [queue])
      for seconds in 1...6 {
        let nap = nap("nap", for: .seconds(seconds % 3), in: simulation)
        queue.addOperation { queue.addOperations([nap], waitUntilFinished: true) }
      }
      queue.waitUntilAllOperationsAreFinished()
      return recorder.stop().chromeJSON()
    }
    #expect((0..<20).map(json) == (0..<20).map(json))
  }

  @Test func aStallIsTracedAsItStood() throws {
    let (simulation, recorder) = (Simulation(seed: 1), Locked<TraceRecorder?>(nil))
    #expect(throws: Simulation.Stalled.self) {
      try simulation.run {
        let (queue, pair) = (OperationQueue(), EventLog().operations("AB"))
        recorder.value = TraceRecorder(queues: [queue])
        pair[0].addDependency(pair[1])
        pair[1].addDependency(pair[0])
        queue.addOperations(pair, waitUntilFinished: false)
        try await simulation.clock.sleep(for: .seconds(3))
        await queue.untilIdle()
      }
    }
    let trace = try #require(recorder.value).stop()
    #expect(trace.records.map(\.dependencies) == [[1], [0]])
    #expect(trace.records.allSatisfy { $0.finished == nil && $0.cancelled == nil })
    #expect(trace.duration == .seconds(3) && trace.summary().timeWaitingToBeReady == .seconds(6))
  }

  @Test func eachQueueOfOneRecordingKeepsItsOwnClock() throws {
    let simulations = [Simulation(seed: 1), Simulation(seed: 2)]
    let (queues, real) = (simulations.map { $0.makeQueue() }, OperationQueue())
    let recorder = TraceRecorder(queues: queues + [real])
    simulations[0].advance(by: .seconds(9_000))
    queues[0].addOperations([Operation()], waitUntilFinished: true)
    let unfinished = nap("unfinished", for: .seconds(60), in: simulations[1])
    queues[1].addOperation(unfinished)
    simulations[1].advance(by: .seconds(2))
    real.addOperations([Operation()], waitUntilFinished: true)
    let trace = recorder.stop()
    unfinished.waitUntilFinished()

    #expect(trace.records.prefix(2).map(\.added) == [.seconds(9_000), .zero])
    #expect(trace.records[2].added > .zero && trace.records[2].added < .seconds(9_000))
    #expect(trace.records.map(\.worker) == [1, 2, 3] && trace.duration == .seconds(9_000))
    #expect(trace.timeline().contains("2.0 s, unfinished"))
  }

  @Test func aSleepOfAgesDoesNotOverflow() throws {
    let simulation = Simulation(seed: 1)
    let queue = simulation.makeQueue()
    let recorder = TraceRecorder(queues: [queue])
    queue.addOperations(
      [nap("A", for: .seconds(Int64.max), in: simulation)], waitUntilFinished: true)
    let trace = recorder.stop()
    #expect(trace.duration > .seconds(100 * 365 * 86_400) && trace.description.contains("\"A\""))
  }

  @Test func aCallOfRunThatIsCancelledBeforeItsBodyIsNotOnTheCriticalPath() throws {
    try Simulation.explore(seeds: 0..<40) { simulation in
      let (queue, hasRun) = (simulation.makeQueue(), Locked(false))
      let recorder = TraceRecorder(queues: [queue])
      queue.isSuspended = true
      let caller = TaskOperation { try await queue.run { hasRun.value = true } }
      let helper = simulation.makeQueue()
      helper.addOperation(caller)
      simulation.runUntilStalled()
      queue.isSuspended = false
      helper.addOperation { caller.cancel() }
      simulation.runUntilStalled()
      #expect(recorder.stop().summary().criticalPath.count == (hasRun.value ? 1 : 0))
    }
  }
}

@Suite(.spawning) struct SimulatedProcessTraceTests {
  /// It has a process of its own, since the operations of other tests could fill the recorder.
  @Test func timesAreSimulatedInARecordingOfEveryQueue() async {
    await #expect(processExitsWith: .success) {
      try await onOwnThread { try SimulatedTraceTests().checkTimes(coveringEveryQueue: true) }
    }
  }
}
