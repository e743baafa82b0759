import Dispatch
import Synchronization

/// A serial Dispatch queue, used as a handle on one thread.
///
/// Dispatch gives a serial queue a thread at once. Its global queues have one thread a core and
/// add one a second when those block, so blocked operations there would starve the whole process.
///
/// Sendable because `isBlocked` is guarded by the pool's lock and the rest is constant or atomic.
final class Lane: @unchecked Sendable {
  let serviceClass: ServiceClass
  let dispatchQueue: DispatchQueue

  /// Whether the last survey found the thread asleep in user code.
  @exclusivity(unchecked) var isBlocked = false

  /// Zero while the lane has no thread.
  private let threadID = Atomic<Int32>(0)
  private let napping = Atomic<Bool>(false)

  init(_ serviceClass: ServiceClass) {
    self.serviceClass = serviceClass
    dispatchQueue = DispatchQueue(label: "MiniOps.lane", qos: serviceClass.dispatchQoS)
  }

  /// Whether the thread is in one of MiniOps' own short sleeps.
  var isNapping: Bool {
    get { napping.load(ordering: .relaxed) }
    set { napping.store(newValue, ordering: .relaxed) }
  }

  var isAsleepInUserCode: Bool {
    let id = threadID.load(ordering: .relaxed)
    return id != 0 && !isNapping && Platform.isAsleep(threadID: id) && !isNapping
  }

  /// Ties the lane to the calling thread for the length of `body`.
  func occupy(_ body: (ThreadState) -> Void) {
    let thread = ThreadState.current
    thread.lane = self
    threadID.store(thread.kernelID, ordering: .relaxed)
    body(thread)
    threadID.store(0, ordering: .relaxed)
    thread.lane = nil
  }
}
