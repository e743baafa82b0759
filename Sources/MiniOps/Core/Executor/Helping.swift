// How a thread that is waiting finds the work that its wait needs, and runs it. Anything else could
// be waiting for this thread in its turn.
extension Awaited {
  /// The queue whose work is awaited, if any.
  var queue: OperationQueue? {
    switch self {
    case .operation(let operation): operation.currentQueue
    case .queue(let queue): queue
    }
  }

  /// Visits each queued operation that must finish first, after those that it depends on. A nil
  /// operation stands for all of the queue's.
  func forEachPrerequisite(_ visit: (OperationQueue, Operation?) -> Void) {
    var stack: [(operation: Operation, isExpanded: Bool)]
    switch self {
    case .operation(let operation): stack = [(operation, false)]
    case .queue(let queue):
      visit(queue, nil)
      stack = queue.update { $0.blockedOperations() }.reversed().map { ($0, false) }
    }
    // It holds them too, so that no address is used again during the search.
    var seen: [ObjectIdentifier: Operation] = [:]
    while let (operation, isExpanded) = stack.popLast() {
      if isExpanded {
        if let queue = operation.currentQueue { visit(queue, operation) }
      } else if !operation.hasFinishedForGood,
        seen.updateValue(operation, forKey: ObjectIdentifier(operation)) == nil
      {
        stack.append((operation, true))
        if operation.isReadyByDefault { continue }
        stack += operation.linkedDependencies.reversed().map { ($0, false) }
      }
    }
  }
}

extension OperationQueue {
  /// Starts `operation` here, or else one that stands between it and a slot.
  ///
  /// - Returns: False if there is nothing of the kind to start.
  final func runOnThisThread(whatIsNeededBy operation: Operation?, within scope: HelpScope) -> Bool
  {
    let needed = update {
      $0.startForWaiter(of: operation.map { UnownedOperation($0) }, within: scope)
    }
    guard let needed else { return false }
    Worker.start(needed, of: self, on: .current)
    return true
  }
}

extension Scheduler {
  fileprivate mutating func blockedOperations() -> [Operation] {
    if pending.count == readyCount + slotsInUse + pending.lazy.count { return [] }
    return pending.listed().filter { $0.record.phase == .blocked }.map(\.strong)
  }

  /// Starts what a thread that waits for `target`, or for the whole queue, needs to have run.
  fileprivate mutating func startForWaiter(of target: UnownedOperation?, within scope: HelpScope)
    -> Operation?
  {
    guard isOnSharedThreads, var chosen = nextToStart() else { return nil }
    if let target {
      switch target.record.phase {
      case .scheduled: chosen = target
      case .ready where !isSuspended && limit == nil: chosen = target
      case .ready where !isSuspended && scope == .slotHolders: break
      case .blocked where target.record.isBarrier || target.record.isBehindBarrier: break
      default: return nil
      }
    }
    start(chosen)
    return chosen.strong
  }
}
