/// A dependent whose last dependency has just finished.
struct Release {
  let entry: Entry
  /// Only for comparing, since that queue may be gone by now.
  let queue: UnsafeMutableRawPointer?
  var readiness = Readiness()
}

/// The dependents that one finish releases, each retained for as long as the list lives.
///
/// A lone one, as in a chain, needs no allocation.
struct Releases: ~Copyable {
  private var first: Release?
  private var others: [Release]?

  deinit {
    visit { $0.entry.release() }
  }

  var isEmpty: Bool { first == nil }

  @inline(__always)
  mutating func append(_ operation: Operation, in queue: Unmanaged<OperationQueue>?) {
    let release = Release(entry: Entry(retaining: operation), queue: queue?.toOpaque())
    if first == nil {
      first = release
    } else if others?.append(release) == nil {
      others = [release]
    }
  }

  /// Runs user code, so no lock may be held.
  @inline(__always)
  mutating func askReadiness() {
    guard let entry = first?.entry else { return }
    first?.readiness = entry.lend { $0.askReadiness() }
    guard var rest = others.take() else { return }
    for index in rest.indices {
      rest[index].readiness = rest[index].entry.lend { $0.askReadiness() }
    }
    others = rest
  }

  /// Whether any is in a queue other than `host`.
  @inline(__always)
  func reach(beyond host: Unmanaged<OperationQueue>?) -> Bool {
    var isFound = false
    visit { if $0.queue != host?.toOpaque() { isFound = true } }
    return isFound
  }

  /// Hands each queue other than `host` its share in one piece, to be ranked as a whole.
  ///
  /// - Returns: Those queues, since the last release of one is user code.
  func deliver(beyond host: Unmanaged<OperationQueue>?) -> [OperationQueue] {
    var shares: [ObjectIdentifier: (queue: OperationQueue, answers: [(Entry, Readiness)])] = [:]
    visit { release in
      guard release.queue != host?.toOpaque(), let queue = release.entry.operation.currentQueue
      else { return }
      shares[ObjectIdentifier(queue), default: (queue, [])].answers
        .append((release.entry, release.readiness))
    }
    for share in shares.values { share.queue.record(share.answers) }
    return shares.values.map(\.queue)
  }

  @inline(__always)
  func visit(_ body: (Release) -> Void) {
    guard let first else { return }
    body(first)
    guard let others else { return }
    for release in others { body(release) }
  }
}
