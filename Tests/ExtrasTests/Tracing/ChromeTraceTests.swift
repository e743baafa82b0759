import Foundation
import MiniOpsExtras
import TestSupport
import Testing

@Suite(.blocking) struct ChromeTraceTests {
  @Test func arrowsJoinTheSlicesOfADiamond() throws {
    let traced = TracedQueue()
    let top = traced.add("top")
    traced.add(
      "bottom", after: [traced.add("left", after: [top]), traced.add("right", after: [top])])
    let trace = try traced.finish()
    let json = try ParsedChromeTrace(trace.chromeJSON())

    #expect(json.arrows == ["top -> left", "top -> right", "left -> bottom", "right -> bottom"])
    #expect(Set(json.events("s").map(\.id)).count == 4)
    #expect(json.events("X").map { .nanoseconds($0.start) } == trace.records.map(\.started))
    #expect(json.events("X").map { .nanoseconds($0.end) } == trace.records.map(\.finished))
    let namedThreads = json.events("M").filter { $0.name == "thread_name" }.map(\.tid)
    #expect(Set(json.events("X").map(\.tid)) == Set(namedThreads))
  }

  @Test func callbacksThatOverlapOnOneWorkerStayNested() throws {
    let (traced, worker, startCount) = (TracedQueue(), DispatchQueue(label: "worker"), Locked(0))
    traced.queue.underlyingQueue = worker
    let requests = (0..<20).map { number in
      traced.add(AsyncOperation { _ in startCount.increment() }, named: "request \(number)")
    }
    traced.add("merge", after: [requests[0]])
    try startCount.wait { $0 == 20 }
    worker.sync {}
    for request in requests { request.finish() }
    let trace = try traced.finish()
    let json = try ParsedChromeTrace(trace.chromeJSON())

    #expect(trace.summary().peakConcurrency == 20)
    #expect(json.isWellNested && json.arrows == ["request 0 -> merge"])
    let ids = json.events("b").compactMap(\.id2)
    #expect(Set(ids).count == 20 && json.events("e").map(\.id2) == ids)
    #expect(
      json.events("e").map { .nanoseconds($0.start) } == trace.records.prefix(20).map(\.finished))
  }

  @Test func unfinishedOperationsSaySo() throws {
    let (traced, began, gate) = (TracedQueue(), Gate(), Gate())
    let running = traced.add("running") {
      began.open()
      gate.pass()
    }
    traced.add("waiting", after: [running])
    try began.wait()
    let json = try ParsedChromeTrace(traced.recorder.stop().chromeJSON())
    gate.open()

    #expect(json.events("X").map(\.name) == ["running (unfinished)"])
    #expect(json.events("b").map(\.name) == ["waiting (unfinished)"])
    #expect(json.events("b").first?.args?.dependencies == [0] && json.arrows.isEmpty)
  }

  @Test func noArrowPointsBackInTime() throws {
    let traced = TracedQueue(limit: 0)
    let skipped = traced.add("skipped")
    skipped.addDependency(traced.add("dependency"))
    skipped.cancel()
    traced.queue.maxConcurrentOperationCount = 1
    let json = try ParsedChromeTrace(traced.finish().chromeJSON())
    #expect(json.events("X").count == 2 && json.arrows.isEmpty)
  }

  @Test func namesComeBackExactly() throws {
    let controls = String(String.UnicodeScalarView((0...0xA0).compactMap(Unicode.Scalar.init)))
    let names = [
      controls, #"a "b" \ \n \u0041 </script> ->"#, "下载 👩‍🚀", "\"\u{301}\\\u{301}",
      "\u{2028}\u{202E}\r\n",
    ]
    let traced = TracedQueue()
    traced.queue.name = names[1]
    for name in names { traced.add(name) }
    let data = try traced.finish().chromeJSON()
    let slices = try ParsedChromeTrace(data).events("X")

    #expect(slices.map { Array($0.name.utf8) } == names.map { Array($0.utf8) })
    #expect(slices.allSatisfy { $0.args?.queue == names[1] })
    let raw = String(decoding: data, as: UTF8.self).unicodeScalars
    #expect(!raw.contains { $0.properties.generalCategory == .control && $0 != "\n" })
  }

  @Test func anEmptyTraceIsStillATrace() throws {
    let trace = try TracedQueue().finish()
    #expect(try ParsedChromeTrace(trace.chromeJSON()).traceEvents.allSatisfy { $0.ph == "M" })
    #expect(trace.description == "No operations were recorded.")
    #expect(trace.summary().peakConcurrency == 0 && trace.summary().criticalPath.isEmpty)
  }
}
