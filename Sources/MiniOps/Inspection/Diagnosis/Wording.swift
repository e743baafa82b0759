import Dispatch

/// Puts one finding into words: what is wrong, and what to do.
struct Wording {
  /// How many of a finding's vertices are named, besides the last.
  private static var sampleSize: Int { 8 }

  let finding: Analysis.Finding
  let graph: WaitGraph
  let names: Names

  /// The vertices whose names the words for `finding` can need.
  static func mentions(in finding: Analysis.Finding, of graph: WaitGraph) -> [Int] {
    let last = finding.vertices.dropFirst(sampleSize).last
    let sample = culprits(of: finding, in: graph).prefix(sampleSize)
    let awaited = sample.compactMap(graph.looseWait).map { graph.links.targets[$0] }
    let others: [Int?] = sample.map { graph.heldResources[$0] } + [last, finding.witness]
    return [finding.vertices[0]] + sample + awaited + others.compactMap { $0 }
  }

  /// When Swift's threads are taken, the fault is with the operations that hold them.
  private static func culprits(of finding: Analysis.Finding, in graph: WaitGraph) -> [Int] {
    graph.shortages[finding.vertices[0]]?.operations ?? finding.vertices
  }

  var cause: StallReport.Cause {
    let culprits = Self.culprits(of: finding, in: graph)
    return StallReport.Cause(
      kind: finding.kind, isCertain: finding.isCertain,
      operations: culprits.prefix(Self.sampleSize).compactMap(names.subject),
      operationCount: culprits.count { graph.vertices[$0].operation != nil },
      queueName: first.queue.flatMap(names.name(ofQueue:)),
      waiterCount: finding.waiterCount, explanation: explanation, fix: fix)
  }

  private var first: WaitGraph.Vertex { graph.vertices[finding.vertices[0]] }
  private var snapshot: WaitGraph.QueueFacts? { first.queue.map { graph.queues[$0] } }
  private var shortage: WaitGraph.ThreadShortage? { graph.shortages[finding.vertices[0]] }
  private var isAwaited: Bool {
    finding.edges.contains { graph.reasons[$0] == .suspendedWait || graph.reasons[$0].isLooseWait }
  }

  /// Nobody finishes those by hand, so they need other advice than callbacks do.
  private var areAllTasks: Bool {
    finding.vertices.allSatisfy { graph.vertices[$0].operation?.isTask ?? true }
  }

  private var concernsSwiftsPool: Bool {
    if case .condition(.taskThreadFree) = first.state { true } else { false }
  }

  private var runsThroughResource: Bool {
    finding.vertices.contains {
      if case .condition(.resourceFree) = graph.vertices[$0].state { true } else { false }
    }
  }

  private var runsThroughPool: Bool { finding.vertices.contains { graph.obstacles[$0] != nil } }

  private var runsThroughRoom: Bool { finding.vertices.contains { backlog(of: $0) != nil } }

  private var runsThroughSharedWork: Bool {
    finding.vertices.contains { graph.vertices[$0].isSharedWork }
  }

  /// Nil unless `vertex` is room in a queue.
  private func backlog(of vertex: Int) -> Int? {
    if case .condition(.room(let backlog)) = graph.vertices[vertex].state { backlog } else { nil }
  }

  /// Goes by label, since on Linux each `DispatchQueue.main` is a new object.
  private var runsOnMainThread: Bool {
    snapshot?.dispatchLabel == DispatchQueue.main.label
  }

  private func queue(of vertex: Int) -> String {
    graph.vertices[vertex].queue.map(names.label(ofQueue:)) ?? "no queue"
  }

  // MARK: What is wrong

  private var explanation: String {
    let culprit = names.address(finding.vertices[0])
    let queue = queue(of: finding.vertices[0])
    let witness = finding.witness.map(names.address) ?? "something"
    // A queue's name is often missing, so another queue is also known by what it holds.
    let held = first.queue == names.home.queue ? nil : finding.witness.map { names.label($0) }
    let holding = held.map { ", and holds \($0)" } ?? ""
    return switch finding.kind {
    case .dependencyCycle: "Dependencies form a cycle:\n\(steps)"
    case .barrierCycle: "A cycle runs through a barrier:\n\(steps)"
    case .waitOnOwnQueue: "An operation waits on its own queue:\n\(steps)"
    case .waitCycle where first.isSharedWork && finding.vertices.count == 1:
      "Shared work asks for its own key:\n\(steps)"
    case .waitCycle: "\(isAwaited ? "Waits" : "Blocking waits") form a cycle:\n\(steps)"
    case .neverAdded: "\(culprit) was never added to a queue, and \(witness) waits for it."
    case .finishedWithoutNotifying: "\(culprit) says that it is finished, but has not notified."
    case .readyWithoutNotifying: "\(culprit) now says that it is ready, but has not notified."
    case .notReady where first.state == .delayed: delayedWork
    case .notReady: "\(culprit) has an isReady override that says no."
    case .suspended: "\(queue.sentenceCased) is suspended\(holding)."
    case .zeroLimit: "\(queue.sentenceCased) has a maxConcurrentOperationCount of 0\(holding)."
    case .unfinished where first.state.isBetweenSteps:
      "Work is held up between two steps:\n" + list(finding.vertices, names.address)
    case .unfinished: unfinishedWork
    case .noThread where concernsSwiftsPool:
      "\(queue.sentenceCased) has tasks that wait for a thread of Swift's pool to begin." + holders
    case .noThread:
      "\(queue.sentenceCased) has work that is ready, and waits for \(thread)." + holders
    case .cancellingAll: "\(queue.sentenceCased) is in the middle of cancelAllOperations()."
    }
  }

  private var thread: String {
    guard let label = snapshot?.dispatchLabel else { return "a thread" }
    if runsOnMainThread { return "the main thread" }
    return "Dispatch queue \"\(label.printable)\""
  }

  private var holders: String {
    guard let shortage, shortage.threadCount > 0 else { return "" }
    let threads = shortage.threadCount.counting("thread")
    if concernsSwiftsPool {
      let lead = shortage.isBlocked ? "Its \(threads) are all blocked, in" : "The last to get one"
      return "\n\(lead):\n" + list(shortage.operations, names.address)
    }
    let lead =
      shortage.isBlocked
      ? "The pool can grow no further, and its \(threads) are all blocked"
      : "The pool has \(threads) in use"
    let queues = list(shortage.queues) {
      "\(names.label(ofQueue: $0.queue)) holds \($0.threadCount.grouped)"
    }
    let completions =
      shortage.completionCount > 0
      ? "  completion blocks hold \(shortage.completionCount.grouped)" : ""
    return ["\n\(lead):", queues, completions].filter { !$0.isEmpty }.joined(separator: "\n")
  }

  /// The first few of `items`, one a line.
  private func list<Item>(_ items: [Item], _ describe: (Item) -> String) -> String {
    var lines = items.prefix(Self.sampleSize).map(describe)
    if items.count > lines.count {
      lines.append("… and \((items.count - lines.count).grouped) more")
    }
    return lines.map { "  " + $0 }.joined(separator: "\n")
  }

  /// Such as `"resize"`, `all the work of queue "images"` or `key "a"`.
  private func target(_ vertex: Int) -> String {
    if backlog(of: vertex) != nil { return "room in \(queue(of: vertex))" }
    return graph.vertices[vertex].state == .condition(.empty)
      ? "all the work of \(queue(of: vertex))" : names.address(vertex)
  }

  private var delayedWork: String {
    let count = finding.vertices.count
    let place = first.queue == names.home.queue ? "" : " in \(queue(of: finding.vertices[0]))"
    return count.counting("operation") + place + (count == 1 ? " waits" : " wait")
      + " for a delay to end:\n" + list(finding.vertices) { names.label($0) }
  }

  private var unfinishedWork: String {
    let count = finding.vertices.count
    let (has, holds) = count == 1 ? ("has", "holds") : ("have", "hold")
    var text = count.counting(first.operation == nil ? "task" : "operation")
    if first.operation != nil && first.queue != names.home.queue {
      text += " in \(queue(of: finding.vertices[0]))"
    }
    switch first.state {
    case .foreign: text = "\(count.counting("Foundation operation")) \(has) not finished"
    case .inFlight where !areAllTasks: text += " \(has) returned from start() and not finished"
    default: text += " \(has) started and not finished"
    }
    if let snapshot, let limit = snapshot.limit, limit > 0, snapshot.slotsInUse >= limit {
      let share =
        limit == 1
        ? "the only slot"
        : count < limit ? "\(count.grouped) of \(limit.grouped) slots" : "every slot"
      text += ", and \(holds) \(share)"
    }
    let lines = list(finding.vertices) { vertex in
      let held = graph.heldResources[vertex].map { names.label($0) }
      return names.label(vertex)
        + ((held ?? graph.holdings[vertex]?.printable).map { ", which holds \($0)" } ?? "")
        + (graph.rateLimited.contains(vertex) ? ", waiting for a rate limit" : "")
        + (graph.looseWait(of: vertex).map { ", in which a task \(awaiting($0))" } ?? "")
    }
    return text + ":\n" + lines
  }

  private func awaiting(_ edge: Int) -> String {
    let limit = graph.reasons[edge] == .waitWithDeadline ? " until a timeout" : ""
    return "awaits \(target(graph.links.targets[edge]))\(limit)"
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
    case .unstartedGroup: "\(waiter) is a child of \(awaited), which has not started"
    case .addedEarlier: "\(waiter) waits for the earlier \(awaited)"
    case .blockingWait where graph.vertices[to].operation == nil:
      "\(waiter) is blocked until \(queue(of: to)) is empty"
    case .blockingWait: "\(waiter) is blocked until \(awaited) finishes"
    case .suspendedWait, .waitWithDeadline, .threadHolder: "\(waiter) \(awaiting(edge))"
    case .waitOfAnotherTask: "a task of \(waiter) \(awaiting(edge))"
    case .obstacle:
      "\(graph.obstacles[from] == nil ? waiter : "the first in that line") needs \(awaited)"
    case .occupant where graph.obstacles[from] != nil:
      "too much of that pool is held by operations such as \(awaited)"
    case .occupant where graph.vertices[from].queue == nil: "\(waiter) is held by \(awaited)"
    case .requirement: "\(names.label(from)) needs a slot in \(queue(of: to))"
    case .occupant where graph.vertices[from].state == .condition(.empty):
      "\(queue(of: from)) still holds \(names.label(to))"
    case .occupant where backlog(of: from) != nil:
      "its backlog of \((backlog(of: from) ?? 0).grouped) is filled by operations such as "
        + names.label(to)
    case .occupant where graph.links.edges(from: from).count == 1:
      "its only slot is held by \(names.label(to))"
    case .occupant:
      "its slots are held by \(finding.isCertain ? "stuck" : "waiting") operations, such as "
        + names.label(to)
    }
  }

  // MARK: What to do

  private var fix: String {
    switch finding.kind {
    case .dependencyCycle:
      "Remove one of these dependencies, or cancel one of these operations."
    case .barrierCycle:
      "Add the operation that is depended on before the barrier, or remove that dependency."
    case .waitOnOwnQueue where runsThroughRoom, .waitCycle where runsThroughRoom:
      "Use addOperation, and not addWhenRoom, for work that the queue's own operations add or wait "
        + "for. A larger backlog only makes this rarer."
    case .waitCycle where runsThroughPool:
      "An operation keeps its share of a pool until it finishes, even while it waits for a slot. "
        + "Replace the wait for work that needs the same pool with a dependency."
    case .waitCycle where runsThroughSharedWork:
      "Shared work must not wait for its own key, or for anything that its callers hold. Do the "
        + "inner work directly, or under another key."
    case .waitOnOwnQueue where isAwaited:
      "An operation keeps its slot while it awaits. Do the inner work directly, run it on another "
        + "queue, or put the rest in an operation that depends on it."
    case .waitCycle where runsThroughResource:
      "Take limits and queues in the same order everywhere, and none a second time inside itself."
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
    case .notReady where first.state == .delayed:
      "None is needed. To end a delay early, cancel its operation."
    case .notReady:
      "Make isReady true, also when the operation is cancelled, "
        + "and then call didChangeValue(forKey: \"isReady\")."
    case .suspended: "Set its isSuspended to false."
    case .zeroLimit: "Raise the limit, or set it to -1 for the default."
    case .unfinished where first.state == .foreign:
      "If it stays so, check that each was added to a Foundation queue, and that this queue runs."
    case .unfinished where first.state.isBetweenSteps:
      "If it stays so, look for an isReady override that is blocked."
    case .unfinished where areAllTasks:
      "If it stays so, look for what the task awaits, such as a continuation that is never resumed, "
        + "or for a lock or a loop that holds it up."
    case .unfinished where first.state == .inFlight:
      "If it stays so, check that every path finishes the operation, errors and cancellation too, "
        + "and that it does not await work that needs its slot."
    case .unfinished:
      "If it stays so, look in a debugger for a lock, a semaphore or a loop that holds the thread."
    case .noThread where concernsSwiftsPool:
      (finding.isCertain ? "Do not" : "If it stays so, Swift's few threads are taken. Do not")
        + " block in an async closure. Await instead, or do that work in a BlockOperation."
    case .noThread where shortage != nil:
      (finding.isCertain ? "Give" : "If it stays so, give")
        + " those queues a lower maxConcurrentOperationCount, and use dependencies in place of "
        + "locks or semaphores that wait for other operations."
    case .noThread where runsOnMainThread:
      "If it stays so, the main thread is blocked, or runs neither a run loop nor dispatchMain()."
    case .noThread where snapshot?.dispatchLabel != nil:
      "If it stays so, check that the Dispatch queue is not suspended, or serial and blocked."
    case .noThread:
      "If it stays so, the threads that all queues share are taken. "
        + "Look for operations that compute without end."
    case .cancellingAll: "If it stays so, look for a cancel() override that is blocked."
    }
  }
}
