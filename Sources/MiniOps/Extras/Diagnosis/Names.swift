import MiniOpsCore

/// What to call some of a graph's vertices, and their queues.
struct Names {
  private let graph: WaitGraph
  private var operationNames: [Int: String] = [:]
  private var queueNames: [Int: String] = [:]
  /// Whether some `name` override was given up on.
  private(set) var hasUnansweredGetters = false

  /// Reads the names of `vertices`, of their queues and of the home queue.
  init(of vertices: some Sequence<Int>, in graph: WaitGraph) {
    self.graph = graph
    let subjects = vertices.compactMap { vertex in
      graph.vertices[vertex].operation.map { (vertex: vertex, operation: $0) }
    }
    let answers = Interview.ask(subjects.map(\.operation)) { operation, _ in operation.name }
    for (subject, answer) in zip(subjects, answers) {
      if answer == nil { hasUnansweredGetters = true }
      operationNames[subject.vertex] = answer ?? subject.operation.nameAsStored
    }

    let queues = Array(Set(vertices.compactMap { graph.vertices[$0].queue } + [WaitGraph.home]))
    let names = Interview.ask(queues.map { graph.queues[$0].queue }) { queue, _ in queue.name }
    for (queue, answer) in zip(queues, names) {
      if answer == nil { hasUnansweredGetters = true }
      // The default name is an address, which says less than no name.
      guard let name = answer ?? nil, !name.isEmpty, !name.hasPrefix("NSOperationQueue 0x") else {
        continue
      }
      queueNames[queue] = name
    }
  }

  func name(ofQueue queue: Int) -> String? { queueNames[queue] }

  /// Nil for a condition.
  func subject(_ vertex: Int) -> QueueDiagnosis.Subject? {
    graph.vertices[vertex].operation.map {
      QueueDiagnosis.Subject(
        id: ObjectIdentifier($0), name: operationNames[vertex], typeName: "\(type(of: $0))")
    }
  }

  // MARK: Labels, which are safe to print

  /// Such as `"resize"`, `Download "logo"` or `BlockOperation #3`.
  func label(_ vertex: Int, quoting: Bool = true) -> String {
    guard let operation = graph.vertices[vertex].operation else { return "" }
    let type = type(of: operation)
    let isForeign = graph.vertices[vertex].state == .foreign
    var typeName: String { isForeign ? "Foundation.Operation" : "\(type)" }
    guard let name = operationNames[vertex], !name.isEmpty else {
      return "\(typeName) #\(vertex + 1)"
    }
    let isPlain = type == Operation.self || type == BlockOperation.self
    if isPlain { return quoting ? "\"\(name.printable)\"" : name.printable }
    return "\(typeName) \"\(name.printable)\""
  }

  /// Such as `queue "images"`. It begins with a word of ours, so it can be capitalised.
  func label(ofQueue queue: Int) -> String {
    if graph.queues[queue].queue === OperationQueue.main { return "the main queue" }
    if let name = queueNames[queue] { return "queue \"\(name.printable)\"" }
    return queue == WaitGraph.home ? "the queue" : "queue #\(queue + 1)"
  }

  /// The label, with the queue if that is not the home queue.
  func address(_ vertex: Int) -> String {
    guard let queue = graph.vertices[vertex].queue, queue != WaitGraph.home else {
      return label(vertex)
    }
    return "\(label(vertex)) in \(label(ofQueue: queue))"
  }
}

extension String {
  /// A user's text, cut short and with its control codes spelled out.
  ///
  /// It counts scalars, since one character can be any number of them.
  var printable: String {
    let kept = unicodeScalars.prefix(100)
    return String(kept).withVisibleControls + (kept.endIndex == endIndex ? "" : "…")
  }

  var sentenceCased: String { prefix(1).uppercased() + dropFirst() }
}

extension Int {
  /// Such as `1,000`, whatever the locale.
  var grouped: String {
    var digits = String(self)
    for offset in stride(from: digits.count - 3, to: 0, by: -3) {
      digits.insert(",", at: digits.index(digits.startIndex, offsetBy: offset))
    }
    return digits
  }

  /// Such as `1 slot` or `2 slots`.
  func counting(_ noun: String) -> String { "\(grouped) \(noun)\(self == 1 ? "" : "s")" }
}
