import MiniOpsCore

/// What a queue's scheduler knows at one moment.
struct Board {
  /// The ready queue, from the operation that is next to get a slot.
  let ready: [String]
  /// The operations that have a slot, in the order added.
  let running: [String]
  private let limit: Int
  private let states: [(name: String, state: String)]

  /// Reads the state of `operations`, which must all have been added to `queue`.
  init(of operations: [Operation], in queue: OperationQueue) {
    let snapshot = QueueSnapshot(of: queue)
    let members = snapshot.members
    ready = members.filter { $0.isReady && !$0.holdsSlot }.sorted { $0.outranks($1) }.map(\.name)
    running = members.filter(\.holdsSlot).map(\.name)
    limit = snapshot.limit ?? running.count
    let gone = operations.filter { operation in !members.contains { $0.operation === operation } }
    states =
      gone.map { ($0.name ?? "", $0.isCancelled ? "finished, cancelled" : "finished") }
      + members.map { ($0.name, $0.state + $0.priority) }
  }

  var text: String {
    let slots = running + Array(repeating: "free", count: max(0, limit - running.count))
    let totals = [
      ("ready queue", ready.isEmpty ? "empty" : ready.joined(separator: ", ")),
      ("slots", slots.map { "[\($0)]" }.joined(separator: " ")),
    ]
    return [states, totals].filter { !$0.isEmpty }
      .map { rows in rows.map { "    " + $0.padded(to: 14) + $1 }.joined(separator: "\n") }
      .joined(separator: "\n    --\n")
  }
}

extension QueueSnapshot.Member {
  fileprivate var name: String { isBarrier ? "barrier" : operation.name ?? "" }

  fileprivate var state: String {
    let mark = operation.isCancelled ? ", cancelled" : ""
    if holdsSlot { return "running" + mark }
    if isReady { return "ready" + mark }
    if isVetoed { return "held: isReady said no when last asked" }
    guard awaitsDependencies else {
      return isBarrier ? "waits for earlier work" : "behind a barrier"
    }
    let unfinished = operation.dependencies.filter { !$0.isFinished }
    return "waits for " + unfinished.compactMap(\.name).joined(separator: ", ")
  }

  fileprivate var priority: String {
    let rank = operation.queuePriority.rawValue
    return rank == 0 ? "" : rank > 0 ? " (high priority)" : " (low priority)"
  }
}
