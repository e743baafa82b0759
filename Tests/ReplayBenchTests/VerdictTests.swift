import BenchDriver
import BenchReplay
import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct VerdictTests {
  private func many(_ count: Int, computes: Double = 0, sleeps: Double = 0, limit: Int = -1)
    -> MadeUpTrace
  {
    var trace = MadeUpTrace(limit: limit)
    for _ in 0..<count { trace.add("item", computes: computes, sleeps: sleeps) }
    return trace
  }

  private func expect(
    _ replay: Replay, taking seconds: Double? = nil, isLimitedBy bottleneck: Bottleneck,
    bound: Double, saying words: String, sourceLocation: SourceLocation = #_sourceLocation
  ) {
    let verdict = replay.report(seconds.map { [.miniOps: $0] } ?? [:]).verdict
    #expect(verdict?.bottleneck == bottleneck, sourceLocation: sourceLocation)
    #expect(replay.lowerBoundSeconds.milliseconds == bound, sourceLocation: sourceLocation)
    #expect(verdict?.text.contains(words) == true, sourceLocation: sourceLocation)
  }

  @Test(arguments: [
    (1, "In 1 round it was 2.00x"), (2, "may be chance"), (3, "This program is 2.00x"),
  ])
  func aWinnerNeedsThreeRounds(rounds: Int, words: String) throws {
    let report = try many(1, sleeps: 10).replay().report(
      [.miniOps: 1, .foundation: 2], rounds: rounds)
    let text = try report.text(as: .table).replacing("\n", with: " ")
    #expect(text.contains(words) && text.contains("release build; \(rounds) round"))
  }

  @Test func sleepsUnderALimit() throws {
    let trace = many(12, sleeps: 10, limit: 2)
    expect(try trace.replay(), isLimitedBy: .limit, bound: 60, saying: #"limit of 2 on "work""#)
    expect(try trace.replay(limit: 4), isLimitedBy: .limit, bound: 30, saying: "limit of 4")
    expect(try trace.replay(limit: 12), isLimitedBy: .criticalPath, bound: 10, saying: "item")
  }

  @Test func computingIsLimitedByWhicheverIsNarrower() throws {
    let trace = many(12, computes: 10, limit: 2)
    expect(try trace.replay(cores: 2), isLimitedBy: .cores, bound: 60, saying: #""item""#)
    expect(try trace.replay(cores: 1), isLimitedBy: .cores, bound: 120, saying: "1 core ")
    expect(try trace.replay(cores: 4), isLimitedBy: .limit, bound: 60, saying: "limit of 2")
  }

  @Test func theQueueThatIsNamedIsTheFullOne() throws {
    var trace = many(8, sleeps: 10, limit: 4)
    trace.addQueue("disk", limit: 1)
    for _ in 0..<5 { trace.add("write", sleeps: 10) }
    expect(try trace.replay(), isLimitedBy: .limit, bound: 50, saying: #""disk""#)
  }

  @Test func theLimitThatIsNamedIsTheOneInForce() throws {
    var trace = MadeUpTrace(limit: 100)
    trace.call(["queue_id": 1, "limit": 1, "suspended": false])
    for _ in 0..<10 { trace.add("call", sleeps: 10) }
    trace.addQueue("thumbs", limit: 2)
    for _ in 0..<4 { trace.add("scale", sleeps: 10) }
    expect(try trace.replay(), isLimitedBy: .limit, bound: 20, saying: #"limit of 1 on "work""#)
  }

  @Test func aChainOfTimersGetsNoAdviceOnLimits() throws {
    var trace = MadeUpTrace()
    let body = ["computed_us": 0, "slept_us": 0]
    trace.add("group", sleeps: 10, isAsync: true, ["body": body])
    expect(try trace.replay(), isLimitedBy: .criticalPath, bound: 10, saying: "cannot see")
  }

  @Test func theMainThreadIsALimitThatCannotBeRaised() throws {
    var trace = MadeUpTrace(limit: 1, ["main": true, "underlying_queue": 1])
    for _ in 0..<5 { trace.add("draw", sleeps: 10) }
    expect(try trace.replay(limit: 8), isLimitedBy: .limit, bound: 50, saying: "The main thread")
  }

  @Test func aSerialDispatchQueueIsALimit() throws {
    var trace = MadeUpTrace(limit: -1, ["underlying_queue": 1])
    for _ in 0..<5 { trace.add("write", sleeps: 10) }
    expect(try trace.replay(limit: 8), isLimitedBy: .limit, bound: 50, saying: "serial Dispatch")
  }

  @Test func aChainThroughDependenciesBarriersAndWaits() throws {
    var trace = MadeUpTrace()
    trace.add("aside", computes: 1)
    trace.add("parse", sleeps: 10, after: [trace.add("fetch", sleeps: 10)])
    trace.add("barrier", sleeps: 10, ["kind": "barrier"])
    trace.add("save", sleeps: 10)
    trace.call(["queue_id": 1])
    trace.add("report", sleeps: 10)
    expect(
      try trace.replay(), isLimitedBy: .criticalPath, bound: 50,
      saying: #""fetch" -> "parse" -> "barrier" -> "save" -> "report""#)
  }

  @Test func aHoldLengthensTheChain() throws {
    var trace = MadeUpTrace()
    let hold: [String: Any] = ["held_us": 40_000, "held_by": "a delay"]
    trace.add("late", sleeps: 5, after: [trace.add("first", sleeps: 5)], hold)
    expect(
      try trace.replay(), isLimitedBy: .criticalPath, bound: 50,
      saying: "40.0 ms of it waiting for a delay")
  }

  @Test func workThatTricklesIn() throws {
    var trace = MadeUpTrace()
    for _ in 0..<5 {
      trace.add("request", computes: 1)
      trace.pause(10)
    }
    expect(try trace.replay(), isLimitedBy: .arrivals, bound: 41, saying: #""work""#)
  }

  @Test func aSleepThatEndsWithTheWorkIsAWaitForIt() throws {
    var trace = MadeUpTrace()
    trace.add("first", sleeps: 10)
    let caller: [String: Any] = ["thread": 1, "computed_us": 0, "slept_us": 10_050]
    trace.add("second", sleeps: 10, ["added_us": 10_050, "started_us": 10_100, "caller": caller])
    expect(try trace.replay(), isLimitedBy: .criticalPath, bound: 20, saying: #""first" -> "#)
  }

  @Test func shortBodiesAndLateThreadsAreScheduling() throws {
    let (short, sleeping) = (try many(1_000, computes: 0.001).replay(), many(100, sleeps: 10))
    expect(short, taking: 0.002, isLimitedBy: .scheduling, bound: 0.5, saying: "longer operations")
    expect(
      try sleeping.replay(), taking: 0.1, isLimitedBy: .scheduling, bound: 10,
      saying: "an explicit limit")
  }

  @Test func makingAnOperationIsNotPaidForTwice() throws {
    func bound(kind: String) throws -> Double {
      var trace = MadeUpTrace()
      for id in 0...100 {
        trace.add("item", ["kind": kind, "caller": ["thread": 1, "computed_us": id]])
      }
      return try trace.replay().lowerBoundSeconds.milliseconds
    }
    #expect(try bound(kind: "closure") == 0.1 && bound(kind: "block") == 0.085)
  }

  @Test func aBusyMachineIsNotBlamedOnScheduling() throws {
    let report = try many(12, computes: 10).replay().report([.miniOps: 0.2])
    #expect(report.verdict?.bottleneck == .cores)
    #expect(report.notes.contains { $0.contains("may be busy") })
  }

  @Test func criticalPathOrderIsAdvisedOnlyIfItGains() throws {
    var trace = many(8, sleeps: 1_000, limit: 2)
    for id in 8..<16 { trace.add("link", sleeps: 1_000, after: id > 8 ? [id - 1] : []) }
    let replay = try trace.replay()
    func verdict(reordered: Double) -> String? {
      replay.report([.criticalPathFirst: reordered]).verdict?.text
    }
    #expect(replay.idealSeconds == 12 && replay.lowerBoundSeconds == 8)
    #expect(verdict(reordered: 8)?.hasSuffix("addCriticalPathFirst it takes 8.00 s.") == true)
    #expect(verdict(reordered: 11.9)?.contains("addCriticalPathFirst") == false)
    let disturbed = replay.report([.miniOps: 24, .criticalPathFirst: 12]).verdict
    #expect(disturbed?.text.contains("addCriticalPathFirst") == false)
  }

  @Test func aLimitThatWouldDeadlockIsRefused() throws {
    var trace = MadeUpTrace(limit: 2)
    trace.add("parent", sleeps: 1)
    let caller: [String: Any] = ["body_of": 0, "computed_us": 0]
    trace.add("child", sleeps: 1, ["caller": caller, "batch": 1, "batch_waits": true])
    #expect(try trace.replay().idealSeconds.milliseconds == 2)
    #expect(refusal { try trace.replay(limit: 1) }?.hasPrefix("at limit 1 it deadlocks") == true)
  }

  @Test func whatIsMissingIsReported() throws {
    var trace = many(1, computes: 1)
    trace.header["droppedOperations"] = 1_234
    trace.add("stuck", neverStarted)
    let notes = try trace.replay().report().notes.joined()
    #expect(notes.contains("Dropped operations: 1,234") && notes.contains("operations: 1. Each"))
    #expect(notes.contains("Foundation did not finish") && notes.contains("such as a lock"))
    #expect(refusal { try MadeUpTrace().replay() }?.hasPrefix("no operation in it") == true)
  }

  @Test func theJSONHasItsFieldsAndNamesStayText() throws {
    let name = "\u{1B}[2J\"</b>\n\u{202E}下载"
    var trace = MadeUpTrace(queue: name)
    trace.add(name, sleeps: 250)
    let report = try trace.replay().report([.miniOps: 0.26])
    let json = try JSONSerialization.jsonObject(with: Data(report.text(as: .json).utf8))
    let fields = try #require(json as? [String: Any])

    let times = ["recordedSeconds", "lowerBoundSeconds", "miniOpsSeconds"].map {
      fields[$0] as? Double
    }
    #expect(times == [0.25, 0.25, 0.26] && fields["foundationSeconds"] is NSNull)
    #expect(fields["limitedBy"] as? String == "criticalPath")
    #expect(fields["queue"] as? String == name && fields["operations"] as? [String] == [name])
    #expect(try report.text(as: .table).contains(#""\u{1B}[2J"</b>\n\u{202E}下载""#))
  }

  @Test func theCommandLine() throws {
    func parse(_ line: String) throws(UsageError) -> Options {
      try Options(parsing: line.split(separator: " ").map(String.init))
    }
    let options = try parse("--limit -1 --replay t.json --format json --samples 2")
    #expect(options.action == .replay && options.replay.path == "t.json")
    #expect(options.replay.limit == -1 && options.replay.samples == 2)
    #expect(options.replay.timeLimit == nil)
    for rest in ["--limit 0", "--limit -2", "--limit x", "--format csv", "--size 5", "--list"] {
      #expect(throws: UsageError.self) { try parse("--replay t.json " + rest) }
    }
    #expect(throws: UsageError.self) { try parse("--limit 2") }
  }
}
