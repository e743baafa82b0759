import Dispatch

/// Runs workers on a Dispatch queue: the user's `underlyingQueue`, the main queue or a global one.
///
/// A worker takes one assignment and leaves, so that the Dispatch queue's other work gets its turn.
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
  private static var globalOptions: WorkerOptions {
    #if canImport(Darwin)
      WorkerOptions(cores: Int32(Platform.coreCount), mostOvertakers: 32)
    #else
      WorkerOptions(cores: Int32(Platform.coreCount), mostOvertakers: 1)
    #endif
  }

  var kind: ExecutorKind { queue == nil ? .globalQueues : .underlyingQueue }

  func send(_ request: WorkerRequest) {
    let (qos, isGlobal) = (request.qos, queue == nil)
    let isPlain = qos == .default || !Self.hasQoSForEachItem
    (queue ?? qos.globalQueue).async(qos: isPlain ? .unspecified : qos.dispatchQoS) {
      var worker = Worker(request)
      let assignment = worker.nextAssignmentOfItem(isGlobal ? Self.globalOptions : WorkerOptions())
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
  /// An item may hold an operation's place among other work. So a poll must not use one up, and one
  /// that was sent for a poll holds no such place.
  @inline(__always)
  fileprivate mutating func nextAssignmentOfItem(_ options: WorkerOptions) -> Assignment {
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
