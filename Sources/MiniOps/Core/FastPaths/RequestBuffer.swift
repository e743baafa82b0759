import Synchronization

/// Where requests for a thread wait while one of the pool's threads is about to look for a job.
///
/// It does for the pool what the submission buffer does for a queue. The policy's memory then stays
/// with the core that works, and a thread that adds touches only this.
///
/// It is open for a quality of service only while that has a napper, so a request stays here for one
/// nap at most. Every event of the pool empties it first.
///
/// Sendable because `lock` guards what is incoming. That lock is taken after the pool's, which guards
/// the rest. Changing `openQualities` takes both.
final class RequestBuffer: @unchecked Sendable {
  // The pool's side: its copy of `openQualities`, and the array that it reads from.
  @exclusivity(unchecked) private var openedQualities: UInt8 = 0
  @exclusivity(unchecked) private var collected: [Worker] = []

  private let before = CacheLineGap()
  private let lock = Lock()
  /// A bit for each quality of service.
  @exclusivity(unchecked) private var openQualities: UInt8 = 0
  @exclusivity(unchecked) private var incoming: [Worker] = []
  /// Those that have a request here. Threads that read it without the lock take it as a hint.
  private let requestedQualities = Synchronization.Atomic<UInt8>(0)
  private let after = CacheLineGap()

  @inline(__always)
  func hasRequest(at qos: QoS) -> Bool {
    requestedQualities.load(ordering: .relaxed) & qos.bit != 0
  }

  /// Returns false if the caller must submit the request itself.
  func append(_ worker: Worker) -> Bool {
    let bit = worker.state.qos.bit
    return lock.withLock {
      guard openQualities & bit != 0 else { return false }
      incoming.append(worker)
      requestedQualities.store(
        requestedQualities.load(ordering: .relaxed) | bit, ordering: .relaxed)
      return true
    }
  }

  // MARK: Under the pool's lock

  /// Hands over the requests in order.
  @inline(__always)
  func drain(into submit: (Worker) -> Void) {
    if openedQualities != 0 { drain(leavingOpen: openedQualities, into: submit) }
  }

  /// Returns whether that changed anything, in which case it has handed over the requests too.
  @inline(__always)
  func open(for qualities: UInt8, drainingInto submit: (Worker) -> Void) -> Bool {
    guard qualities != openedQualities else { return false }
    drain(leavingOpen: qualities, into: submit)
    return true
  }

  private func drain(leavingOpen qualities: UInt8, into submit: (Worker) -> Void) {
    lock.withLock {
      openQualities = qualities
      if incoming.isEmpty { return }
      swap(&incoming, &collected)
      requestedQualities.store(0, ordering: .relaxed)
    }
    openedQualities = qualities
    for worker in collected { submit(worker) }
    // The policy holds each queue by now, so this is not its last release.
    collected.removeAll(keepingCapacity: true)
  }
}
