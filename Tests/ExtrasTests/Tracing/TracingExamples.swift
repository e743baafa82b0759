import Foundation
import MiniOpsExtras
import TestSupport
import Testing

/// The code in `Docs/tracing.md`.
@Suite(.blocking) struct TracingExamples {
  @Test func recordAndRead() throws {
    let file = FileManager.default.temporaryDirectory.appending(path: "\(UUID()).json")
    defer { try? FileManager.default.removeItem(at: file) }

    // example: trace-record
    let queue = OperationQueue()
    queue.maxConcurrentOperationCount = 2
    let recorder = TraceRecorder(queues: [queue])

    let render = BlockOperation { Thread.sleep(forTimeInterval: 0.01) }
    render.name = "render"
    for (name, seconds) in [("text", 0.01), ("images", 0.03), ("styles", 0.01)] {
      let fetch = BlockOperation { Thread.sleep(forTimeInterval: seconds) }
      fetch.name = name
      render.addDependency(fetch)
      queue.addOperation(fetch)
    }
    queue.addOperation(render)
    queue.waitUntilAllOperationsAreFinished()

    let trace = recorder.stop()
    print(trace)
    try trace.chromeJSON().write(to: file)
    // end example

    // example: trace-query
    let delays = trace.records.compactMap { record -> (name: String, delay: Duration)? in
      guard let ready = record.ready, let started = record.started else { return nil }
      return (record.name, started - ready)
    }
    let bottleneck = trace.summary().criticalPath.map(\.name)
    // end example

    #expect(delays.map(\.name) == ["text", "images", "styles", "render"])
    #expect(delays.allSatisfy { $0.delay >= .zero })
    #expect(bottleneck.count == 2 && bottleneck.last == "render")
    #expect(try ParsedChromeTrace(Data(contentsOf: file)).arrows.count == 3)
  }
}
