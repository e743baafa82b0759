enum ExecutorKind {
  /// Its threads take turns among all queues. So one requested worker is enough for a backlog, and it runs
  /// the completion blocks too.
  case pool
  /// Dispatch's queues, one for each quality of service, where work has to keep its place in line.
  case globalQueues
  /// The user's own Dispatch queue or the main one, where all qualities share such a line.
  case underlyingQueue
}

/// An *executor* supplies a queue with threads.
protocol QueueExecutor: AnyObject, Sendable {
  var kind: ExecutorKind { get }

  /// False if a simulation or a test moves its workers, so that no other thread may touch the queue.
  var runsInRealTime: Bool { get }

  /// Arranges for a worker to run soon, on another thread or a later turn.
  func send(_ request: WorkerRequest)

  /// Sends a worker once `delay` has passed.
  func send(_ request: WorkerRequest, after delay: Nanoseconds)

  /// The processor time that the calling thread has used.
  var processorTime: Nanoseconds { get }

  /// Hears that a queue which has workers has a new concurrency limit.
  func limitDidChange(of queue: OperationQueue)

  /// Whether the calling thread is one of its own, and work is waiting for one. It is only a hint.
  var needsCallersCore: Bool { get }

  /// Hears that a callback is finishing an operation of a queue of this quality. Returns whether it is
  /// one of a quick series, whose next workers had best be sent to the caller's Dispatch queue.
  func timeCallback(at qos: QoS) -> Bool

  /// Blocks the calling thread until `latch` opens, which it does when `awaited` is over.
  func block(until latch: Latch, awaiting awaited: Awaited)
}

extension QueueExecutor {
  var runsInRealTime: Bool { true }

  var processorTime: Nanoseconds { Platform.processorTimeOfThread }

  func limitDidChange(of queue: OperationQueue) {}

  var needsCallersCore: Bool { false }

  func timeCallback(at qos: QoS) -> Bool { false }

  func block(until latch: Latch, awaiting awaited: Awaited) {
    while !latch.isOpen { latch.sleep() }
  }
}

#if !MINIOPS_INTERLEAVINGS
  extension Platform {
    #if os(Linux) && !MINIOPS_DISPATCH_WORKERS
      static let sharedExecutor: any QueueExecutor = SharedPool()
    #else
      /// The pool needs Linux's `/proc` to see that a thread is blocked. Here Dispatch sees to that.
      static let sharedExecutor: any QueueExecutor = DispatchExecutor(queue: nil)
    #endif
  }
#endif
