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
    let takesAnyQuality = !isShared && !Self.hasQoSForEachItem
    let isPlain = qos == .default || !Self.hasQoSForEachItem
    (queue ?? qos.globalQueue).async(qos: isPlain ? .unspecified : qos.dispatchQoS) {
      var worker = Worker(request)
      if takesAnyQuality { worker.state.qualities = .all }
      let thread = ThreadState.current
      if worker.step(on: thread) { worker.leave(on: thread) }
    }
  }

  func send(_ request: WorkerRequest, after delay: Nanoseconds) {
    (queue ?? request.qos.globalQueue)
      .asyncAfter(deadline: .now() + Double(delay) / 1e9) { self.send(request) }
  }
}
