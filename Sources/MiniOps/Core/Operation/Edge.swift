/// One dependency: a small allocation that sits in a list on each of its two operations.
///
/// An edge holds its dependency strongly, and its dependent not at all.
struct Edge: Equatable {
  struct Links {
    var previous: Edge?
    var next: Edge?
  }

  struct Node {
    let dependency: Entry
    let dependent: Dependent
    var amongDependencies = Links()
    var amongDependents = Links()
    var isUnmet = false
  }

  /// Valid from `init` until `destroy()`, which is called once the edge is in neither list.
  let node: UnsafeMutablePointer<Node>

  init(from dependent: Operation, to dependency: Operation) {
    node = .allocate(capacity: 1)
    node.initialize(
      to: Node(dependency: Entry(retaining: dependency), dependent: Dependent(dependent)))
  }

  var dependency: Entry { node.pointee.dependency }
  var dependent: Dependent { node.pointee.dependent }

  /// Whether the dependent still waits on it. The dependency's `edgeLock` guards this.
  var isUnmet: Bool {
    get { node.pointee.isUnmet }
    nonmutating set { node.pointee.isUnmet = newValue }
  }

  /// Frees the edge. It may release the dependency for the last time, so no lock may be held.
  func destroy() {
    let dependency = node.pointee.dependency
    node.deallocate()
    dependency.release()
  }
}

/// Picks which of an edge's two pairs of links a list uses.
protocol EdgeDirection {
  static subscript(edge: Edge) -> Edge.Links { get set }
}

enum TowardDependencies: EdgeDirection {
  static subscript(edge: Edge) -> Edge.Links {
    get { edge.node.pointee.amongDependencies }
    set { edge.node.pointee.amongDependencies = newValue }
  }
}

enum TowardDependents: EdgeDirection {
  static subscript(edge: Edge) -> Edge.Links {
    get { edge.node.pointee.amongDependents }
    set { edge.node.pointee.amongDependents = newValue }
  }
}

/// Edges in the order added. The first edge's `previous` is the last, so one word holds the list.
struct EdgeList<Direction: EdgeDirection>: Sequence {
  private(set) var first: Edge?

  var isEmpty: Bool { first == nil }

  mutating func append(_ edge: Edge) {
    guard let first, let last = Direction[first].previous else {
      Direction[edge] = Edge.Links(previous: edge)
      first = edge
      return
    }
    Direction[edge] = Edge.Links(previous: last)
    Direction[last].next = edge
    Direction[first].previous = edge
  }

  mutating func remove(_ edge: Edge) {
    let links = Direction[edge]
    if edge == first {
      first = links.next
    } else if let previous = links.previous {
      Direction[previous].next = links.next
    }
    if let follower = links.next ?? first { Direction[follower].previous = links.previous }
  }

  mutating func popLast() -> Edge? {
    guard let first, let edge = Direction[first].previous else { return nil }
    remove(edge)
    return edge
  }

  func makeIterator() -> Iterator { Iterator(upcoming: first) }

  struct Iterator: IteratorProtocol {
    var upcoming: Edge?

    mutating func next() -> Edge? {
      guard let edge = upcoming else { return nil }
      upcoming = Direction[edge].next
      return edge
    }
  }
}
