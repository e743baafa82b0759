import Foundation
import MiniOpsExtras
import TestSupport
import Testing

@Suite(.blocking) struct GraphvizTests {
  @Test func statesAreLabelledAndOnlyCyclesAreRed() throws {
    try StallScene.run { scene in
      let (queue, other) = (scene.queue("home"), scene.queue("other", limit: 3, isSuspended: true))
      let done = scene.operation("done")
      done.start()
      let a = scene.operation("a", after: [done])
      let b = scene.operation("b", after: [a])
      a.addDependency(b)
      queue.addOperations([a, b], waitUntilFinished: false)
      scene.operation("c", after: [a, scene.operation("held", in: other)], in: queue)
      try scene.running("busy", in: queue)

      let dot = queue.graphvizDOT()
      for label in [
        #"a\nwaiting"#, #"done\nfinished"#, #"held\nready"#, #"busy\nrunning"#,
        #"queue \"other\", limit 3, suspended"#,
      ] {
        #expect(dot.contains("label=\"\(label)\""))
      }
      #expect(arrows(in: dot) == ["n1 -> n2", "n2 -> n1", "n3 -> n1", "n3 -> n6", "n1 -> n5"])
      #expect(arrows(in: dot, with: "penwidth") == ["n1 -> n2", "n2 -> n1"])
    }
  }

  @Test func exactlyTheEdgesOnCyclesAreRedInEveryGraphOfThree() throws {
    let pairs = (0..<9).map { (from: $0 / 3, to: $0 % 3) }
    for choice in 0..<512 {
      let edges = pairs.indices.filter { choice >> $0 & 1 == 1 }.map { pairs[$0] }
      let onCycles = edges.filter { edge in
        var reached: Set = [edge.to]
        for _ in 0..<2 { reached.formUnion(edges.filter { reached.contains($0.from) }.map(\.to)) }
        return reached.contains(edge.from)
      }
      try StallScene.run { scene in
        let queue = scene.queue(isSuspended: true)
        let operations = (0..<3).map { _ in scene.operation(nil, in: queue) }
        for edge in edges { operations[edge.from].addDependency(operations[edge.to]) }
        let expected = onCycles.map { "n\($0.from + 1) -> n\($0.to + 1)" }
        #expect(arrows(in: queue.graphvizDOT(), with: "penwidth") == expected)
      }
    }
  }

  @Test func aHeldSlotIsDrawnWhenItClosesACycle() throws {
    try StallScene.run { scene in
      let (queue, inner) = (scene.queue(limit: 1), scene.operation("inner"))
      scene.operation("outer", in: queue) { queue.addOperations([inner], waitUntilFinished: true) }
      _ = try queue.diagnosis(showing: [.waitOnOwnQueue])
      scene.operation("bystander", in: queue)
      let dot = queue.graphvizDOT()
      #expect(arrows(in: dot, with: "penwidth") == ["n1 -> n2", "n2 -> n4", "n4 -> n1"])
      #expect(arrows(in: dot).count == 3 && dot.contains("a free slot"))
    }
  }

  @Test func barriersTakeTwoArrowsAnOperationAtMost() throws {
    try StallScene.run { scene in
      let queue = scene.queue(isSuspended: true)
      for index in 0..<300 {
        if index % 10 == 0 { queue.addBarrierBlock {} } else { queue.addOperation {} }
      }
      #expect((300...600).contains(arrows(in: queue.graphvizDOT()).count))
    }
  }

  @Test func namesAreQuoted() throws {
    try StallScene.run { scene in
      let queue = scene.queue(isSuspended: true)
      scene.operation("\"\u{301}\\N &lt;\n下载\\", in: queue)
      #expect(queue.graphvizDOT().contains("\"\\\"\u{301}" + #"\\N &amp;lt;\\n下载\\\nready""#))
    }
  }

  @Test(.enabled(if: Graphviz.canRun)) func graphvizShowsEveryNameAsText() throws {
    let shown = [
      #"say "hi""#, #"back\slash\"#, #"\N \G \l"#, "<b>bold</b>", "a -> b", "&lt; &amp; &#65;",
      #""]; evil [label=""#, "{a|b}", "/* c */ // d", "下载图片", "\"\u{301}",
    ]
    let spelled = ["two\nlines": #"two\nlines"#, "\0\u{1B}[2J": #"\u{0}\u{1B}[2J"#]
    let long = [String(repeating: "x", count: 50_000): String(repeating: "x", count: 100) + "…"]
    let cases = shown.map { ($0, $0) } + spelled.map { $0 } + long.map { $0 }
    try StallScene.run { scene in
      let queue = scene.queue(#"队列 "}\"#, isSuspended: true)
      for (name, _) in cases { scene.operation(name, in: queue) }
      let picture = try Graphviz.layOut(queue.graphvizDOT())
      let queueLabel = #"queue "队列 "}\", suspended"#
      #expect(picture == [[queueLabel]] + cases.map { [$0.1, "ready"] })
    }
  }

  @Test(.enabled(if: Graphviz.canRun)) func graphvizDrawsAnIdleQueue() throws {
    #expect(try Graphviz.layOut(OperationQueue().graphvizDOT()) == [["the queue"], ["idle"]])
  }

  private func arrows(in dot: String, with attribute: String = "->") -> [String] {
    dot.split(separator: "\n").filter { $0.contains(" -> ") && $0.contains(attribute) }
      .map { $0.prefix { $0 != "[" && $0 != ";" }.trimmingCharacters(in: .whitespaces) }
  }
}

private enum Graphviz {
  static let program: URL? = ProcessInfo.processInfo.environment["PATH"]?.split(separator: ":")
    .map { URL(fileURLWithPath: "\($0)/dot") }
    .first { FileManager.default.isExecutableFile(atPath: $0.path) }

  /// Foundation's `Process` leaks, which a sanitizer would report.
  static var canRun: Bool { program != nil && !hasSanitizer }

  /// The lines of text that `dot` would draw in each cluster and each node.
  static func layOut(_ dot: String) throws -> [[String]] {
    let file = FileManager.default.temporaryDirectory.appendingPathComponent("\(UUID()).dot")
    try dot.write(to: file, atomically: false, encoding: .utf8)
    defer { try? FileManager.default.removeItem(at: file) }

    let (process, pipe) = (Process(), Pipe())
    process.executableURL = program
    process.arguments = ["-Tjson", file.path]
    process.standardOutput = pipe
    try process.run()
    let output = try withDeadline { pipe.fileHandleForReading.readDataToEndOfFile() }
    try eventually { !process.isRunning }
    #expect(process.terminationStatus == 0)

    let layout = try JSONSerialization.jsonObject(with: output) as? [String: Any]
    return try #require(layout?["objects"] as? [[String: Any]]).map { object in
      (object["_ldraw_"] as? [[String: Any]] ?? []).compactMap { $0["text"] as? String }
    }
  }
}
