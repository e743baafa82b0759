import Synchronization

/// The dependents whose last dependency has just finished, each retained while the list lives.
///
/// A lone one, as in a chain, needs no allocation.
struct ReleasedDependents: ~Copyable {
  private struct Item {
    let operation: UnownedOperation
    var readiness = Readiness()
    /// Only for comparing, since that queue may be gone by now.
    var queue: UnsafeMutableRawPointer?

    @inline(__always)
    mutating func askReadiness() {
      (readiness, queue) = operation.withObject {
        ($0.askReadiness(), $0.queuePointer.load(ordering: .acquiring)?.toOpaque())
      }
    }

    @inline(__always)
    func isIn(_ other: OperationQueue?) -> Bool {
      queue == other.map { Unmanaged.passUnretained($0).toOpaque() }
    }
  }

  private var first: Item?
  private var others: [Item]?

  deinit {
    visit { $0.operation.release() }
  }

  var isEmpty: Bool { first == nil }

  @inline(__always)
  mutating func append(owning operation: UnownedOperation) {
    let item = Item(operation: operation)
    if first == nil {
      first = item
    } else if others?.append(item) == nil {
      others = [item]
    }
  }

  /// Runs user code, so no lock may be held.
  @inline(__always)
  mutating func askReadiness() {
    first?.askReadiness()
    guard var rest = others.take() else { return }
    for index in rest.indices { rest[index].askReadiness() }
    others = rest
  }

  @inline(__always)
  func forEach(in queue: OperationQueue, _ body: (UnownedOperation, Readiness) -> Void) {
    visit { if $0.isIn(queue) { body($0.operation, $0.readiness) } }
  }

  /// Hands each queue other than `own` its share in one piece, to compete for slots as a whole.
  ///
  /// - Returns: Those queues, since the last release of one is user code.
  @inline(__always)
  func deliver(toQueuesOtherThan own: OperationQueue?) -> [OperationQueue]? {
    var isNeeded = false
    visit { if $0.queue != nil && !$0.isIn(own) { isNeeded = true } }
    return isNeeded ? deliverShares(except: own) : nil
  }

  @inline(never)
  private func deliverShares(except own: OperationQueue?) -> [OperationQueue] {
    let hasSeveral = others != nil
    var queues: [OperationQueue] = []
    var shares: [ObjectIdentifier: [(UnownedOperation, Readiness)]] = [:]
    visit { item in
      guard !item.isIn(own), let queue = item.operation.withObject({ $0.currentQueue }) else {
        return
      }
      // A chain that crosses queues would otherwise make a table at every link.
      guard hasSeveral else {
        queues.append(queue)
        return item.operation.withObject { queue.setReadiness(item.readiness, of: $0) }
      }
      if shares[ObjectIdentifier(queue)] == nil { queues.append(queue) }
      shares[ObjectIdentifier(queue), default: []].append((item.operation, item.readiness))
    }
    for queue in queues { shares[ObjectIdentifier(queue)].map(queue.setReadiness) }
    return queues
  }

  @inline(__always)
  private func visit(_ body: (Item) -> Void) {
    guard let first else { return }
    body(first)
    guard let others else { return }
    for item in others { body(item) }
  }
}
