import Foundation
import MiniOpsExtras
import TestSupport
import Testing

@Suite(.blocking) struct TraceRecorderTests {
  @Test func recordsEachStageInOrder() throws {
    let (traced, gate) = (TracedQueue(), Gate())
    let first = traced.add("first") { gate.pass() }
    traced.add("second", after: [first])
    gate.open()
    let trace = try traced.finish()

    try #require(trace.records.map(\.name) == ["first", "second"])
    let (a, b) = (trace.records[0], trace.records[1])
    #expect(ascend(a.added, a.ready, a.started, a.finished, b.ready, b.started, b.finished))
    #expect(ascend(.zero, a.added, b.added, a.finished, trace.duration))
    #expect(a.worker == 1 && b.worker != nil && b.dependencies == [a.id])
    #expect(trace.records.allSatisfy { $0.cancelled == nil && $0.leftWorker == nil })
  }

  @Test func namesFallBackOnTypesAndNumbers() throws {
    final class Resize: Operation, @unchecked Sendable {}
    let traced = TracedQueue()
    traced.queue.addOperation {}
    traced.queue.addOperation(Resize())
    traced.queue.name = "images"
    traced.queue.addBarrierBlock {}
    let records = try traced.finish().records
    #expect(records.map(\.name) == ["BlockOperation", "Resize", "barrier"])
    #expect(records.map(\.queueName) == ["queue 1", "queue 1", "images"])
    #expect(records.map(\.isBarrier) == [false, false, true])
  }

  @Test func recordersOverlapAndKeepToTheirQueues() throws {
    let (one, other) = (TracedQueue(), TracedQueue())
    let early = one.add("early")
    let both = TraceRecorder(queues: [one.queue, other.queue])
    let left = one.add("left")
    other.add("right of left", after: [early, left])

    #expect(try one.finish().records.map(\.name) == ["early", "left"])
    #expect(try other.finish().records.map(\.dependencies) == [[]])
    #expect(both.stop().records.map(\.dependencies) == [[], [0]])
  }

  /// In a process of its own, so as not to record other tests.
  @Test func everyQueueIsRecordedByDefault() async {
    await #expect(processExitsWith: .success) {
      let older = OperationQueue()
      let recorder = TraceRecorder()
      for queue in [older, OperationQueue(), .main] { queue.addOperation {} }
      #expect(recorder.stop().records.map(\.queueName) == ["queue 1", "queue 2", "main"])
    }
  }

  @Test func stoppingFreezesTheTrace() throws {
    let (traced, began, gate) = (TracedQueue(limit: 1), Gate(), Gate())
    let running = traced.add("running") {
      began.open()
      gate.pass()
    }
    traced.add("ready")
    traced.add("blocked").addDependency(running)
    try began.wait()
    let trace = traced.recorder.stop()
    gate.open()
    traced.add("late")

    #expect(trace.records.map { $0.ready != nil } == [true, true, false])
    #expect(trace.records.map { $0.started != nil } == [true, false, false])
    #expect(trace.records.map(\.dependencies) == [[], [], [0]])
    #expect(trace.records.allSatisfy { $0.finished == nil })
    #expect(try traced.finish().chromeJSON() == trace.chromeJSON())
  }

  @Test func readinessThatWasWithdrawnCountsFromItsReturn() throws {
    let traced = TracedQueue(limit: 0)
    let late = traced.add("late")
    late.addDependency(traced.add("dependency"))
    traced.queue.maxConcurrentOperationCount = 1
    let records = try traced.finish().records
    #expect(ascend(records[1].finished, records[0].ready))
  }

  @Test func cancellingEndsOnlyAWaitThatWasStillOn() throws {
    let traced = TracedQueue(limit: 0)
    traced.add("ready").cancel()
    traced.add("blocked", after: [Operation()]).cancel()
    let doomed = Operation()
    doomed.cancel()
    traced.add(doomed, named: "doomed")
    traced.queue.maxConcurrentOperationCount = 1
    let records = try traced.finish().records
    #expect(ascend(records[0].ready, records[0].cancelled, records[1].added))
    #expect(ascend(records[1].cancelled, records[1].ready, records[1].started))
    #expect(ascend(records[2].added, records[2].cancelled, records[2].started))
  }

  @Test func aBarrierDelaysReadiness() throws {
    let traced = TracedQueue(limit: 0)
    traced.add("before")
    traced.queue.addBarrierBlock {}
    traced.add("after")
    traced.queue.maxConcurrentOperationCount = 4
    let trace = try traced.finish()
    #expect(trace.records[1].ready == trace.records[0].finished)
    #expect(trace.records[2].ready == trace.records[1].finished)
    #expect(trace.summary().criticalPath.map(\.name) == ["before", "barrier", "after"])
  }

  @Test func workBehindAWaitingBarrierIsNotReady() throws {
    let traced = TracedQueue(limit: 0)
    traced.add("before")
    traced.queue.addBarrierBlock {}
    traced.add("after")
    #expect(traced.recorder.stop().records.map { $0.ready != nil } == [true, false, false])
    traced.queue.maxConcurrentOperationCount = 1
  }

  @Test func anOperationMayFinishWithoutStarting() throws {
    let traced = TracedQueue(limit: 0)
    traced.add(AsyncOperation(), named: "early").finish()
    let record = try #require(try traced.finish().records.first)
    #expect(record.started == nil && record.worker == nil && ascend(record.added, record.finished))
  }

  @Test func dependenciesThatAreDroppedWhileRunningAreKept() throws {
    final class Tidy: Operation, @unchecked Sendable {
      override func main() { dependencies.forEach(removeDependency) }
    }
    let traced = TracedQueue()
    traced.add(Tidy(), named: "tidy", after: [traced.add("input")])
    #expect(try traced.finish().records.map(\.dependencies) == [[], [0]])
  }

  @Test func reusedAddressesAreNotMistakenForEachOther() throws {
    let traced = TracedQueue(limit: 1)
    for _ in 0..<200 {
      let last = traced.add("second", after: [traced.add("first")])
      try withDeadline { last.waitUntilFinished() }
    }
    let records = try traced.finish().records
    #expect(records.map(\.dependencies) == (0..<400).map { $0 % 2 == 0 ? [] : [$0 - 1] })
  }

  @Test func keepsNoOperationOrQueueAlive() throws {
    func run() -> (TraceRecorder, Weak<Operation>, Weak<Operation>, Weak<OperationQueue>) {
      let traced = TracedQueue()
      let first = traced.add("first")
      let second = traced.add("second", after: [first])
      return (traced.recorder, Weak(first), Weak(second), Weak(traced.queue))
    }
    let (recorder, first, second, queue) = run()
    try first.waitUntilFreed()
    try second.waitUntilFreed()
    try queue.waitUntilFreed()
    #expect(recorder.stop().records.map(\.name) == ["first", "second"])
  }

  @Test func callsNoOverrideThatAnUntracedQueueWouldNot() throws {
    final class Spy: Operation, @unchecked Sendable {
      let calls = Locked<[String]>([])
      override var name: String? {
        get { note("name", nil) }
        set {}
      }
      override var dependencies: [Operation] { note("dependencies", []) }
      override var isReady: Bool { note("isReady", super.isReady) }
      override var isCancelled: Bool { note("isCancelled", super.isCancelled) }
      override var isExecuting: Bool { note("isExecuting", super.isExecuting) }
      override var isFinished: Bool { note("isFinished", super.isFinished) }

      private func note<Value>(_ getter: String, _ value: Value) -> Value {
        calls.update { $0.append(getter) }
        return value
      }
    }
    let (traced, plain) = (TracedQueue(), OperationQueue())
    let (watched, unwatched) = (Spy(), Spy())
    traced.queue.addOperation(watched)
    plain.addOperation(unwatched)
    try withDeadline { plain.waitUntilAllOperationsAreFinished() }
    #expect(try traced.finish().records.map(\.name) == ["Spy"])
    #expect(watched.calls.value == unwatched.calls.value)
  }

  @Test func aFullBufferCountsWhatItDrops() throws {
    let (traced, ran) = (TracedQueue(capacity: 3), Locked(0))
    for number in 0..<10 { traced.add("\(number)") { ran.increment() } }
    let trace = try traced.finish()
    #expect(ran.value == 10 && trace.records.map(\.name) == ["0", "1", "2"])
    #expect(trace.droppedOperationCount == 7 && trace.droppedDependencyCount == 0)
    for text in [trace.timeline(), trace.summary().description, trace.description] {
      #expect(text.hasSuffix("Operations dropped: 7. Dependencies dropped: 0."))
    }
    #expect(try ParsedChromeTrace(trace.chromeJSON()).otherData["droppedOperations"] == 7)
  }

  @Test func dependenciesAreBoundedToo() throws {
    let traced = TracedQueue(capacity: 30)
    var earlier: [Operation] = []
    for _ in 0..<30 { earlier.append(traced.add("step", after: earlier)) }
    let trace = try traced.finish()
    #expect(trace.records.flatMap(\.dependencies).count == 300)
    #expect(trace.droppedDependencyCount == 30 * 29 / 2 - 300)
  }

  @Test(arguments: [0, Int.max]) func extremeCapacitiesWork(capacity: Int) throws {
    let traced = TracedQueue(capacity: capacity)
    traced.add("only")
    #expect(try traced.finish().droppedOperationCount == (capacity == 0 ? 1 : 0))
  }

  @Test func aNegativeCapacityTraps() async {
    let result = await #expect(processExitsWith: .failure, observing: [\.standardErrorContent]) {
      _ = TraceRecorder(capacity: -1)
    }
    expectTrap(result, mentioning: "capacity of -1", "Use 0 or more")
  }

  @Test func recordersComeAndGoWhileOperationsRace() throws {
    let traced = TracedQueue(limit: 4)
    let adders = (0..<2).map { _ in
      Background {
        var previous: [Operation] = []
        for number in 0..<500 {
          previous = [traced.add("step", after: number % 5 == 0 ? [] : previous)]
          if number % 7 == 0 { previous[0].cancel() }
          if number % 50 == 0 { traced.queue.addBarrierBlock {} }
        }
      }
    }
    var traces: [OperationTrace] = []
    for _ in 0..<20 {
      let recorder = TraceRecorder(queues: [traced.queue])
      for _ in 0..<10 { traced.add("extra") }
      traces.append(recorder.stop())
    }
    for adder in adders { try adder.join() }
    traces.append(try traced.finish())

    #expect(traces.last?.records.count { $0.finished != nil } == 1_220)
    for trace in traces {
      #expect(trace.summary().peakConcurrency <= 4)
      let times = trace.records.map {
        [$0.added, $0.ready, $0.started, $0.finished, trace.duration].compactMap { $0 }
      }
      #expect(times.allSatisfy { $0 == $0.sorted() })
    }
  }
}

/// Whether all these things happened, and in this order.
private func ascend(_ times: Duration?...) -> Bool {
  let known = times.compactMap { $0 }
  return known.count == times.count && known == known.sorted()
}
