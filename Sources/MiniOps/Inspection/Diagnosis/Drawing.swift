/// Writes a ``WaitGraph`` in Graphviz's DOT language, with a box round each queue.
///
/// Nodes are known by number. Users' text appears only in labels, and only through `quoted`.
package struct Drawing {
  private static var cycleStyle: String { ##"color="#d1242f", penwidth=2"## }

  private let analysis: Analysis
  private let names: Names
  private var graph: WaitGraph { analysis.graph }

  package init(of graph: WaitGraph, names source: some NameSource) {
    analysis = Analysis(of: graph)
    names = Names(of: Array(graph.vertices.indices), in: graph, home: graph.roots[0], from: source)
  }

  package var text: String {
    var nodesByQueue = Array(repeating: "", count: graph.queues.count)
    var looseNodes = ""
    var edges = ""
    for vertex in graph.vertices.indices where isDrawn(vertex) {
      if let queue = graph.vertices[vertex].queue {
        nodesByQueue[queue] += "    \(node(vertex))\n"
      } else {
        looseNodes += "  \(node(vertex))\n"
      }
      for edge in graph.links.edges(from: vertex) where isDrawn(edge, from: vertex) {
        edges += "  \(arrow(edge, from: vertex))\n"
      }
    }
    for (dependent, dependency) in graph.spentDependencies {
      edges += "  n\(dependent + 1) -> n\(dependency + 1) [color=gray, style=dotted];\n"
    }
    let clusters = nodesByQueue.indices.map { cluster($0, nodes: nodesByQueue[$0]) }
    return """
      digraph MiniOps {
        graph [fontname="Helvetica", rankdir=RL, label="An arrow points at what is waited for."];
        node [fontname="Helvetica", shape=box, style="rounded,filled"];
        edge [fontname="Helvetica", fontsize=11];
      \(clusters.joined())\(looseNodes)\(edges)}

      """
  }

  // MARK: What to leave out

  /// Every operation of a suspended or full queue waits for the same condition. Those arrows would
  /// bury the rest, so the queue's label says it instead, unless they close a cycle.
  private func isDrawn(_ vertex: Int) -> Bool {
    guard case .condition(let condition) = graph.vertices[vertex].state else { return true }
    if case .resourceFree = condition { return true }
    if case .room = condition { return true }
    return condition == .empty || condition == .obstacleCleared || isOnCycle(vertex)
  }

  private func isDrawn(_ edge: Int, from vertex: Int) -> Bool {
    let reason = graph.reasons[edge]
    if reason == .threadHolder { return false }
    if graph.obstacles[vertex] != nil { return true }
    return reason != .requirement && reason != .occupant || analysis.isOnCycle(edge, from: vertex)
  }

  private func isOnCycle(_ vertex: Int) -> Bool {
    graph.links.edges(from: vertex).contains { analysis.isOnCycle($0, from: vertex) }
  }

  // MARK: Statements

  private func cluster(_ queue: Int, nodes: String) -> String {
    let snapshot = graph.queues[queue]
    var title = names.label(ofQueue: queue)
    if let limit = snapshot.limit { title += ", limit \(limit)" }
    if snapshot.isSuspended { title += ", suspended" }
    if snapshot.isClosed { title += ", closed" }
    // Graphviz does not draw a box with nothing in it.
    let nodes = nodes.isEmpty ? "    q\(queue + 1) [label=idle, shape=plain, style=\"\"];\n" : nodes
    return """
        subgraph cluster_\(queue + 1) {
          graph [label=\(quoted([title])), color=gray];
      \(nodes)  }

      """
  }

  private func node(_ index: Int) -> String {
    let vertex = graph.vertices[index]
    var (state, fill) = vertex.state.appearance
    if vertex.operation?.wasCancelled == true { state += ", cancelled" }
    let lines =
      vertex.operation == nil && vertex.queue != nil
      ? [state] : [names.label(index, quoting: false), state]
    var attributes = "label=\(quoted(lines)), fillcolor=\"\(fill)\""
    if vertex.operation == nil { attributes += ", shape=ellipse" }
    if vertex.isBarrier { attributes += ", shape=octagon, style=filled" }
    if isOnCycle(index) { attributes += ", " + Self.cycleStyle }
    return "n\(index + 1) [\(attributes)];"
  }

  private func arrow(_ edge: Int, from vertex: Int) -> String {
    var attributes: [String] =
      switch graph.reasons[edge] {
      case .dependency: []
      case .blockingWait: ["style=dashed", "label=\"blocked on\""]
      case .suspendedWait: ["style=dashed", "label=\"awaits\""]
      case .waitWithDeadline, .waitOfAnotherTask: ["style=dashed", "label=\"may await\""]
      case .obstacle: ["style=dashed", "label=needs"]
      case .barrierAhead, .addedEarlier, .unstartedGroup, .requirement, .occupant, .threadHolder:
        ["style=dashed"]
      }
    if analysis.isOnCycle(edge, from: vertex) { attributes.append(Self.cycleStyle) }
    let list = attributes.isEmpty ? "" : " [\(attributes.joined(separator: ", "))]"
    return "n\(vertex + 1) -> n\(graph.links.targets[edge] + 1)\(list);"
  }

  /// A DOT string that shows `lines` as they are.
  ///
  /// In a label, Graphviz expands escapes such as `\N` and entities such as `&lt;`. This goes by
  /// scalars, since a quote with an accent after it is another character but still ends the string.
  private func quoted(_ lines: [String]) -> String {
    var result = "\""
    for (number, line) in lines.enumerated() {
      if number > 0 { result += "\\n" }
      for scalar in line.unicodeScalars {
        switch scalar {
        case "\"": result += "\\\""
        case "\\": result += "\\\\"
        case "&": result += "&amp;"
        default: result.unicodeScalars.append(scalar)
        }
      }
    }
    return result + "\""
  }
}

extension WaitGraph.State {
  /// Green is at work, blue is about to be, and amber is at fault.
  fileprivate var appearance: (text: String, fill: String) {
    let (white, blue, green, amber, gray) = ("#ffffff", "#ddf4ff", "#c8f2d0", "#ffe08a", "#eaeef2")
    return switch self {
    case .waiting: ("waiting", white)
    case .delayed: ("delayed", white)
    case .ready: ("ready", blue)
    case .running: ("running", green)
    case .blocked: ("running, blocked", green)
    case .inFlight: ("started, not finished", green)
    case .foreign: ("not finished", white)
    case .finished: ("finished", gray)
    case .vetoed: ("isReady says no", amber)
    case .silentlyReady: ("ready, never notified", amber)
    case .silentlyFinished: ("finished, never notified", amber)
    case .neverAdded: ("never added", amber)
    case .beingAdded: ("waiting to be added", white)
    case .condition(.room): ("room in the backlog", white)
    case .condition(.obstacleCleared): ("not available", white)
    case .condition(.empty): ("an empty queue", white)
    // The conditions that are drawn besides are those of slots.
    case .condition: ("a free slot", white)
    }
  }
}
