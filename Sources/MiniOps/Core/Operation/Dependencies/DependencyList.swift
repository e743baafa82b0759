import Foundation
import Synchronization

/// One operation's edges to its dependencies, and the count of those that are unmet.
///
/// It is an allocation of its own because edges point back to it. They cannot point to the
/// operation: a dependency does not keep its dependents alive, so one may be in the middle of its
/// `deinit` just as the dependency finishes.
struct DependencyList {
  struct Storage: ~Copyable {
    fileprivate let unmetCount = Atomic<Int32>(0)
    /// Held to retain the owner, to clear `isQueued` and to use the weak owner. It is taken last.
    fileprivate let ownerLock = Lock()
    /// While it is true, the owner's queue keeps the owner alive.
    fileprivate let isQueued = Atomic<Bool>(false)
    /// The owner's lock guards this.
    fileprivate var isFirstEdgeInUse = false
    fileprivate var hasWeakOwner = false
    fileprivate let owner: UnownedOperation
  }

  /// Made only if something cares about the owner outside a queue, as it costs an allocation.
  private struct WeakOwner {
    weak var operation: Operation?
  }

  /// The part that only the holder of the owner's lock uses. It is a value of its own, since
  /// changing it in place must not count as an access to what other threads read.
  private struct Contents {
    var edges = EdgeList<TowardDependencies>()
    /// The edge to each dependency, built only when searching the lists would be slow.
    var index: [UnownedOperation: Edge]?
    var nextToFree: DependencyList?
  }

  /// Valid until ``destroy()``, which first takes every unmet edge off its dependency. The contents
  /// follow it, and then room for one edge and the weak owner, so that one dependency takes one
  /// allocation.
  let storage: UnsafeMutablePointer<Storage>

  private var contents: UnsafeMutablePointer<Contents> {
    UnsafeMutableRawPointer(storage + 1).assumingMemoryBound(to: Contents.self)
  }

  private var firstEdge: UnsafeMutablePointer<Edge.Storage> {
    UnsafeMutableRawPointer(contents + 1).assumingMemoryBound(to: Edge.Storage.self)
  }

  /// Initialised while `hasWeakOwner` is true.
  private var weakOwner: UnsafeMutablePointer<WeakOwner> {
    UnsafeMutableRawPointer(firstEdge + 1).assumingMemoryBound(to: WeakOwner.self)
  }

  @inline(__always)
  var hasUnmetEdges: Bool { storage.pointee.unmetCount.load(ordering: .sequentiallyConsistent) > 0 }

  // MARK: For a finishing dependency

  /// Returns the owner, retained, if that was its last unmet edge and anyone needs to hear of it.
  @inline(__always)
  func countOneAsMet() -> UnownedOperation? {
    guard storage.pointee.unmetCount.subtract(1, ordering: .sequentiallyConsistent).newValue == 0
    else { return nil }
    return storage.pointee.ownerLock.withLock {
      if storage.pointee.isQueued.load(ordering: .sequentiallyConsistent) {
        return storage.pointee.owner.retained()
      }
      guard storage.pointee.hasWeakOwner else { return nil }
      return weakOwner.pointee.operation.map { UnownedOperation(retaining: $0) }
    }
  }

  // MARK: Under the owner's lock

  var edges: EdgeList<TowardDependencies> { contents.pointee.edges }

  @inline(__always)
  func setQueued(_ isQueued: Bool) {
    if isQueued { return storage.pointee.isQueued.store(true, ordering: .sequentiallyConsistent) }
    storage.pointee.ownerLock.withLock { storage.pointee.isQueued.store(false, ordering: .relaxed) }
  }

  /// Lets a finishing dependency reach the owner while no queue holds it.
  func makeReachable(_ owner: Operation) {
    storage.pointee.ownerLock.withLock {
      if storage.pointee.hasWeakOwner { return }
      UnsafeMutableRawPointer(firstEdge + 1)
        .initializeMemory(as: WeakOwner.self, to: WeakOwner(operation: owner))
      storage.pointee.hasWeakOwner = true
    }
  }

  @inline(__always)
  func append(_ dependency: Operation, isUnmet: Bool) -> Edge {
    let place = storage.pointee.isFirstEdgeInUse ? Self.allocate(Edge.Storage.self) : firstEdge
    storage.pointee.isFirstEdgeInUse = true
    let edge = Edge(at: place, from: isUnmet ? self : nil, to: dependency)
    contents.pointee.edges.append(edge)
    contents.pointee.index?[edge.dependency] = edge
    if isUnmet { storage.pointee.unmetCount.add(1, ordering: .sequentiallyConsistent) }
    return edge
  }

  /// Frees an edge that its dependency no longer lists, and returns that dependency, retained.
  @inline(__always)
  func remove(_ edge: Edge) -> UnownedOperation {
    let dependency = edge.dependency
    if edge.dependent != nil {
      storage.pointee.unmetCount.subtract(1, ordering: .sequentiallyConsistent)
    }
    contents.pointee.edges.remove(edge)
    contents.pointee.index?[dependency] = nil
    if edge.storage == firstEdge {
      storage.pointee.isFirstEdgeInUse = false
    } else {
      free(edge.storage)
    }
    return dependency
  }

  /// Needs the dependency's lock too. An unmet edge is in both operations' lists, so the shorter
  /// settles the matter. Only when both are long is a table worth its cost.
  @inline(__always)
  func edge(to dependency: Operation) -> Edge? {
    // A dependency that has begun to finish may already have dropped its list.
    let isListed = dependency.lifecycle.current.phase < .finishing
    var (mine, theirs) = (edges.makeIterator(), dependency.unmetEdges.makeIterator())
    for _ in 0..<16 {
      guard let outgoing = mine.next() else { return nil }
      if outgoing.dependency == UnownedOperation(dependency) { return outgoing }
      guard isListed else { continue }
      guard let incoming = theirs.next() else { return nil }
      if incoming.dependent?.storage == storage { return incoming }
    }
    return indexedEdge(to: UnownedOperation(dependency))
  }

  private func indexedEdge(to dependency: UnownedOperation) -> Edge? {
    if contents.pointee.index == nil {
      contents.pointee.index = Dictionary(
        uniqueKeysWithValues: edges.lazy.map { ($0.dependency, $0) })
    }
    return contents.pointee.index?[dependency]
  }

  // MARK: Freeing

  /// Drops every dependency, from the owner's `deinit`.
  ///
  /// Releasing one can bring on its own `deinit`, and so on down a chain. Nested calls therefore
  /// only add their lists to the thread's stack, and the outermost call works through that.
  func destroy() {
    ThreadState.withCurrent { thread in
      push(onto: &thread.listToFree)
      guard !thread.isFreeingDependencies else { return }
      thread.isFreeingDependencies = true
      while let list = thread.listToFree {
        thread.listToFree = list.contents.pointee.nextToFree
        list.freeEdgesAndStorage()
      }
      thread.isFreeingDependencies = false
    }
  }

  /// The list at the higher address stays on top. A grid is then freed row by row, backwards
  /// through memory, and not column by column with a cache miss at each step.
  @inline(__always)
  private func push(onto top: inout DependencyList?) {
    guard let first = top, first.storage > storage else {
      contents.pointee.nextToFree = top
      top = self
      return
    }
    contents.pointee.nextToFree = first.contents.pointee.nextToFree
    first.contents.pointee.nextToFree = self
  }

  @inline(__always)
  private func freeEdgesAndStorage() {
    for edge in edges {
      unlist(edge)
      edge.dependency.release()
      if edge.storage != firstEdge { free(edge.storage) }
    }
    contents.deinitialize(count: 1)
    if storage.pointee.hasWeakOwner { weakOwner.deinitialize(count: 1) }
    free(storage.deinitialize(count: 1))
  }

  /// Takes an edge off its dependency, unless that has met it.
  @inline(__always)
  private func unlist(_ edge: Edge) {
    guard edge.dependent != nil else { return }
    edge.dependency.withObject { dependency in
      dependency.operationLock.withLock {
        if edge.dependent != nil { dependency.unmetEdges.remove(edge) }
      }
    }
  }
}

extension DependencyList {
  @inline(__always)
  init(owner: UnownedOperation) {
    let extraBytes =
      MemoryLayout<Contents>.stride + MemoryLayout<Edge.Storage>.stride
      + MemoryLayout<WeakOwner>.stride
    storage = Self.allocate(Storage.self, followedBy: extraBytes)
    storage.initialize(to: Storage(owner: owner))
    UnsafeMutableRawPointer(storage + 1).initializeMemory(as: Contents.self, to: Contents())
    UnsafeMutableRawPointer(contents + 1).bindMemory(to: Edge.Storage.self, capacity: 1)
  }

  /// Swift's own call goes by way of `posix_memalign`, which costs an edge half as much again.
  @inline(__always)
  private static func allocate<Value: ~Copyable>(_ type: Value.Type, followedBy extraBytes: Int = 0)
    -> UnsafeMutablePointer<Value>
  {
    malloc(MemoryLayout<Value>.stride + extraBytes)!.bindMemory(to: type, capacity: 1)
  }
}
