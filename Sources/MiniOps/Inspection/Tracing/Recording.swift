/// What a recorder saw. It is plain data, with times counted from the start of the recording, each
/// on the clock of its operation's queue.
package struct Recording: Sendable {
  /// The life of one operation. A time is nil if the event had not happened by the end.
  package struct Record: Sendable {
    package var name = ""
    /// Queues and workers are numbered from 1, in the order in which they were first seen.
    var queue = 0
    let givenQueueName: String?
    let kind: TraceKind
    package var worker: Int?
    /// The raw values of its own priority and quality of service, if it has them.
    var priority: Int?
    var quality: Int?

    /// Indices into `records`.
    package var dependencies: [Int] = []
    /// The barrier ahead of it, and for a barrier also all that was added since that one.
    package var barrierPredecessors: [Int] = []
    /// The operation whose code added it.
    package var parent: Int?
    /// Nil if the code that added it was not timed, or belongs to an operation that was not kept.
    var stamp: TraceStamp<Int>?
    /// The call of `addOperations` that added it. They are numbered from 1.
    var batch: (number: Int, waits: Bool)?
    /// That of its `start()`, and that of its completion block.
    var effort: Effort?
    var completionEffort: Effort?
    /// How long it stayed unready after it was added and its dependencies had finished.
    var held: Nanoseconds?
    package var heldBy: String?

    package let added: Nanoseconds
    package var ready: Nanoseconds?
    package var started: Nanoseconds?
    var hasTask = false
    var taskBegan: Nanoseconds?
    /// When `start()` returned, if the operation went on after that.
    package var leftWorker: Nanoseconds?
    package var cancelled: Nanoseconds?
    package var finished: Nanoseconds?
    var reportedOutcome: TraceOutcome?
    /// Whether it was started only to be finished.
    var wasSkipped = false
    /// Where its clock stood at the end, if it had not finished.
    var cutOff: Nanoseconds?
    /// The places of `began` and `finished` among the recording's events. Times cannot order those
    /// of a simulation, where many happen at one instant.
    package var beginningOrder = 0
    package var finishOrder = 0

    package var isBarrier: Bool { kind == .barrier }

    /// Whether any of its work was done.
    package var hasRun: Bool { began != nil && !wasSkipped }

    /// When its work began. A task first needs a thread from Swift.
    package var began: Nanoseconds? { hasTask ? taskBegan : started }

    /// Nil if it had not finished.
    package var outcome: TraceOutcome? {
      guard finished != nil else { return nil }
      if reportedOutcome == .threw { return .threw }
      return cancelled != nil
        ? .cancelled : reportedOutcome ?? (began == nil ? .skipped : .finished)
    }

    package var queueName: String {
      givenQueueName.flatMap { $0.isEmpty ? nil : $0 } ?? "queue \(queue)"
    }
  }

  /// A queue as it was set when the first of its records was added.
  struct Queue: Sendable {
    let firstRecord: Int
    let settings: QueueSettings
  }

  /// In the order added.
  package var records: [Record] = []
  /// In the order of their numbers.
  var queues: [Queue] = []
  /// In the order in which they returned.
  var calls: [CallRecord<Int>] = []
  package let end: Nanoseconds
  package let droppedOperationCount: Int
  package let droppedDependencyCount: Int
  var droppedCallCount = 0
  var coreCount = 1

  /// When `record` finished, or else when its recording ended.
  package func end(of record: Record) -> Nanoseconds { record.finished ?? record.cutOff ?? end }

  /// Says what the bound left out, or is nil if that is nothing.
  package var droppedNotice: String? {
    guard droppedOperationCount > 0 || droppedDependencyCount > 0 else { return nil }
    return "The buffer was full. Operations dropped: \(droppedOperationCount). "
      + "Dependencies dropped: \(droppedDependencyCount)."
  }
}

// A barrier has no edges and `isReady` knows nothing of it, so its effect is worked out afterwards.
extension Recording {
  /// Links each record to what a barrier made it wait for, and makes it ready no sooner than that.
  mutating func accountForBarriers() {
    var lastBarriers: [Int: Int] = [:]
    var addedSince: [Int: [Int]] = [:]
    for index in records.indices {
      let record = records[index]
      // A barrier that was dropped by `cancelAllOperations()` divides nothing.
      if record.isBarrier && record.started == nil && record.finished != nil { continue }

      var predecessors = lastBarriers[record.queue].map { [$0] } ?? []
      if record.isBarrier {
        predecessors += addedSince.removeValue(forKey: record.queue) ?? []
        lastBarriers[record.queue] = index
      } else {
        addedSince[record.queue, default: []].append(index)
      }
      records[index].barrierPredecessors = predecessors
      records[index].ready = readyTime(of: record, behind: predecessors)
    }
  }

  private func readyTime(of record: Record, behind predecessors: [Int]) -> Nanoseconds? {
    guard let ready = record.ready else { return nil }
    let never = Nanoseconds.max
    let cleared = predecessors.lazy.map { records[$0].finished ?? never }.max() ?? ready
    // Being cancelled ends the wait, and having started proves that it was over.
    let freed = min(cleared, record.cancelled ?? never, record.started ?? never)
    return freed > end(of: record) ? nil : max(ready, freed)
  }
}
