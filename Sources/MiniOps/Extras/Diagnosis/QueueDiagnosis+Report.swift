// From an analysis to the public report: which findings are listed, and how the page is laid out.
extension QueueDiagnosis {
  /// The findings of one kind.
  private struct Section {
    static var capacity: Int { 3 }

    /// Those with most waiters, most first.
    var listed: [Analysis.Finding] = []
    var omittedCount = 0
    var omittedWaiterCount = 0

    /// Keeps the best few as it goes, since sorting a million findings would not be linear.
    mutating func add(_ finding: Analysis.Finding) {
      var place = listed.count
      while place > 0 && listed[place - 1].waiterCount < finding.waiterCount { place -= 1 }
      listed.insert(finding, at: place)
      guard listed.count > Self.capacity else { return }
      omittedCount += 1
      omittedWaiterCount += listed.removeLast().waiterCount
    }
  }

  init(_ analysis: Analysis) {
    let graph = analysis.graph
    var sectionsByKind: [Cause.Kind: Section] = [:]
    for finding in analysis.findings {
      sectionsByKind[finding.kind, default: Section()].add(finding)
    }
    let sections = Cause.Kind.allCases.compactMap { sectionsByKind[$0] }
    let names = Names(of: sections.flatMap(\.listed).flatMap(Wording.mentions), in: graph)
    let census = Census(analysis)

    var causes: [Cause] = []
    var paragraphs = [census.headline(for: names.label(ofQueue: WaitGraph.home))]
    for section in sections {
      for finding in section.listed {
        let cause = Wording(finding: finding, graph: graph, names: names).cause
        if !cause.isCertain && causes.last?.isCertain != false {
          paragraphs.append("Work in progress, which is a cause only if it never ends:")
        }
        paragraphs.append(cause.paragraph(number: causes.count + 1, after: causes.last))
        causes.append(cause)
      }
      guard section.omittedCount > 0 else { continue }
      paragraphs.append(
        "… and \(section.omittedCount.grouped) more of this kind, "
          + "with \(section.omittedWaiterCount.counting("operation")) behind them.")
    }
    if census.verdict == .busy && causes.isEmpty {
      paragraphs.append(
        "It was between two steps. If it stays so, look for an isReady override that is blocked.")
    }
    if graph.hasUnansweredGetters || names.hasUnansweredGetters {
      paragraphs.append(
        "Some overridden getters did not answer in time. A hung thread may hold their lock.")
    }

    self.init(
      verdict: census.verdict, operationCount: census.operationCount, causes: causes,
      omittedCauseCount: analysis.findings.count - causes.count,
      description: paragraphs.joined(separator: "\n\n"))
  }
}

/// The totals for the home queue.
private struct Census {
  var operationCount = 0
  var barrierCount = 0
  var startedCount = 0
  var stuckCount = 0

  init(_ analysis: Analysis) {
    for index in analysis.graph.homeMembers {
      let vertex = analysis.graph.vertices[index]
      if vertex.isBarrier { barrierCount += 1 } else { operationCount += 1 }
      if analysis.isStuck[index] { stuckCount += 1 }
    }
    startedCount = analysis.graph.queues[WaitGraph.home].snapshot.members.count { $0.hasStarted }
  }

  var verdict: QueueDiagnosis.Verdict {
    stuckCount > 0 ? .stuck : operationCount + barrierCount > 0 ? .busy : .idle
  }

  func headline(for queue: String) -> String {
    var contents = operationCount.counting("operation")
    if barrierCount > 0 { contents += " and \(barrierCount.counting("barrier"))" }
    let state =
      switch verdict {
      case .idle: "is idle: it has no operations."
      case .busy:
        "is busy, and nothing shows it to be stuck: \(startedCount.grouped) of its \(contents) "
          + "\(startedCount == 1 ? "has" : "have") started."
      case .stuck: "is stuck: \(stuckCount.grouped) of its \(contents) cannot finish."
      }
    return "\(queue.sentenceCased) \(state)"
  }
}

extension QueueDiagnosis.Cause {
  fileprivate func paragraph(number: Int, after previous: Self?) -> String {
    var lines = explanation.split(separator: "\n").map(String.init)
    if waiterCount > 0 {
      lines.append(
        "\(waiterCount.counting("operation")) wait\(waiterCount == 1 ? "s" : "") behind this.")
    }
    lines += fix == previous?.fix ? ["Fix: as above."] : "Fix: \(fix)".wrapped(toWidth: 76)
    let marker = "\(number). "
    return marker + lines.joined(separator: "\n" + String(repeating: " ", count: marker.count))
  }
}

extension String {
  fileprivate func wrapped(toWidth width: Int) -> [String] {
    var lines: [String] = []
    for word in split(separator: " ") {
      if let last = lines.last, last.count + 1 + word.count <= width {
        lines[lines.count - 1] += " " + word
      } else {
        lines.append(String(word))
      }
    }
    return lines
  }
}
