import Dispatch
import MiniOpsCore

/// Puts one finding into words: what is wrong, and what to do.
struct Wording {
  /// How many of a finding's vertices are named, besides the last.
  private static var sampleSize: Int { 8 }

  let finding: Analysis.Finding
  let graph: WaitGraph
  let names: Names

  /// The vertices whose names the words for `finding` can need.
  static func mentions(in finding: Analysis.Finding) -> [Int] {
    finding.vertices.prefix(sampleSize) + finding.vertices.dropFirst(sampleSize).suffix(1)
  }

  var cause: QueueDiagnosis.Cause {
    QueueDiagnosis.Cause(
      kind: finding.kind,
      operations: finding.vertices.prefix(Self.sampleSize).compactMap(names.subject),
      operationCount: finding.vertices.count { graph.vertices[$0].operation != nil },
      queueName: first.queue.flatMap(names.name(ofQueue:)),
      waiterCount: finding.waiterCount, explanation: explanation, fix: fix)
  }

  private var first: WaitGraph.Vertex { graph.vertices[finding.vertices[0]] }
  private var snapshot: QueueSnapshot? { first.queue.map { graph.queues[$0].snapshot } }

  private func queue(of vertex: Int) -> String {
    graph.vertices[vertex].queue.map(names.label(ofQueue:)) ?? "no queue"
  }

  // MARK: What is wrong

  private var explanation: String {
    let culprit = names.address(finding.vertices[0])
    let queue = queue(of: finding.vertices[0])
    return switch finding.kind {
    case .dependencyCycle: "Dependencies form a cycle:\n\(steps)"
    case .barrierCycle: "A cycle runs through a barrier:\n\(steps)"
    case .waitOnOwnQueue: "An operation waits on its own queue:\n\(steps)"
    case .waitCycle: "Blocking waits form a cycle:\n\(steps)"
    case .neverAdded: "\(culprit) is waited for, but was never added to a queue."
    case .finishedWithoutNotifying: "\(culprit) says that it is finished, but never notified."
    case .readyWithoutNotifying: "\(culprit) now says that it is ready, but never notified."
    case .notReady: "\(culprit) has an isReady override that says no."
    case .suspended: "\(queue.sentenceCased) is suspended."
    case .zeroLimit: "\(queue.sentenceCased) has a maxConcurrentOperationCount of 0."
    case .unfinished: unfinishedWork
    case .noThread: "\(queue.sentenceCased) has work that is ready, and waits for \(thread)."
    case .cancellingAll: "\(queue.sentenceCased) is in the middle of cancelAllOperations()."
    }
  }

  private var thread: String {
    guard let underlying = snapshot?.underlyingQueue else { return "a thread" }
    if underlying === DispatchQueue.main { return "the main thread" }
    return "Dispatch queue \"\(underlying.label.printable)\""
  }

  private var unfinishedWork: String {
    let count = finding.vertices.count
    let (has, its) = count == 1 ? ("has", "its") : ("have", "their")
    var text = count.counting("operation")
    if first.queue != WaitGraph.home { text += " in \(queue(of: finding.vertices[0]))" }
    switch first.state {
    case .foreign: text = "\(count.counting("Foundation operation")) \(has) not finished"
    case .inFlight: text += " \(has) returned from start() and not finished"
    default: text += " \(has) started and not finished"
    }
    if let snapshot, let limit = snapshot.limit, limit > 0, snapshot.slotsInUse >= limit {
      let share = limit == 1 ? "the only slot" : count < limit ? "some of the slots" : "every slot"
      text += ", and \(count == 1 ? "holds" : "hold") \(share) of \(its) queue"
    }
    var lines = finding.vertices.prefix(Self.sampleSize).map { names.label($0) }
    if count > lines.count { lines.append("… and \((count - lines.count).grouped) more") }
    return text + ":\n" + lines.map { "  " + $0 }.joined(separator: "\n")
  }

  /// A cycle's edges, one a line. A long one loses its middle.
  private var steps: String {
    let count = finding.edges.count
    var lines: [String]
    if count <= Self.sampleSize + 1 {
      lines = (0..<count).map(step)
    } else {
      lines = (0..<Self.sampleSize - 1).map(step)
      lines += ["… \((count - Self.sampleSize).grouped) more steps …", step(count - 1)]
    }
    return lines.map { "  " + $0 }.joined(separator: "\n")
  }

  private func step(_ index: Int) -> String {
    let (from, edge) = (finding.vertices[index], finding.edges[index])
    let to = graph.links.targets[edge]
    let (waiter, awaited) = (names.address(from), names.address(to))
    return switch graph.reasons[edge] {
    case .dependency: "\(waiter) depends on \(awaited)"
    case .barrierAhead: "\(waiter) was added after \(awaited)"
    case .addedEarlier: "\(waiter) waits for the earlier \(awaited)"
    case .blockingWait where graph.vertices[to].operation == nil:
      "\(waiter) is blocked until \(queue(of: to)) is empty"
    case .blockingWait: "\(waiter) is blocked until \(awaited) finishes"
    case .requirement: "\(names.label(from)) needs a slot in \(queue(of: to))"
    case .occupant where graph.vertices[from].state == .condition(.empty):
      "\(queue(of: from)) still holds \(names.label(to))"
    case .occupant where graph.links.edges(from: from).count == 1:
      "its only slot is held by \(names.label(to))"
    case .occupant: "its slots are held by stuck operations, such as \(names.label(to))"
    }
  }

  // MARK: What to do

  private var fix: String {
    switch finding.kind {
    case .dependencyCycle:
      "Remove one of these dependencies, or cancel one of these operations."
    case .barrierCycle:
      "Add a dependency before the barrier if something before the barrier needs it, "
        + "or remove that dependency."
    case .waitOnOwnQueue:
      "Do not wait inside the operation. Put the rest of its work in an operation that depends on "
        + "what it waits for, or run that work on another queue."
    case .waitCycle:
      "Replace one of these waits with a dependency or a completion block."
    case .neverAdded:
      "Add it to a queue, or stop depending on it. Outside a queue, cancel() does not finish it."
    case .finishedWithoutNotifying:
      "Call willChangeValue(forKey: \"isFinished\") before the change, "
        + "and didChangeValue(forKey: \"isFinished\") after it."
    case .readyWithoutNotifying:
      "Call willChangeValue(forKey: \"isReady\") before the change, "
        + "and didChangeValue(forKey: \"isReady\") after it."
    case .notReady:
      "Make isReady true, also when the operation is cancelled, "
        + "and then call didChangeValue(forKey: \"isReady\")."
    case .suspended: "Set its isSuspended to false."
    case .zeroLimit: "Raise the limit, or set it to -1 for the default."
    case .unfinished where first.state == .foreign:
      "If it stays so, check that each was added to a Foundation queue, and that this queue runs."
    case .unfinished where first.state == .inFlight:
      "If it stays so, check that every path finishes the operation, errors and cancellation too, "
        + "and that it does not await work that needs its slot."
    case .unfinished:
      "If it stays so, look in a debugger for a lock, a semaphore or a loop that holds the thread."
    case .noThread where snapshot?.underlyingQueue === DispatchQueue.main:
      "If it stays so, the main thread is blocked, or runs neither a run loop nor dispatchMain()."
    case .noThread where snapshot?.underlyingQueue != nil:
      "If it stays so, check that the Dispatch queue is not suspended, or serial and blocked."
    case .noThread:
      "If it stays so, the threads that all queues share are taken. "
        + "Look for operations that compute without end, or for 200 that are blocked."
    case .cancellingAll: "If it stays so, look for a cancel() override that is blocked."
    }
  }
}
