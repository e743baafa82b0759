import Synchronization

// An edge is *unmet* until its dependency finishes. While it is, it counts against its dependent
// and is listed on its dependency. It changes only under the locks of both its operations, except
// that a finishing dependency meets it under its own lock alone.
extension Operation {
  /// Nil until the operation first gets a dependency.
  @inline(__always)
  final var dependencyList: DependencyList? {
    dependencyStorage.load(ordering: .sequentiallyConsistent).map(DependencyList.init)
  }

  final var linkedDependencies: [Operation] { linkedDependencies(atMost: .max) }

  final func linkedDependencies(atMost count: Int) -> [Operation] {
    operationLock.withLock { dependencyList?.edges.prefix(count).map(\.dependency.strong) ?? [] }
  }

  /// Whether some dependent has yet to count this operation as finished.
  final var holdsDependentsBack: Bool { operationLock.withLock { !unmetEdges.isEmpty } }

  final func link(to dependency: Operation) {
    withLocks(sharedWith: dependency) {
      let list = dependencyList ?? makeDependencyList()
      guard list.edge(to: dependency) == nil else { return }
      let isUnmet = dependency.lifecycle.apply { $0.addDependent() }
      let edge = list.append(dependency, isUnmet: isUnmet)
      if isUnmet { dependency.unmetEdges.append(edge) }
    }
    refreshReadinessIfAnyoneCares()
  }

  final func unlink(from dependency: Operation) {
    withLocks(sharedWith: dependency) {
      guard let list = dependencyList, let edge = list.edge(to: dependency) else { return }
      if edge.dependent != nil { dependency.unmetEdges.remove(edge) }
      // The caller holds the dependency too, so this is never its last release.
      list.remove(edge).release()
    }
    refreshReadinessIfAnyoneCares()
  }

  /// Meets the edges from this finished operation's dependents, and returns those dependents that
  /// were waiting for it alone, if they are queued, watched or subclassed.
  final func meetDependents() -> ReleasedDependents {
    var released = ReleasedDependents()
    operationLock.lock()
    for edge in unmetEdges {
      if let dependent = edge.dependent?.countOneAsMet() { released.append(owning: dependent) }
      // From here on the dependent may free the edge without taking this lock.
      edge.markMet()
    }
    unmetEdges = EdgeList()
    operationLock.unlock()
    return released
  }

  /// Called from `deinit`.
  @inline(__always)
  final func freeDependencies() {
    guard let list = dependencyList else { return }
    // A completion block may capture a dependency, and the edge must be the last to let go.
    if coldStorage != nil { withExtendedLifetime(operationLock.withLock { coldStorage.take() }) {} }
    list.destroy()
  }

  /// Tells the dependency list how a finishing dependency may reach this operation. The caller
  /// holds the operation's lock.
  @inline(__always)
  final func noteQueueInDependencyList() {
    dependencyList?.setQueued(queuePointer.load(ordering: .sequentiallyConsistent) != nil)
  }

  private final func makeDependencyList() -> DependencyList {
    let list = DependencyList(owner: UnownedOperation(self))
    dependencyStorage.store(list.storage, ordering: .sequentiallyConsistent)
    if lifecycle.current.isAdded { noteQueueInDependencyList() }
    if isAskedOutsideQueues { list.makeReachable(self) }
    return list
  }

  /// An `isReady` override is asked in no queue too, and a watcher wants to know the answer.
  private final var isAskedOutsideQueues: Bool {
    type(of: self) != BlockOperation.self && type(of: self) != Operation.self
      || lifecycle.current.hasWatchers
  }

  /// Graphs are mostly wired before they are added, when there is nobody to tell.
  @inline(__always)
  private final func refreshReadinessIfAnyoneCares() {
    if lifecycle.current.isAdded || isAskedOutsideQueues { refreshReadiness() }
  }

  /// Takes both locks, in the order of their addresses so that two callers cannot deadlock.
  @inline(__always)
  private final func withLocks(sharedWith other: Operation, _ body: () -> Void) {
    if other === self { return operationLock.withLock(body) }
    if ObjectIdentifier(self) < ObjectIdentifier(other) {
      return operationLock.withLock { other.operationLock.withLock(body) }
    }
    other.operationLock.withLock { operationLock.withLock(body) }
  }
}
