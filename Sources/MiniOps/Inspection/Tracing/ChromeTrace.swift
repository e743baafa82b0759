import Foundation

/// Writes a recording in Chrome's Trace Event Format, which Perfetto opens.
///
/// Slices on one thread's track must nest. So a worker's track shows only its calls of `start()`.
/// Operations that outlast that call, or never got one, are async slices, which may overlap.
package struct ChromeTrace {
  /// The time for which an operation had its worker.
  private struct Slice {
    let worker: Int
    let start: Nanoseconds
    var end: Nanoseconds

    /// An arrow attaches to whichever slice is open at its time, so it must fall inside this one.
    var anchor: Nanoseconds { end - start > 1 ? start + 1 : start }
  }

  /// It rises when a reader of the earlier format would misread a file. The first had no number.
  private static var formatVersion: Int { 2 }

  private let recording: Recording
  private var output = Data()
  private var eventCount = 0

  package static func json(of recording: Recording) -> Data {
    var trace = ChromeTrace(recording: recording)
    trace.writeAll()
    return trace.output
  }

  private init(recording: Recording) {
    self.recording = recording
  }

  private mutating func writeAll() {
    let header = JSON.object([
      "formatVersion": .number(Self.formatVersion),
      "cores": .number(recording.coreCount),
      "debugBuild": .number(Self.isDebugBuild ? 1 : 0),
      "droppedOperations": .number(recording.droppedOperationCount),
      "droppedDependencies": .number(recording.droppedDependencyCount),
      "droppedCalls": .number(recording.droppedCallCount),
    ])
    output.append(contentsOf: #"{"otherData":\#(header.text),"traceEvents":["#.utf8)

    let slices = nestedSlices()
    writeTrackNames(workerCount: slices.lazy.compactMap { $0?.worker }.max() ?? 0)
    for (number, queue) in zip(1..., recording.queues) { writeQueue(queue, number: number) }
    for id in recording.records.indices { writeOperation(id, slice: slices[id]) }
    for id in recording.records.indices { writeArrows(to: id, slices: slices) }
    for call in recording.calls { writeCall(call) }
    if let notice = recording.droppedNotice {
      write("i", name: .string(notice), at: recording.end, scope: "g")
    }
    output.append(contentsOf: "\n]}\n".utf8)
  }

  /// The slice of each record that was started.
  ///
  /// One `start()` can run inside another. If another thread finishes the outer operation
  /// meanwhile, its slice is stretched to hold the inner one, as it did still have the worker.
  private func nestedSlices() -> [Slice?] {
    var slices: [Slice?] = recording.records.map { record in
      guard let worker = record.worker, let start = record.started else { return nil }
      return Slice(
        worker: worker, start: start, end: record.leftWorker ?? recording.end(of: record))
    }
    let byStart = slices.enumerated()
      .compactMap { id, slice in slice.map { (id: id, slice: $0) } }
      .sorted { $0.slice.start < $1.slice.start }
    var openIDs: [Int: [Int]] = [:]
    for (id, slice) in byStart {
      let outerIDs = openIDs[slice.worker, default: []].filter { slices[$0]!.end > slice.start }
      for outer in outerIDs where slices[outer]!.end < slice.end { slices[outer]!.end = slice.end }
      openIDs[slice.worker] = outerIDs + [id]
    }
    return slices
  }

  // MARK: Events

  private mutating func writeTrackNames(workerCount: Int) {
    write("M", name: "process_name", details: .object(["name": "MiniOps"]))
    for worker in stride(from: 1, through: workerCount, by: 1) {
      let details = JSON.object(["name": .string("worker \(worker)")])
      write("M", name: "thread_name", worker: worker, details: details)
    }
  }

  private mutating func writeOperation(_ id: Int, slice: Slice?) {
    let record = recording.records[id]
    let outcome = record.outcome?.rawValue ?? "unfinished"
    let name = JSON.string(record.finished == nil ? record.name + " (unfinished)" : record.name)
    let details = JSON.object([
      "id": .number(id),
      "queue": .string(record.queueName),
      "outcome": .string(outcome),
      "added_by": record.parent.map(JSON.number),
      "dependencies": record.dependencies.isEmpty ? nil : .numbers(record.dependencies),
      "added_us": .microseconds(record.added),
      "ready_us": record.ready.map(JSON.microseconds),
      "started_us": record.started.map(JSON.microseconds),
      "task_began_us": record.taskBegan.map(JSON.microseconds),
      "cancelled_us": record.cancelled.map(JSON.microseconds),
      "finished_us": record.finished.map(JSON.microseconds),
      "queue_id": .number(record.queue),
      "kind": .string(record.kind.rawValue),
      "priority": record.priority.map(JSON.number),
      "qos": record.quality.map(JSON.number),
      "batch": record.batch.map { .number($0.number) },
      "batch_waits": .flag(record.batch?.waits == true),
      "held_us": record.held.map(JSON.microseconds),
      "held_by": record.heldBy.map(JSON.string),
      "body": record.effort.map { Self.json(of: $0) },
      "completion": record.completionEffort.map { Self.json(of: $0) },
      "caller": record.stamp.map { Self.json(of: $0.effort, by: $0.caller) },
    ])
    if let slice {
      write(
        "X", name: name, category: "operation", at: slice.start, worker: slice.worker,
        duration: slice.end - slice.start, details: details)
    }
    guard slice == nil || record.leftWorker != nil else { return }
    let category: JSON = record.began == nil ? "not_started" : "asynchronous"
    let start = record.began ?? record.added
    write("b", name: name, category: category, at: start, asyncID: id, details: details)
    write("e", name: name, category: category, at: recording.end(of: record), asyncID: id)
  }

  private mutating func writeQueue(_ queue: Recording.Queue, number: Int) {
    let (first, settings) = (recording.records[queue.firstRecord], queue.settings)
    let details = JSON.object([
      "queue_id": .number(number),
      "limit": .number(settings.limit),
      "suspended": .flag(settings.isSuspended),
      "qos": .number(settings.quality),
      "main": .flag(settings.isMain),
      "underlying_queue": settings.dispatchQueue.map(JSON.number),
    ])
    write("i", name: .string(first.queueName), category: "queue", at: first.added, details: details)
  }

  private mutating func writeCall(_ record: CallRecord<Int>) {
    var (operation, queue, settings): (Int?, Int?, QueueSettings?) = (nil, nil, nil)
    switch record.call {
    case .waitForOperation(let id): operation = id
    case .waitForQueue(let number): queue = number
    case .change(let number, let new): (queue, settings) = (number, new)
    }
    let details = JSON.object([
      "operation": operation.map(JSON.number),
      "queue_id": queue.map(JSON.number),
      "limit": settings.map { .number($0.limit) },
      "suspended": .flag(settings?.isSuspended == true),
      "added_before": .number(record.position),
      "caller": Self.json(of: record.stamp.effort, by: record.stamp.caller),
    ])
    let name: JSON = settings == nil ? "wait" : "change"
    write("i", name: name, category: "call", at: record.time, details: details)
  }

  private static func json(of effort: Effort, by caller: TraceCaller<Int>? = nil) -> JSON {
    var (thread, body, completion): (Int?, Int?, Int?) = (nil, nil, nil)
    switch caller {
    case .thread(let number): thread = number
    case .body(let id): body = id
    case .completion(let id): completion = id
    case nil: break
    }
    return .object([
      "thread": thread.map(JSON.number),
      "body_of": body.map(JSON.number),
      "completion_of": completion.map(JSON.number),
      "computed_us": .microseconds(effort.computed),
      "slept_us": effort.slept == 0 ? nil : .microseconds(effort.slept),
    ])
  }

  private mutating func writeArrows(to id: Int, slices: [Slice?]) {
    guard let head = slices[id] else { return }
    for dependency in recording.records[id].dependencies {
      // A cancelled operation does not wait, and an arrow cannot point back in time.
      guard let tail = slices[dependency], tail.anchor < head.anchor else { continue }
      // Any number will do that no other arrow has.
      let arrow = eventCount
      let name: JSON = "dependency"
      write("s", name: name, category: name, at: tail.anchor, worker: tail.worker, id: arrow)
      write(
        "f", name: name, category: name, at: head.anchor, worker: head.worker, id: arrow,
        binding: "e")
    }
  }

  private mutating func write(
    _ phase: JSON, name: JSON, category: JSON? = nil, at time: Nanoseconds = 0,
    worker: Int = 0, duration: Nanoseconds? = nil, id: Int? = nil, asyncID: Int? = nil,
    binding: JSON? = nil,
    scope: JSON? = nil, details: JSON? = nil
  ) {
    // A local id lists the slice under the process, beside the workers.
    let localID = asyncID.map { JSON.object(["local": .string(String($0))]) }
    let event = JSON.object([
      "ph": phase, "name": name, "cat": category, "ts": .microseconds(time),
      "dur": duration.map(JSON.microseconds), "pid": .number(Self.processID),
      "tid": .number(Self.processID + worker), "id": id.map(JSON.number), "id2": localID,
      "bp": binding,
      "s": scope, "args": details,
    ])
    output.append(contentsOf: ((eventCount == 0 ? "\n" : ",\n") + event.text).utf8)
    eventCount += 1
  }

  private static var isDebugBuild: Bool {
    #if DEBUG
      true
    #else
      false
    #endif
  }

  /// Viewers take the thread with the process's own number for its main thread, so workers count on
  /// from here.
  private static var processID: Int { 1_000 }
}
