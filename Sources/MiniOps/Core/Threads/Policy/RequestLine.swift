/// A client's wish for one more thread, to run `job` on.
struct Request<Job> {
  let client: PoolClient.ID
  /// Nil stands for the completion block that has waited longest.
  var job: Job?
  /// When the work arrived that the thread would start with.
  let arrival: Arrival
  let time: Nanoseconds
  /// Where its thread is to come from.
  let home: Home
  /// Whether its queue was idle until it was made.
  var isFromNewcomer = false
  /// When the last of its queue's waiting work had arrived. If that is unknown, it may be just now.
  var newestArrival = Arrival.max
}

/// Requests in two orders at once: *in turn*, which is the order made, and by the age of their work.
///
/// The first is a linked list and the second a heap, so any change takes O(log n), amortised.
struct RequestLine<Job> {
  /// Names a request, until the line next changes. It says nothing of either order.
  typealias Position = Int

  private struct Age: Comparable {
    let arrival: Arrival
    let tieBreak: UInt64

    static func < (lhs: Self, rhs: Self) -> Bool {
      (lhs.arrival, lhs.tieBreak) < (rhs.arrival, rhs.tieBreak)
    }
  }

  fileprivate struct Node {
    var request: Request<Job>?
    var previous: Position = 0
    var next: Position = 0
    var heapIndex = 0
  }

  /// The list is a ring, whose two ends meet at node 0. Free nodes are linked from `firstFree`.
  private var nodes = [Node()]
  private var firstFree: Position = 0
  private var byAge = IndexedHeap<Age, Position>()
  /// Above every queue's serial number.
  private var nextTurn: UInt64 = 1 << 63
  /// The completion blocks have one request at most.
  private(set) var positionOfCompletions: Position?

  var count: Int { byAge.count }
  var isEmpty: Bool { count == 0 }
  /// Whether so many wait that they cannot all be let past older work.
  var isLong: Bool { count >= 16 }

  // For these the line must not be empty.
  var positionOfFirst: Position { nodes[0].next }
  var positionOfOldest: Position { byAge[0] }
  var first: Request<Job> { @inline(__always) get { self[positionOfFirst] } }

  subscript(position: Position) -> Request<Job> {
    @inline(__always) get { nodes[position].request! }
  }

  /// Of requests that share an arrival, the first in turn counts as oldest. With `byQueue` the older
  /// queue's does, and that queue then gets through all such work before the next begins.
  mutating func append(_ request: consuming Request<Job>, breakingTiesByQueue byQueue: Bool) {
    if firstFree == 0 {
      firstFree = nodes.count
      nodes.append(Node())
    }
    let (position, last) = (firstFree, nodes[0].previous)
    let age = Age(arrival: request.arrival, tieBreak: byQueue ? request.client.queue : nextTurn)
    if request.client == .completions { positionOfCompletions = position }
    (firstFree, nextTurn) = (nodes[position].next, nextTurn + 1)
    nodes[position] = Node(request: request, previous: last)
    nodes[last].next = position
    nodes[0].previous = position
    byAge.insert(position, at: age) { nodes[$0].heapIndex = $1 }
  }

  mutating func remove(at position: Position, breakingTiesByQueue byQueue: Bool) -> Request<Job> {
    let request = nodes[position].request.take()!
    let (previous, next) = (nodes[position].previous, nodes[position].next)
    nodes[previous].next = next
    nodes[next].previous = previous
    (nodes[position].next, firstFree) = (firstFree, position)
    byAge.remove(at: nodes[position].heapIndex) { nodes[$0].heapIndex = $1 }
    if position == positionOfCompletions { positionOfCompletions = nil }
    if nodes.count > max(retainedCapacity, 16 * count) { rebuild(breakingTiesByQueue: byQueue) }
    return request
  }

  /// Keeps the order of turns, and gives back the free nodes.
  @inline(never)
  mutating func rebuild(breakingTiesByQueue byQueue: Bool) {
    let old = self
    self = RequestLine()
    for position in old.positions { append(old[position], breakingTiesByQueue: byQueue) }
  }

  /// In turn.
  var positions: Positions { Positions(nodes: nodes, position: 0) }

  /// Searches the requests that keep being passed over and the latest ones, so that a long line costs no
  /// more than a short one.
  func positionNearEitherEnd(where matches: (Request<Job>) -> Bool) -> Position? {
    if let position = positions.prefix(8).first(where: { matches(self[$0]) }) { return position }
    var before = nodes[0].previous
    for _ in 0..<min(64, max(0, count - 8)) { before = nodes[before].previous }
    return Positions(nodes: nodes, position: before).first { matches(self[$0]) }
  }

  /// The positions that follow one, in turn.
  struct Positions: Sequence, IteratorProtocol {
    fileprivate let nodes: [Node]
    fileprivate var position: Position

    mutating func next() -> Position? {
      guard nodes[position].next != 0 else { return nil }
      position = nodes[position].next
      return position
    }
  }
}
