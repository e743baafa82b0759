// The edges of a survey that come from declared waits, and from pools that have no thread to give.
extension Survey {
  /// The state of an operation that has started, with an edge to whatever holds it up.
  mutating func examineStarted(_ own: OperationSnapshot, at index: Int, in queue: Int)
    -> WaitGraph.State
  {
    let slot = (operations[index] as? any TaskBacked)?.slot
    let task = slot?.state
    // A simulated task waits for a step, whoever holds Swift's threads.
    if let priority = slot?.priority, task?.hasBegun == false, queues[queue].queue.simulator == nil
    {
      link(to: vertex(for: .taskThreadFree(priority: priority.rawValue), in: queue), .requirement)
      return .ready
    }
    // A wait for room is over once the operation is added, though it is withdrawn a moment later.
    var wait = own.wait
    if case .room = wait?.target { wait = nil }
    if follow(wait, from: index) { return .blocked }
    return followTask(task, from: index) ?? (own.hasLeftStart ? .inFlight : .running)
  }

  /// Adds an edge for what a task awaits. Returns `blocked` if that is sure to hold it up.
  mutating func followTask(_ task: TaskSlot.State?, from index: Int) -> WaitGraph.State? {
    if follow(task?.wait, from: index) { return .blocked }
    // The oldest is the likeliest to be the one that hangs.
    let waits = task?.looseWaits ?? []
    if let wait = waits.first(where: \.couldHang) ?? waits.first(where: { $0.target != nil }) {
      follow(wait, from: index, as: wait.hasDeadline ? .waitWithDeadline : .waitOfAnotherTask)
    }
    return nil
  }

  /// Adds an edge for `wait`, unless it is over.
  @discardableResult
  mutating func follow(_ wait: DeclaredWait?, from index: Int, as reason: WaitGraph.Reason? = nil)
    -> Bool
  {
    guard let wait, let target = wait.target else { return false }
    guard let awaited = vertex(for: target) else {
      if reason != .waitOfAnotherTask { graph.rateLimited.insert(index) }
      return false
    }
    link(to: awaited, reason ?? (wait.isBlocking ? .blockingWait : .suspendedWait))
    followedWaits.append((index, wait))
    return true
  }

  /// Frees those whose state has changed since it was read. The facts that are left all held at one
  /// instant, so a ring of them is real, however long the survey took.
  mutating func discountWhatHasChanged() {
    for (index, wait) in followedWaits where wait.target == nil { graph.movedOn.insert(index) }
    for (index, slot) in followedHolders where slot.isGivenUp { graph.movedOn.insert(index) }
    for index in operations.indices {
      guard let operation = operations[index] else { continue }
      switch graph.vertices[index].state {
      case .neverAdded where !operation.isUntouched, .vetoed where !operation.isVetoedInQueue:
        graph.vertices[index].state = .waiting
        graph.movedOn.insert(index)
      default: break
      }
    }
  }

  private mutating func vertex(for target: DeclaredWait.Target) -> Int? {
    switch target {
    case .rateLimit: return nil
    case .operation(let operation): return vertex(for: operation)
    case .queue(let queue): return vertex(for: .empty, in: index(of: queue))
    case .room(let queue, let backlog, let backlogAhead):
      return vertex(for: .room(backlog: min(backlog, backlogAhead())), in: index(of: queue))
    case .resource(let resource): return vertex(for: resource)
    }
  }

  // MARK: Resources

  mutating func vertex(for resource: SharedResource) -> Int {
    if let known = vertexIndices[ObjectIdentifier(resource)] { return known }
    let state: WaitGraph.State =
      resource.isWork ? .running : .condition(.resourceFree(resource.capacity))
    let index = add(WaitGraph.Vertex(state: state, isSharedWork: resource.isWork))
    vertexIndices[ObjectIdentifier(resource)] = index
    resources[index] = resource
    return index
  }

  mutating func examine(_ resource: SharedResource, at index: Int) {
    if resource.isWork {
      let task = resource.holders.first?.state
      graph.vertices[index].state = followTask(task, from: index) ?? .running
      return
    }
    for slot in resource.holders {
      followedHolders.append((index, slot))
      if let operation = slot.operation {
        link(to: vertex(for: operation), .occupant)
      } else {
        let task = add(WaitGraph.Vertex(state: .running))
        (plainTasks[task], graph.heldResources[task]) = (slot, index)
        link(to: task, .occupant)
      }
    }
  }

  // MARK: Threads

  mutating func linkThreadHolders(
    for condition: WaitGraph.Condition, at index: Int, _ look: () -> PoolLook
  ) {
    var (shortage, waits) = pools[condition] ?? summarize(look(), for: condition)
    pools[condition] = (shortage, waits)
    if shortage.isBlocked {
      shortage.isBlocked = waits.allSatisfy { follow($0, from: index, as: .threadHolder) }
    }
    graph.shortages[index] = shortage
  }

  private mutating func summarize(_ look: PoolLook, for condition: WaitGraph.Condition)
    -> (shortage: WaitGraph.ThreadShortage, waits: [DeclaredWait])
  {
    let waits = look.holders.compactMap(\.wait)
    var shortage = WaitGraph.ThreadShortage(
      threadCount: look.holders.count, areAllWaitsKnown: waits.count == look.holders.count)
    shortage.isBlocked = look.isBlocked
    if case .taskThreadFree = condition {
      shortage.operations = look.holders.compactMap { $0.task?.operation }.map { vertex(for: $0) }
    } else {
      let queues = look.holders.compactMap(\.queue).map { (self.index(of: $0), 1) }
      shortage.completionCount = look.holders.count - queues.count
      shortage.queues = Dictionary(queues, uniquingKeysWith: +).map { ($0, $1) }
        .sorted { ($1.threadCount, $0.queue) < ($0.threadCount, $1.queue) }
    }
    return (shortage, waits)
  }
}

extension DeclaredWait {
  /// Whether it is still going on, and for something that time alone will not bring.
  fileprivate var couldHang: Bool {
    switch target {
    case nil, .rateLimit: false
    default: true
    }
  }
}
