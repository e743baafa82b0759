import MiniOpsCore

/// Builds a ``WaitGraph`` from snapshots, following edges into whatever queues they lead to.
///
/// It holds one lock at a time, so the snapshots are from different instants. Where they disagree,
/// the operation has moved on, and gets no edge: a race must not look like a stall.
struct Survey {
  /// What is worked out once for each queue.
  private struct Layout {
    /// For each member, the position of the last barrier before it.
    var barrierAhead: [Int?] = []
    var positions: [ObjectIdentifier: Int] = [:]
    var conditions: [WaitGraph.Condition: Int] = [:]
  }

  private let keepsSpentDependencies: Bool
  private var graph = WaitGraph()
  private var layouts: [Layout] = []
  private var queueIndices: [ObjectIdentifier: Int] = [:]
  private var vertexIndices: [ObjectIdentifier: Int] = [:]
  /// For each vertex, its position among the members of its queue.
  private var positions: [Int?] = []

  init(keepsSpentDependencies: Bool) {
    self.keepsSpentDependencies = keepsSpentDependencies
  }

  mutating func explore(from queue: OperationQueue) -> WaitGraph {
    let home = index(of: queue)
    vertexIndices.reserveCapacity(graph.homeMembers.count)
    for position in graph.homeMembers { _ = vertex(at: position, in: home) }

    // Examining one vertex appends those that it leads to, so the list is its own work queue.
    while graph.links.vertexCount < graph.vertices.count {
      examine(graph.links.vertexCount)
      graph.links.closeVertex()
    }
    return graph
  }

  // MARK: Finding edges

  private mutating func examine(_ index: Int) {
    let vertex = graph.vertices[index]
    if let operation = vertex.operation {
      graph.vertices[index].state = examine(OperationSnapshot(of: operation), at: index)
    } else if case .condition(let condition) = vertex.state, let queue = vertex.queue {
      linkOccupants(of: condition, in: queue)
    }
  }

  private mutating func examine(_ own: OperationSnapshot, at index: Int) -> WaitGraph.State {
    if own.hasFinished { return .finished }
    let queue = graph.vertices[index].queue
    guard let queue, let position = positions[index] else {
      // One that was added after its queue's snapshot is left alone.
      let isUntouched = !own.wasAdded && !own.hasStarted
      linkDependencies(of: own, at: index, areAwaited: isUntouched)
      return isUntouched ? .neverAdded : own.hasStarted ? .running : .waiting
    }

    let member = graph.queues[queue].snapshot.members[position]
    let hasStarted = member.hasStarted || own.hasStarted
    linkDependencies(of: own, at: index, areAwaited: !hasStarted && member.awaitsDependencies)
    if !hasStarted {
      linkBarriers(of: member, at: position, in: queue)
      linkRequirements(of: member, in: queue)
      return member.isVetoed ? .vetoed : member.isReady ? .ready : .waiting
    }
    switch own.awaited {
    case .operation(let other): link(to: vertex(for: other), .blockingWait)
    case .queue(let other): link(to: vertex(for: .empty, in: self.index(of: other)), .blockingWait)
    case nil: return own.hasLeftStart ? .inFlight : .running
    }
    return .blocked
  }

  private mutating func linkDependencies(of own: OperationSnapshot, at index: Int, areAwaited: Bool)
  {
    for dependency in own.dependencies {
      if areAwaited && dependency.isUnfinished {
        link(to: vertex(for: dependency.operation), .dependency)
      } else if keepsSpentDependencies {
        let target = vertex(for: dependency.operation)
        graph.spentDependencies.append((index, target))
      }
    }
  }

  private mutating func linkBarriers(
    of member: QueueSnapshot.Member, at position: Int, in queue: Int
  ) {
    let ahead = layouts[queue].barrierAhead[position]
    if let ahead {
      if !member.isCancelled {
        link(to: vertex(at: ahead, in: queue), .barrierAhead)
      } else if let first = graph.queues[queue].snapshot.members.first,
        first.isBarrier && first.hasStarted
      {
        // A cancelled operation passes every barrier but a running one, which is the oldest member.
        link(to: vertex(at: 0, in: queue), .barrierAhead)
      }
    }
    guard member.isBarrier else { return }
    for earlier in (ahead.map { $0 + 1 } ?? 0)..<position {
      link(to: vertex(at: earlier, in: queue), .addedEarlier)
    }
  }

  private mutating func linkRequirements(of member: QueueSnapshot.Member, in queue: Int) {
    func require(_ condition: WaitGraph.Condition) {
      link(to: vertex(for: condition, in: queue), .requirement)
    }
    if member.holdsSlot { return require(.threadFree) }

    let snapshot = graph.queues[queue].snapshot
    if snapshot.isSuspended { require(.resumed) }
    if snapshot.isCancellingAll && !member.isCancelled { require(.cancellingDone) }
    if let limit = snapshot.limit {
      if snapshot.slotsInUse >= limit { require(limit == 0 ? .limitRaised : .slotFree) }
    } else if member.isReady && !snapshot.isSuspended {
      require(.threadFree)
    }
  }

  private mutating func linkOccupants(of condition: WaitGraph.Condition, in queue: Int) {
    guard condition == .slotFree || condition == .empty else { return }
    for (position, member) in graph.queues[queue].snapshot.members.enumerated()
    where condition == .empty || member.holdsSlot {
      link(to: vertex(at: position, in: queue), .occupant)
    }
  }

  private mutating func link(to target: Int, _ reason: WaitGraph.Reason) {
    graph.links.addEdge(to: target)
    graph.reasons.append(reason)
  }

  // MARK: Numbering what is found

  private mutating func index(of queue: OperationQueue) -> Int {
    if let known = queueIndices[ObjectIdentifier(queue)] { return known }
    let index = graph.queues.count
    let snapshot = QueueSnapshot(of: queue)
    var layout = Layout()
    var lastBarrier: Int?
    for position in snapshot.members.indices {
      let member = snapshot.members[position]
      layout.barrierAhead.append(lastBarrier)
      if member.isBarrier { lastBarrier = position }
      // The home queue's members all get vertices at once, so none is ever looked up.
      if index != WaitGraph.home { layout.positions[ObjectIdentifier(member.operation)] = position }
    }
    queueIndices[ObjectIdentifier(queue)] = index
    graph.queues.append((queue, snapshot))
    layouts.append(layout)
    return index
  }

  private mutating func vertex(for operation: Operation) -> Int {
    if let known = vertexIndices[ObjectIdentifier(operation)] { return known }
    let queue = operation.currentQueue.map { index(of: $0) }
    if let queue, let position = layouts[queue].positions[ObjectIdentifier(operation)] {
      return vertex(at: position, in: queue)
    }
    return add(WaitGraph.Vertex(state: .waiting, operation: operation, queue: queue))
  }

  private mutating func vertex(at position: Int, in queue: Int) -> Int {
    let member = graph.queues[queue].snapshot.members[position]
    if let known = vertexIndices[ObjectIdentifier(member.operation)] { return known }
    let vertex = WaitGraph.Vertex(
      state: .waiting, operation: member.operation, queue: queue, isBarrier: member.isBarrier)
    return add(vertex, at: position)
  }

  private mutating func vertex(for condition: WaitGraph.Condition, in queue: Int) -> Int {
    if let known = layouts[queue].conditions[condition] { return known }
    let index = add(WaitGraph.Vertex(state: .condition(condition), queue: queue))
    layouts[queue].conditions[condition] = index
    return index
  }

  private mutating func add(_ vertex: WaitGraph.Vertex, at position: Int? = nil) -> Int {
    let index = graph.vertices.count
    if let operation = vertex.operation { vertexIndices[ObjectIdentifier(operation)] = index }
    graph.vertices.append(vertex)
    positions.append(position)
    return index
  }
}
