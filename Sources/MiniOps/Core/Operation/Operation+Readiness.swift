import Synchronization

// `isReady` is user code, so it is asked with no lock held, and two answers can reach the queue in
// either order. Each is therefore stamped before asking. Every change is followed by a new ask, so
// the answer with the highest stamp has seen them all, and the scheduler keeps that one.
extension Operation {
  @inline(__always)
  final var isReadyByDefault: Bool {
    unmetDependencyCount.load(ordering: .sequentiallyConsistent) == 0
      || lifeStatus.value.contains(.cancelled)
  }

  @inline(__always)
  final func askReadiness() -> Readiness {
    let version = readinessVersion.wrappingAdd(1, ordering: .sequentiallyConsistent).newValue
    // Read first: an answer that is marked cancelled must come from after the cancellation.
    let isCancelled = lifeStatus.value.contains(.cancelled)
    let verdict: Readiness.Verdict = isReady ? .ready : isReadyByDefault ? .vetoed : .blocked
    if verdict == .ready { announce(.ready) }
    return Readiness(version: version, verdict: verdict, isCancelled: isCancelled)
  }

  /// Asks `isReady` and passes the answer to the queue, if there is one.
  final func refreshReadiness() {
    let readiness = askReadiness()
    if lifeStatus.value.intersection([.queued, .launched]) == .queued {
      currentQueue?.record(readiness, for: self)
    }
  }
}
