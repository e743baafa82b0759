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

  var isShared: Bool { queue == nil }

  func send(_ request: WorkerRequest) {
    let qos = request.qos
    let isPlain = qos == .default || !Self.hasQoSForEachItem
    (queue ?? qos.globalQueue).async(qos: isPlain ? .unspecified : qos.dispatchQoS) {
      var worker = Worker(request)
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
  /// An item may hold an operation's place among other work. So a poll must not use one up, and one
  /// that was sent for a poll holds no such place.
  @inline(__always)
  fileprivate mutating func nextAssignmentOfItem() -> Assignment {
    if state.role == .polling { return queue.update { $0.assignOnlyPoll(&state) } }
    let assignment = nextAssignment()
    guard case .poll = assignment else { return assignment }
    queue.pollVetoed()
    return nextAssignment()
  }

  @inline(__always)
  fileprivate mutating func performAndLeave(_ assignment: consuming Assignment) {
    let thread = ThreadState.current
    if perform(assignment, on: thread) { leave(on: thread) }
  }
}
