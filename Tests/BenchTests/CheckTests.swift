import BenchDriver
import BenchKit
import BenchOnFoundation
import BenchOnMiniOps
import Foundation
import Synchronization
import TestSupport
import Testing

@Suite(.blocking)
struct CheckTests {
  private func sample(_ workload: Workload, size: Int, _ trial: Trial) throws(FailedCheck) -> Sample
  {
    var sampler = Sampler(workload, size: size)
    sampler.shortestNanoseconds = 0
    sampler.patienceNanoseconds = 0
    return try sampler.sample(trial)
  }

  /// What the checks say of a rival that runs the bodies in `order`.
  private func complaint(_ workload: Workload, size: Int, order: [Int]) -> String? {
    complaint(workload, size: size, Trial { for index in order { $0.body(index)() } })
  }

  private func complaint(_ workload: Workload, size: Int, _ trial: Trial) -> String? {
    do {
      _ = try sample(workload, size: size, trial)
      return nil
    } catch {
      return error.message
    }
  }

  @Test func aWarmUpBeginsAtATenthOfTheSizeAndIsChecked() throws {
    let sizes = Locked<[Int]>([])
    let trial = Trial { ledger in
      sizes.update { $0.append(ledger.indices.count) }
      for index in ledger.indices { ledger.body(index)() }
    }
    var sampler = Sampler(.closures, size: 50)
    sampler.shortestNanoseconds = 0
    _ = try sampler.warmUp(trial)
    // Whether a whole run follows depends on how long the small one took.
    #expect(sizes.value == [5] || sizes.value == [5, 50])
    #expect(throws: FailedCheck("runs of body 0: 0, expected 1")) {
      try sampler.warmUp(Trial { (_: Ledger) in })
    }
  }

  @Test func everyBodyMustRunOnce() {
    #expect(complaint(.closures, size: 3, order: [2, 0, 1]) == nil)
    #expect(complaint(.closures, size: 3, order: [0, 2]) == "runs of body 1: 0, expected 1")
    #expect(complaint(.closures, size: 3, order: [0, 1, 1]) == "runs of body 1: 2, expected 1")
  }

  @Test(arguments: [(true, nil), (false, "body 0 got a wrong result")])
  func aResultMustBeRight(isRight: Bool, expected: String?) {
    #expect(
      complaint(.captures, size: 1, Trial { $0.ticket(0).punch(checking: isRight) }) == expected)
  }

  @Test func aCancelledBodyMustNotRun() {
    #expect(complaint(.cancelAll, size: 3, order: []) == nil)
    #expect(complaint(.cancelAll, size: 3, order: [2]) == "runs of body 2: 1, expected 0")
  }

  @Test(arguments: [
    (Workload.closuresLimit1, [0, 1, 2, 3], [0, 2, 1, 3]),
    (.chain, [0, 1, 2, 3], [0, 1, 3, 2]),
    (.fanIn, [2, 0, 1, 3], [0, 1, 3, 2]),
    (.fanOut, [0, 3, 1, 2], [1, 0, 2, 3]),
    (.wavefront, [0, 2, 1, 3], [0, 1, 3, 2]),
    (.layered, [1, 0, 3, 2], [2, 0, 1, 3]),
    (.tree, [0, 1, 3, 2], [0, 3, 1, 2]),
    (.crossQueue, [3, 0, 1, 2], [0, 2, 1, 3]),
    (.serialQueues, Array(1...499) + [0, 500], Array(1...500) + [0]),
    (.queuePerBatch, [5, 4, 3, 2, 1, 0, 6], [6, 0, 1, 2, 3, 4, 5]),
    (.alternatingQoS, [0, 1, 2], [0, 2, 1]),
    (.forkJoin, [2, 3, 1, 0], [2, 1, 3, 0]),
    (.barriers, Array(0...101), Array(1...100) + [0, 101]),
    (.barriers, (0..<100).reversed() + [100, 101], Array(0..<100) + [101, 100]),
  ])
  func orderMustBeLegal(workload: Workload, legal: [Int], illegal: [Int]) {
    #expect(complaint(workload, size: legal.count, order: legal) == nil)
    #expect(complaint(workload, size: legal.count, order: illegal)?.contains("ran before") == true)
  }

  @Test(arguments: [Workload.priorities, .reprioritize])
  func prioritiesMustBeObeyed(workload: Workload) {
    let plan = Plan(workload, size: 50)
    let arrivals = workload == .priorities ? Array(0..<50) : plan.changes
    let ranked = arrivals.sorted { plan.levels[$0] > plan.levels[$1] }
    #expect(complaint(workload, size: 50, order: ranked) == nil)
    #expect(complaint(workload, size: 50, order: arrivals)?.contains("ran before") == true)
  }

  @Test func sleepersMustNotBeatTheirLimit() {
    let complaint = complaint(.sleep, size: 1_600, order: Array(0..<1_600))
    #expect(complaint == "finished sooner than the limit allows")
  }

  @Test(arguments: [
    (Workload.serialWriter, [0, 1, 2], nil),
    (.serialWriter, [0, 2, 1], "body 0 ran before one that must precede it"),
    (.serialWriter, [0, 1], "runs of body 0: 2, expected 3"),
    (.completions, [1, 0], "body 0 ran before one that must precede it"),
    (.slowCompletions, [0, 1], nil),
    (.slowCompletions, [1, 0], "body 0 ran before one that must precede it"),
    (.slowCompletions, [0], "runs of body 0: 1, expected 2"),
  ])
  func everyStepMustComeInOrder(workload: Workload, steps: [Int], expected: String?) {
    let trial = Trial { for step in steps { $0.ticket(0).punch(step: step) } }
    #expect(complaint(workload, size: 1, trial) == expected)
  }

  @Test(arguments: [(2, nil), (1, "more bodies ran at once than the limit allows")])
  func bodiesMustKeepToTheirLimit(limit: Int, expected: String?) {
    let trial = Trial { ledger in
      for index in ledger.indices {
        ledger.expectAtMost(limit) { ledger.expectAtMost(limit, inside: ledger.body(index)) }
      }
    }
    #expect(complaint(.sleepingIO, size: 3, trial) == expected)
  }

  @Test func operationsMustBeFreed() {
    let kept = Mutex<[Ledger.Body]>([])
    let hoarder = Trial { ledger in
      let bodies = ledger.bodies()
      for body in bodies { body.run() }
      kept.withLock { $0 = bodies }
    }
    #expect(throws: FailedCheck("operations were never freed")) {
      try sample(.closures, size: 3, hoarder)
    }
    #expect(kept.withLock { $0.count } == 3)
  }

  @Test func latencyIsTheMedianAndTheTail() throws {
    let trial = Trial { ledger in
      for index in ledger.indices { ledger.body(index)() }
      ledger.note(ledger.indices.map(Double.init))
    }
    #expect(try sample(.latency, size: 101, trial).values == [50, 99])
  }

  @Test func graphsHaveTheirShapes() {
    func edges(_ workload: Workload, _ size: Int) -> [[Int]] {
      Plan(workload, size: size).edges.map { [$0.from, $0.to] }
    }
    #expect(edges(.chain, 3) == [[0, 1], [1, 2]])
    #expect(edges(.fanIn, 3) == [[0, 2], [1, 2]])
    #expect(edges(.fanOut, 3) == [[0, 1], [0, 2]])
    #expect(edges(.wavefront, 8) == [[0, 1], [0, 2], [2, 3], [1, 3]])
    #expect(Plan(.wavefront, size: 9).stages == [[0], [1, 3], [2, 4, 6], [5, 7], [8]])
    #expect(edges(.layered, 100) == edges(.layered, 100))
    #expect(Plan(.layered, size: 100).stages.map(\.count) == Array(repeating: 10, count: 10))
    #expect(edges(.forkJoin, 4) == [[1, 0], [2, 0], [3, 1]])
    #expect(edges(.batch, 100).isEmpty)
  }

  @Test func theSharedWorkloadsRunOnDifferentQueues() {
    #expect(String(reflecting: OnMiniOps.queueClass).hasPrefix("MiniOps"))
    #expect(OnFoundation.queueClass is Foundation.OperationQueue.Type)
    #expect(Workload.all.allSatisfy { Rival.miniOps.trial(for: $0) != nil })
  }
}
