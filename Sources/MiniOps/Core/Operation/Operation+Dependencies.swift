import Synchronization

// An edge counts in its dependent's `unmetDependencyCount` until the dependency is `finished`.
// That status is set under the dependency's `edgeLock`, so each edge is subtracted exactly once.
extension Operation {
  final var linkedDependencies: [Operation] {
    edgeLock.withLock { dependencyEdges.map(\.dependency) }
  }

  final func link(to dependency: Operation) {
    withEdgeLocks(sharedWith: dependency) {
      guard edge(to: dependency) == nil else { return }
      let edge = Edge(from: self, to: dependency)
      dependencyEdges.append(edge)
      dependency.dependentEdges.append(edge)
      updateEdgeIndex(edge, for: dependency)
      if !dependency.lifeStatus.value.contains(.finished) {
        unmetDependencyCount.add(1, ordering: .sequentiallyConsistent)
      }
    }
  }

  final func unlink(from dependency: Operation) {
    let removed: Edge? = withEdgeLocks(sharedWith: dependency) {
      guard let edge = edge(to: dependency) else { return nil }
      dependencyEdges.remove(edge)
      dependency.dependentEdges.remove(edge)
      updateEdgeIndex(nil, for: dependency)
      if !dependency.lifeStatus.value.contains(.finished) {
        unmetDependencyCount.subtract(1, ordering: .sequentiallyConsistent)
      }
      return edge
    }
    removed?.destroy()
  }

  /// Marks the operation finished and returns the dependents that were waiting for it alone, or
  /// returns nil if another call came first.
  @inline(__always)
  final func claimFinish() -> [Release]? {
    edgeLock.withLock {
      if lifeStatus.mark(.finished).contains(.finished) { return nil }
      var releases: [Release] = []
      for edge in dependentEdges {
        if let release = edge.dependent.meetOneDependency() { releases.append(release) }
      }
      return releases
    }
  }

  private final func meetOneDependency() -> Release? {
    guard unmetDependencyCount.subtract(1, ordering: .sequentiallyConsistent).newValue == 0 else {
      return nil
    }
    return stateLock.withLock {
      // Only a queue or a watcher needs to hear of it, and either proves that it is not in `deinit`.
      guard hostQueue != nil || annex?.watchedOperation != nil else { return nil }
      return Release(operation: self, queue: hostQueue)
    }
  }

  /// Drops every dependency, from `deinit`.
  ///
  /// Releasing one can bring on its own `deinit`, and so on down a chain. Nested calls therefore
  /// only pile their edges on the thread's list, and the outermost call frees them in a loop.
  final func freeDependencyEdges() {
    let thread = ThreadState.current
    while let edge = dependencyEdges.popFirst() {
      let dependency = edge.dependency
      dependency.edgeLock.withLock { dependency.dependentEdges.remove(edge) }
      thread.doomedEdges.append(edge)
    }
    // A completion block may capture a dependency, and the edge must be the last to let go.
    _ = stateLock.withLock { annex.take() }

    guard !thread.isFreeingEdges else { return }
    thread.isFreeingEdges = true
    while let edge = thread.doomedEdges.popFirst() { edge.destroy() }
    thread.isFreeingEdges = false
  }

  // MARK: Finding an edge

  /// The edge is in both operations' lists, so the shorter list settles the matter. Only when both
  /// are long is a table worth its cost.
  private final func edge(to dependency: Operation) -> Edge? {
    var mine = dependencyEdges.makeIterator()
    var theirs = dependency.dependentEdges.makeIterator()
    for _ in 0..<16 {
      guard let outgoing = mine.next(), let incoming = theirs.next() else { return nil }
      if outgoing.dependency === dependency { return outgoing }
      if incoming.dependent === self { return incoming }
    }
    return withAnnex { annex in
      if annex.edgeIndex == nil {
        annex.edgeIndex = Dictionary(
          uniqueKeysWithValues: dependencyEdges.lazy.map { (ObjectIdentifier($0.dependency), $0) })
      }
      return annex.edgeIndex?[ObjectIdentifier(dependency)]
    }
  }

  private final func updateEdgeIndex(_ edge: Edge?, for dependency: Operation) {
    stateLock.withLock { annex?.edgeIndex?[ObjectIdentifier(dependency)] = edge }
  }

  @inline(__always)
  private final func withEdgeLocks<Result>(sharedWith other: Operation, _ body: () -> Result)
    -> Result
  {
    if other === self { return edgeLock.withLock(body) }
    if ObjectIdentifier(self) < ObjectIdentifier(other) {
      return edgeLock.withLock { other.edgeLock.withLock(body) }
    }
    return other.edgeLock.withLock { edgeLock.withLock(body) }
  }
}
