import Foundation

/// Builds a ``WaitGraph`` from snapshots, following edges into whatever queues they lead to.
///
/// It holds one lock at a time, so the snapshots are from different instants. Where they disagree,
/// the operation has moved on, and gets no edge: a race must not look like a stall.
///
/// It retains what it has seen, so it must not be dropped while a lock is held.
package struct Survey {
  /// What is worked out once for each queue.
  private struct Layout {
    /// For each member, the position of the last barrier before it.
    var barrierAhead: [Int?] = []
    var positions: [ObjectIdentifier: Int] = [:]
    var conditions: [WaitGraph.Condition: Int] = [:]
  }

  package internal(set) var graph = WaitGraph()
  /// The objects behind the graph's queues and vertices.
  private(set) var queues: [(queue: OperationQueue, snapshot: QueueSnapshot)] = []
  private(set) var operations: [Operation?] = []
  var resources: [Int: SharedResource] = [:]
  /// The slot of each task that holds a resource and is the work of no operation.
  var plainTasks: [Int: TaskSlot] = [:]
  var vertexIndices: [ObjectIdentifier: Int] = [:]
  var followedWaits: [(vertex: Int, wait: DeclaredWait)] = []
  var followedHolders: [(vertex: Int, slot: TaskSlot)] = []
  var obstacles: [Int: Obstacle] = [:]
  var obstacleIndices: [Obstacle.ID: Int] = [:]
  /// The operations that have an edge to an obstacle.
  var gatedVertices: [Int] = []
  /// What was seen of each pool, which is looked at once however many queues wait for it.
  var pools: [WaitGraph.Condition: (shortage: WaitGraph.ThreadShortage, waits: [DeclaredWait])] =
    [:]

  private let keepsSpentDependencies: Bool
  private let rootQueueCount: Int
  private var layouts: [Layout] = []
  private var queueIndices: [ObjectIdentifier: Int] = [:]
  /// For each vertex, its position among the members of its queue.
  private var positions: [Int?] = []

  /// Makes one graph for all of `roots` and `resources`, so that what they share is visited once.
  package init(
    of roots: [OperationQueue], resources: [SharedResource] = [],
    keepsSpentDependencies: Bool = false
  ) {
    (self.keepsSpentDependencies, rootQueueCount) = (keepsSpentDependencies, roots.count)
    for queue in roots { addRoot(queue) }
    for resource in resources {
      let index = vertex(for: resource)
      graph.roots.append(WaitGraph.Root(queue: nil, members: index..<index + 1))
    }
    // Examining one vertex appends those that it leads to, so the list is its own work queue.
    while graph.openVertex < graph.vertices.count {
      examine(graph.openVertex)
      graph.closeVertex()
    }
    consultOverrides()
    discountWhatHasChanged()
    discountGatesThatHaveChanged()
  }

  package init(of queue: OperationQueue, keepsSpentDependencies: Bool = false) {
    self.init(of: [queue], keepsSpentDependencies: keepsSpentDependencies)
  }

  package var report: StallReport { StallReport(of: graph, names: self) }

  /// In Graphviz's DOT language.
  package var drawing: String { Drawing(of: graph, names: self).text }

  private mutating func addRoot(_ queue: OperationQueue) {
    let (root, start) = (index(of: queue), graph.vertices.count)
    for position in queues[root].snapshot.members.indices { _ = vertex(at: position, in: root) }
    graph.roots.append(WaitGraph.Root(queue: root, members: start..<graph.vertices.count))
  }

  // MARK: Finding edges

  private mutating func examine(_ index: Int) {
    let vertex = graph.vertices[index]
    if let operation = operations[index] {
      graph.vertices[index].state = examine(OperationSnapshot(of: operation), at: index)
    } else if let resource = resources[index] {
      examine(resource, at: index)
    } else if let obstacle = obstacles[index] {
      examine(obstacle, at: index)
    } else if case .condition(let condition) = vertex.state, let queue = vertex.queue {
      examine(condition, at: index, in: queue)
    } else {
      graph.vertices[index].state = followTask(plainTasks[index]?.state, from: index) ?? .running
    }
  }

  private mutating func examine(_ condition: WaitGraph.Condition, at index: Int, in queue: Int) {
    switch condition {
    case .slotFree, .empty, .room: linkOccupants(of: condition, in: queue)
    case .taskThreadFree(let priority):
      linkThreadHolders(for: condition, at: index) {
        .ofSwift(at: TaskPriority(rawValue: priority))
      }
    case .threadFree:
      guard let look = PoolLook.ofMiniOps(refusing: queues[queue].queue) else { return }
      linkThreadHolders(for: condition, at: index, look)
    default: break
    }
  }

  private mutating func examine(_ own: OperationSnapshot, at index: Int) -> WaitGraph.State {
    if own.hasFinished { return .finished }
    let queue = graph.vertices[index].queue
    guard let queue, let position = positions[index] else {
      // One that was added after its queue's snapshot is left alone.
      let isUntouched = !own.wasAdded && !own.hasStarted
      linkDependencies(of: own, at: index, areAwaited: isUntouched)
      if let group = queue.flatMap({ queues[$0].queue.owningGroup }) {
        follow(.forStart(of: group), from: index, as: .unstartedGroup)
      }
      if isUntouched && follow(own.wait, from: index) { return .beingAdded }
      return isUntouched ? .neverAdded : own.hasStarted ? .running : .waiting
    }

    let member = queues[queue].snapshot.members[position]
    let hasStarted = member.hasStarted || own.hasStarted
    linkDependencies(of: own, at: index, areAwaited: !hasStarted && member.awaitsDependencies)
    if !hasStarted {
      linkBarriers(of: member, at: position, in: queue)
      linkRequirements(of: member, in: queue)
      if member.isVetoed || member.isReady { return member.isVetoed ? .vetoed : .ready }
      return !member.isCancelled && linkGate(of: index) ? .delayed : .waiting
    }
    graph.holdings[index] = operations[index]?.startGate?.status.holdings
    return examineStarted(own, at: index, in: queue)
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
      } else if let first = queues[queue].snapshot.members.first,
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

    let snapshot = queues[queue].snapshot
    if snapshot.isSuspended { require(.resumed) }
    if snapshot.isCancellingAll && !member.isCancelled { require(.cancellingDone) }
    if let limit = snapshot.limit {
      if snapshot.slotsInUse >= limit { require(limit == 0 ? .limitRaised : .slotFree) }
    } else if member.isReady && !snapshot.isSuspended {
      require(.threadFree)
    }
  }

  private mutating func linkOccupants(of condition: WaitGraph.Condition, in queue: Int) {
    for (position, member) in queues[queue].snapshot.members.enumerated() {
      if condition == .slotFree && !member.holdsSlot { continue }
      if case .room = condition, member.isBarrier { continue }
      link(to: vertex(at: position, in: queue), .occupant)
    }
  }

  mutating func link(to target: Int, _ reason: WaitGraph.Reason) {
    graph.link(to: target, reason)
  }

  // MARK: Numbering what is found

  mutating func index(of queue: OperationQueue) -> Int {
    if let known = queueIndices[ObjectIdentifier(queue)] { return known }
    let index = graph.queues.count
    let snapshot = QueueSnapshot(of: queue)
    var layout = Layout()
    var lastBarrier: Int?
    for position in snapshot.members.indices {
      let member = snapshot.members[position]
      layout.barrierAhead.append(lastBarrier)
      if member.isBarrier { lastBarrier = position }
      // A root's members all get vertices at once, so none is ever looked up.
      if index >= rootQueueCount { layout.positions[ObjectIdentifier(member.operation)] = position }
    }
    queueIndices[ObjectIdentifier(queue)] = index
    queues.append((queue, snapshot))
    graph.queues.append(WaitGraph.QueueFacts(of: queue, snapshot))
    layouts.append(layout)
    return index
  }

  mutating func vertex(for operation: Operation) -> Int {
    if let known = vertexIndices[ObjectIdentifier(operation)] { return known }
    let queue = operation.currentQueue.map { index(of: $0) }
    if let queue, let position = layouts[queue].positions[ObjectIdentifier(operation)] {
      return vertex(at: position, in: queue)
    }
    return add(operation, in: queue)
  }

  private mutating func vertex(at position: Int, in queue: Int) -> Int {
    let member = queues[queue].snapshot.members[position]
    if let known = vertexIndices[ObjectIdentifier(member.operation)] { return known }
    return add(member.operation, in: queue, at: position)
  }

  mutating func vertex(for condition: WaitGraph.Condition, in queue: Int) -> Int {
    if let known = layouts[queue].conditions[condition] { return known }
    let index = add(WaitGraph.Vertex(state: .condition(condition), queue: queue))
    layouts[queue].conditions[condition] = index
    return index
  }

  private mutating func add(_ operation: Operation, in queue: Int?, at position: Int? = nil) -> Int
  {
    let type = type(of: operation)
    var facts = WaitGraph.OperationFacts(
      of: operation, isPlain: type == Operation.self || type == BlockOperation.self,
      wasCancelled: operation.history.wasCancelled)
    facts.isTask = operation is any TaskBacked
    let index = add(
      WaitGraph.Vertex(
        state: .waiting, operation: facts, queue: queue, isBarrier: operation.isBarrier))
    vertexIndices[ObjectIdentifier(operation)] = index
    (operations[index], positions[index]) = (operation, position)
    return index
  }

  mutating func add(_ vertex: WaitGraph.Vertex) -> Int {
    graph.vertices.append(vertex)
    operations.append(nil)
    positions.append(nil)
    return graph.vertices.count - 1
  }
}

extension WaitGraph.QueueFacts {
  fileprivate init(of queue: OperationQueue, _ snapshot: QueueSnapshot) {
    self.init(serial: queue.serial)
    isMain = queue.isMainQueue
    (limit, slotsInUse, isSuspended) = (snapshot.limit, snapshot.slotsInUse, snapshot.isSuspended)
    (isClosed, isInGrace) = (snapshot.isClosed, snapshot.isInGrace)
    dispatchLabel = snapshot.underlyingQueue?.label
  }
}
