import Dispatch

/// Runs workers on a Dispatch queue: the user's `underlyingQueue`, or the main queue.
///
/// A worker takes one assignment and leaves, so that the Dispatch queue's other work gets its turn.
final class DispatchWorkers: WorkerSource {
  /// Nil stands for the global queue of each worker's class.
  let queue: DispatchQueue?

  init(queue: DispatchQueue?) {
    self.queue = queue
  }

  func send(_ worker: Worker) {
    let serviceClass = worker.badge.serviceClass
    let qos = serviceClass.dispatchQoS
    (queue ?? .global(qos: qos.qosClass)).async(qos: serviceClass == .default ? .unspecified : qos)
    {
      var worker = worker
      let thread = ThreadState.current
      if worker.step(.work, on: thread) { _ = worker.step(.leave, on: thread) }
    }
  }
}
