import Dispatch

/// Runs workers on a Dispatch queue: the user's `underlyingQueue`, the main queue or a global one.
///
/// A worker takes one assignment and leaves, so that the Dispatch queue's other work gets its turn. On a
/// global queue it stays for another if that one overtook older work by its priority.
final class DispatchExecutor: QueueExecutor {
  /// Nil stands for the global queue of each worker's quality of service.
  let queue: DispatchQueue?

  init(queue: DispatchQueue?) {
    self.queue = queue
  }

  /// Elsewhere Dispatch runs an item at its queue's quality of service, whatever the item asks for.
  private static var hasQoSForEachItem: Bool {
    #if canImport(Darwin)
      true
    #else
      false
    #endif
  }

  /// Darwin replaces a blocked thread at once, up to 64. Elsewhere each takes a second.
  static var globalOptions: WorkerOptions {
    #if canImport(Darwin)
      let threads = Platform.coreCount + 32
    #else
      let threads = Platform.coreCount + 1
    #endif
    return WorkerOptions(countsOvertakersFrom: 0, mostOvertakers: Int16(clamping: threads))
  }

  var kind: ExecutorKind { queue == nil ? .globalQueues : .underlyingQueue }

  func send(_ request: WorkerRequest) {
    let (qos, isGlobal) = (request.qos, queue == nil)
    let isPlain = qos == .default || !Self.hasQoSForEachItem
    (queue ?? qos.globalQueue).async(qos: isPlain ? .unspecified : qos.dispatchQoS) {
      var worker = Worker(request)
      if isGlobal { return worker.runOnGlobalQueue(Self.globalOptions) }
      let assignment = worker.nextAssignmentOfItem()
      guard Self.hasQoSForEachItem, worker.state.qosOfWork != qos else {
        return worker.performAndLeave(assignment)
      }
      // Called directly, a work item raises its thread to its own quality, and never lowers it.
      DispatchWorkItem(qos: worker.state.qosOfWork.dispatchQoS, flags: .enforceQoS) { [worker] in
        var worker = worker
        worker.performAndLeave(assignment)
      }.perform()
    }
  }

  func send(_ request: WorkerRequest, after delay: Nanoseconds) {
    (queue ?? request.qos.globalQueue)
      .asyncAfter(deadline: .now() + Double(delay) / 1e9) { self.send(request) }
  }
}

extension Worker {
  /// The item is the place of the older work. If that had to take the overtaker's place instead, it would
  /// be behind all that has come between, which may be waiting for it.
  mutating func runOnGlobalQueue(_ options: WorkerOptions) {
    let thread = ThreadState.current
    while perform(nextAssignmentOfItem(options), on: thread) {
      if state.overtaking != .byPriority { return leave(on: thread) }
    }
  }

  /// An item may hold an operation's place among other work. So a poll must not use one up, and one
  /// that was sent for a poll holds no such place.
  @inline(__always)
  fileprivate mutating func nextAssignmentOfItem(_ options: WorkerOptions = WorkerOptions())
    -> Assignment
  {
    if state.role == .polling { return queue.update { $0.assignOnlyPoll(&state) } }
    let assignment = nextAssignment(options)
    guard case .poll = assignment else { return assignment }
    queue.pollVetoed()
    return nextAssignment(options)
  }

  @inline(__always)
  fileprivate mutating func performAndLeave(_ assignment: consuming Assignment) {
    let thread = ThreadState.current
    if perform(assignment, on: thread) { leave(on: thread) }
  }
}
