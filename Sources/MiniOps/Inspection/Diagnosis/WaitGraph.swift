/// Who waits for what, from some queues' operations outward. An edge leads to what is waited for.
///
/// What many operations wait for together, such as a free slot, is a vertex of its own. With
/// barriers chained one to the next, that keeps the number of edges linear.
package struct WaitGraph {
  package struct Vertex {
    package var state: State
    /// Nil for a condition, and for a task that is the work of no operation.
    package let operation: OperationFacts?
    /// An index into `queues`.
    package let queue: Int?
    let isBarrier: Bool
    /// Whether it is a task whose result several callers wait for.
    let isSharedWork: Bool

    package init(
      state: State, operation: OperationFacts? = nil, queue: Int? = nil, isBarrier: Bool = false,
      isSharedWork: Bool = false
    ) {
      (self.state, self.operation) = (state, operation)
      (self.queue, self.isBarrier, self.isSharedWork) = (queue, isBarrier, isSharedWork)
    }
  }

  package struct OperationFacts {
    let id: ObjectIdentifier
    let type: Any.Type
    /// Whether its class says nothing about it.
    package let isPlain: Bool
    let wasCancelled: Bool
    /// Whether it finishes when a task ends.
    package var isTask = false

    package init(of object: AnyObject, isPlain: Bool, wasCancelled: Bool) {
      (id, type) = (ObjectIdentifier(object), Swift.type(of: object))
      (self.isPlain, self.wasCancelled) = (isPlain, wasCancelled)
    }
  }

  package struct QueueFacts {
    let serial: Serial
    package var isMain = false
    package var limit: Int?
    package var slotsInUse = 0
    package var isSuspended = false
    package var isClosed = false
    /// Whether a shutdown is yet to cancel what is left in it.
    package var isInGrace = false
    /// The label of its `underlyingQueue`.
    package var dispatchLabel: String?

    package init(serial: Serial) {
      self.serial = serial
    }
  }

  /// A queue that is being diagnosed, or a resource.
  package struct Root {
    /// An index into `queues`, or nil for a resource.
    let queue: Int?
    /// The queue's members in the order added, or the resource's one vertex.
    let members: Range<Int>

    package init(queue: Int?, members: Range<Int>) {
      (self.queue, self.members) = (queue, members)
    }
  }

  /// Who holds the threads that a condition waits for.
  package struct ThreadShortage {
    let threadCount: Int
    /// For MiniOps' pool, the queues with most threads first.
    package var queues: [(queue: Int, threadCount: Int)] = []
    /// For MiniOps' pool, the threads in completion blocks that it has taken over from queues.
    package var completionCount = 0
    /// For Swift's pool, vertices.
    package var operations: [Int] = []
    /// Whether every thread is asleep with no time limit, and the pool will add none.
    package var isBlocked = false
    /// Whether each thread is in one of MiniOps' waits, and so has one of the condition's edges.
    /// Any other sleep could be ended at any time, by a thread that MiniOps knows nothing of.
    let areAllWaitsKnown: Bool

    package init(threadCount: Int, areAllWaitsKnown: Bool) {
      (self.threadCount, self.areAllWaitsKnown) = (threadCount, areAllWaitsKnown)
    }
  }

  /// Something that operations need before they start, such as a share of a resource pool.
  package struct ObstacleFacts {
    let label: String
    /// The weight of blockers that may stay.
    let tolerance: Int
    /// By the vertex of the blocker. One that is left out weighs 1.
    package var weights: [Int: Int] = [:]

    package init(label: String, tolerance: Int) {
      (self.label, self.tolerance) = (label, tolerance)
    }
  }

  package enum State: Hashable {
    /// Has not started, and waits for whatever its edges lead to.
    case waiting
    /// The same, and it also waits for a time that is sure to come.
    case delayed
    /// Needs no more than a slot and a thread.
    case ready
    /// An `isReady` override says no.
    case vetoed
    case silentlyReady
    /// A thread is in its `start()`, or it was started by hand.
    case running
    /// Has started, and is in one of MiniOps' waits, with or without a thread.
    case blocked
    /// Its `start()` has returned, and it has not finished.
    case inFlight
    case silentlyFinished
    case finished
    case neverAdded
    /// In no queue, but a caller is waiting to add it.
    case beingAdded
    /// Stands in for a Foundation operation.
    case foreign
    /// Not an operation, but something that has to come true.
    case condition(Condition)
  }

  package enum Condition: Hashable {
    case resumed
    case limitRaised
    /// Its edges lead to the slots' holders, and it need not wait for all of them.
    case slotFree
    /// The same for a resource that has this many slots.
    case resourceFree(Int)
    /// The same for a queue that must come to have fewer than `backlog` operations.
    case room(backlog: Int)
    /// The same for one of `obstacles`, whose edges differ in weight.
    case obstacleCleared
    case threadFree
    /// Swift has a thread for a new task of this priority.
    case taskThreadFree(priority: UInt8)
    case cancellingDone
    case empty
  }

  /// Why one vertex waits for another.
  package enum Reason {
    case dependency
    /// From an operation to the last barrier before it.
    case barrierAhead
    /// From a barrier to an operation since the barrier before.
    case addedEarlier
    /// From a child to its group, which has yet to start.
    case unstartedGroup
    case blockingWait
    /// A wait that holds no thread, such as an `await`.
    case suspendedWait
    /// A wait that a timeout will give up on.
    case waitWithDeadline
    /// The wait of a task that the waiter started, and may go on without.
    case waitOfAnotherTask
    /// From an operation to a condition for starting.
    case requirement
    /// To an obstacle, from an operation or from another obstacle.
    case obstacle
    /// From a condition to an operation that stands in its way.
    case occupant
    /// From a thread shortage to what one of the threads is waiting for.
    case threadHolder

    var isWait: Bool { self == .blockingWait || self == .suspendedWait || isLooseWait }
    /// Whether it is a wait that need not hold up the waiter.
    var isLooseWait: Bool { self == .waitWithDeadline || self == .waitOfAnotherTask }
  }

  /// Queues come before resources.
  package var roots: [Root] = []
  package var queues: [QueueFacts] = []
  /// The members of the roots come first.
  package var vertices: [Vertex] = []
  private(set) var links = Digraph()
  /// One for each edge of `links`.
  private(set) var reasons: [Reason] = []
  /// Dependencies that hold nothing back any more. They are only drawn.
  package var spentDependencies: [(dependent: Int, dependency: Int)] = []
  /// The resource that each task holds, if it is the work of no operation.
  package var heldResources: [Int: Int] = [:]
  /// By the vertex of the condition.
  package var shortages: [Int: ThreadShortage] = [:]
  /// By the vertex of the condition.
  package var obstacles: [Int: ObstacleFacts] = [:]
  /// What running operations hold of resource pools, in words.
  package var holdings: [Int: String] = [:]
  /// The tasks that wait for their turn at a rate limit.
  package var rateLimited: Set<Int> = []
  /// The vertices with an edge that went out of date during the survey.
  package var movedOn: Set<Int> = []
  /// The operations whose overrides were given up on.
  package var unanswered: Set<Int> = []

  package init() {}

  var rootMembers: Range<Int> { 0..<(roots.last?.members.upperBound ?? 0) }

  /// The first vertex whose edges have not all been added.
  package var openVertex: Int { links.vertexCount }

  /// Adds an edge from ``openVertex``.
  package mutating func link(to target: Int, _ reason: Reason) {
    links.addEdge(to: target)
    reasons.append(reason)
  }

  package mutating func closeVertex() { links.closeVertex() }

  /// The obstacles that `vertex` waits for, or all its blockers if it is one itself.
  package func blockers(of vertex: Int) -> [Int] {
    let isObstacle = obstacles[vertex] != nil
    return links.edges(from: vertex).filter { isObstacle || reasons[$0] == .obstacle }
      .map { links.targets[$0] }
  }

  /// The edge of a wait that need not hold up `vertex`, if it has one.
  func looseWait(of vertex: Int) -> Int? {
    links.edges(from: vertex).last.flatMap { reasons[$0].isLooseWait ? $0 : nil }
  }
}
