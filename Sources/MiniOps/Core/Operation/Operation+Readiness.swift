import Synchronization

/// One answer of `isReady`.
///
/// The getter is user code, so it is asked with no lock held, and two answers can reach the queue
/// in either order. Each therefore takes a version before asking. Every change is followed by a new
/// question, so the answer with the highest version has seen them all, and the queue keeps that one.
struct Readiness {
  enum Answer: UInt8 {
    case ready
    /// No, and a dependency is unfinished.
    case waiting
    /// No, although nothing but an override is in the way.
    case vetoed
  }

  var version: UInt32 = 0
  var answer = Answer.waiting
  /// The base flag, or a subclass's own if a poll has found that behind a veto.
  var isCancelled = false

  /// Compares by difference, which stays right when the version wraps around.
  func isNewer(than other: Readiness) -> Bool {
    Int32(bitPattern: version &- other.version) > 0
  }
}

extension Operation {
  /// What the base `isReady` answers.
  @inline(__always)
  final var isReadyByDefault: Bool {
    dependencyList?.hasUnmetEdges != true || lifecycle.current.isCancelled
  }

  /// Asks `isReady` and passes the answer to the queue, if it is in one and has not started.
  final func refreshReadiness() {
    let readiness = askReadiness()
    let state = lifecycle.current
    if state.isAdded && !state.isStartedByQueue { currentQueue?.setReadiness(readiness, of: self) }
  }

  @inline(__always)
  final func askReadiness() -> Readiness {
    tellObserversOfReadiness()
    return askReadiness(
      version: readinessVersion.wrappingAdd(1, ordering: .sequentiallyConsistent).newValue)
  }

  @inline(__always)
  final func askReadiness(version: UInt32) -> Readiness {
    // Read first: an answer that is marked cancelled must come from after the cancellation.
    let isCancelled = lifecycle.current.isCancelled
    let answer: Readiness.Answer = isReady ? .ready : isReadyByDefault ? .vetoed : .waiting
    if answer == .ready { announce(.ready) }
    return Readiness(version: version, answer: answer, isCancelled: isCancelled)
  }
}
