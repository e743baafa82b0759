import MiniOps
import ProgramModel

@testable import MiniOpsCore

/// A random graph that grows as it runs. Each body blocks until all that was ready before it has started.
struct BlockingGraph {
  private struct Node {
    var unmetCount = 0
    var dependents: [Int] = []
    /// Counts adds and finishes.
    var readyTime = 0
    var hasFinished = false
  }

  private(set) var mostBlocked = 0

  private let queue: OperationQueue
  private let priorityCount: Int
  private var time = 0
  private var nodes: [Node] = []
  private var operations: [(index: Int, operation: Operation)] = []
  private var indices: [Operation: Int] = [:]
  /// These start in the order added, also if the queue wraps them.
  private var unstartedClosures: ArraySlice<Int> = []
  /// Operations in no queue, which others wait for.
  private var obstacles: [(index: Int, operation: Operation)] = []
  /// The ready nodes that have not started.
  private var waiting: Set<Int> = []
  private var blocked: [(index: Int, hand: ManualExecutor.Hand)] = []

  init(queue: OperationQueue, priorityCount: Int) {
    (self.queue, self.priorityCount) = (queue, priorityCount)
  }

  /// Adds a batch of one kind, and may finish an obstacle or wrap the closures.
  mutating func change(using random: inout SeededRandom) {
    let count = 1 + random.below(random.oneIn(2) ? 200 : 4)
    let priority = [Operation.QueuePriority.normal, .high, .low][random.below(priorityCount)]
    let earlier = operations.suffix(1 + random.below(300))
    switch random.below(5) {
    case 0:
      for _ in 0..<count {
        unstartedClosures.append(makeNode(after: []))
        queue.addOperation {}
      }
    case 1: for _ in 0..<count { add(at: priority, after: []) }
    case 2:
      nodes.append(Node())
      obstacles.append((nodes.count - 1, Operation()))
      for _ in 0..<count { add(at: priority, after: obstacles.suffix(1)) }
    default:
      let width = 1 + random.below(2)
      for _ in 0..<count {
        add(at: priority, after: earlier.shuffled(using: &random).prefix(width))
      }
    }
    if random.oneIn(3) && !obstacles.isEmpty { finishObstacle(at: random.below(obstacles.count)) }
    if random.oneIn(10) { _ = queue.operations }
  }

  mutating func finishObstacles() {
    while !obstacles.isEmpty { finishObstacle(at: 0) }
  }

  /// Takes a worker that has just asked for work, and calls `release` with each that may now return.
  mutating func start(_ hand: ManualExecutor.Hand, release: (ManualExecutor.Hand) -> Void) {
    let index: Int
    switch hand.assignment {
    case .start(let operation): index = indices[operation] ?? unstartedClosures.removeFirst()
    case .run: index = unstartedClosures.removeFirst()
    default: return release(hand)
    }
    waiting.remove(index)
    blocked.append((index, hand))
    let earliest = waiting.lazy.map { [nodes] in nodes[$0].readyTime }.min() ?? .max
    while let next = blocked.firstIndex(where: { nodes[$0.index].readyTime <= earliest }) {
      let (index, hand) = blocked.remove(at: next)
      release(hand)
      noteFinish(of: index)
    }
    mostBlocked = max(mostBlocked, blocked.count)
  }

  private mutating func add(
    at priority: Operation.QueuePriority,
    after needs: ArraySlice<(index: Int, operation: Operation)>
  ) {
    let (operation, index) = (Operation(), makeNode(after: needs.map(\.index)))
    for need in needs { operation.addDependency(need.operation) }
    operation.queuePriority = priority
    operations.append((index, operation))
    indices[operation] = index
    queue.addOperation(operation)
  }

  private mutating func makeNode(after needs: [Int]) -> Int {
    let (index, unmet) = (nodes.count, needs.filter { !nodes[$0].hasFinished })
    time += 1
    nodes.append(Node(unmetCount: unmet.count, readyTime: time))
    for need in unmet { nodes[need].dependents.append(index) }
    if unmet.isEmpty { waiting.insert(index) }
    return index
  }

  private mutating func finishObstacle(at position: Int) {
    let (index, operation) = obstacles.remove(at: position)
    operation.start()
    noteFinish(of: index)
  }

  private mutating func noteFinish(of index: Int) {
    time += 1
    nodes[index].hasFinished = true
    for dependent in nodes[index].dependents {
      nodes[dependent].unmetCount -= 1
      guard nodes[dependent].unmetCount == 0 else { continue }
      nodes[dependent].readyTime = time
      waiting.insert(dependent)
    }
  }
}
