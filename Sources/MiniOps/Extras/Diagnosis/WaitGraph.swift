import MiniOpsCore

/// Who waits for what, from one queue's operations outward. An edge leads to what is waited for.
///
/// What many operations wait for together, such as a free slot, is a vertex of its own. With
/// barriers chained one to the next, that keeps the number of edges linear.
struct WaitGraph {
  struct Vertex {
    var state: State
    /// Nil for a condition.
    var operation: Operation?
    /// An index into `queues`.
    var queue: Int?
    var isBarrier = false
  }

  enum State: Hashable {
    /// Has not started, and waits for whatever its edges lead to.
    case waiting
    /// Needs no more than a slot and a thread.
    case ready
    /// An `isReady` override says no.
    case vetoed
    case silentlyReady
    /// A thread is in its `start()`, or it was started by hand.
    case running
    /// A thread is in its `start()`, in one of MiniOps' blocking waits.
    case blocked
    /// Its `start()` has returned, and it has not finished.
    case inFlight
    case silentlyFinished
    case finished
    case neverAdded
    /// Stands in for a Foundation operation.
    case foreign
    /// Not an operation, but something that has to come true of a queue.
    case condition(Condition)
  }

  enum Condition: Hashable {
    case resumed
    case limitRaised
    /// The only vertex that need not wait for all of its edges, which lead to the slots' holders.
    case slotFree
    case threadFree
    case cancellingDone
    case empty
  }

  /// Why one vertex waits for another.
  enum Reason {
    case dependency
    /// From an operation to the last barrier before it.
    case barrierAhead
    /// From a barrier to an operation since the barrier before.
    case addedEarlier
    case blockingWait
    /// From an operation to a condition for starting.
    case requirement
    /// From a condition to an operation that stands in its way.
    case occupant
  }

  /// The index in `queues` of the queue that is being diagnosed.
  static var home: Int { 0 }

  var queues: [(queue: OperationQueue, snapshot: QueueSnapshot)] = []
  /// The members of the home queue come first, in the order added.
  var vertices: [Vertex] = []
  var links = Digraph()
  /// One for each edge of `links`.
  var reasons: [Reason] = []
  /// Dependencies that hold nothing back any more. They are only drawn.
  var spentDependencies: [(dependent: Int, dependency: Int)] = []
  /// Whether some override was given up on.
  var hasUnansweredGetters = false

  var homeMembers: Range<Int> { queues[Self.home].snapshot.members.indices }

  /// How many of a vertex's edges must lead to something that ends, for it to end too.
  func requiredEdgeCount(of vertex: Int) -> Int {
    let count = links.edges(from: vertex).count
    guard case .condition(.slotFree) = vertices[vertex].state,
      let queue = vertices[vertex].queue, let limit = queues[queue].snapshot.limit
    else { return count }
    return max(0, count - (limit - 1))
  }
}

extension WaitGraph {
  init(of queue: OperationQueue, includingSpentDependencies: Bool) {
    var survey = Survey(keepsSpentDependencies: includingSpentDependencies)
    self = survey.explore(from: queue)
    consultOverrides()
  }
}
