/// The operations that need only a slot, lowest rank first.
struct ReadyQueue: ~Copyable {
  /// Owned, with `Rank.levelCount` initialised elements from the first insertion on. An `Array`
  /// cannot hold them.
  private var levels: UnsafeMutablePointer<Level>!
  /// One bit for each level that is not empty.
  private var occupiedLevels: UInt8 = 0
  private var hasHadPriorities = false

  deinit {
    levels?.deinitialize(count: Rank.levelCount)
    levels?.deallocate()
  }

  @inline(__always)
  var isEmpty: Bool { occupiedLevels == 0 }

  var count: Int { isEmpty ? 0 : (0..<Rank.levelCount).reduce(0) { $0 + levels[$1].count } }

  @inline(__always)
  var hasLowPriority: Bool { occupiedLevels >> Rank.level(of: .low) != 0 }

  @inline(__always)
  var first: UnownedOperation? { isEmpty ? nil : levels[occupiedLevels.trailingZeroBitCount].first }

  func first(atLevel level: Int) -> UnownedOperation? {
    occupiedLevels & 1 &<< level == 0 ? nil : levels[level].first
  }

  /// The head of a level's plain list, which leaves out its latecomers. The queue must not be empty.
  func firstInOrder(atLevel level: Int) -> UnownedOperation? { levels[level].list.first }

  @inline(__always)
  mutating func insert(_ operation: UnownedOperation) {
    if levels == nil { allocateLevels() }
    let level = operation.record.rank.level
    levels[level].insert(operation)
    occupiedLevels |= 1 &<< level
    if occupiedLevels & (occupiedLevels &- 1) != 0 { hasHadPriorities = true }
  }

  @inline(__always)
  mutating func remove(_ operation: UnownedOperation) {
    let level = operation.record.rank.level
    levels[level].remove(operation, prefetching: hasHadPriorities)
    if levels[level].isEmpty { occupiedLevels &= ~(1 &<< level) }
  }

  @inline(never)
  private mutating func allocateLevels() {
    levels = .allocate(capacity: Rank.levelCount)
    for level in 0..<Rank.levelCount { (levels + level).initialize(to: Level()) }
  }
}

/// The ready operations of one priority.
///
/// Most become ready in the order added, and join a plain list in O(1). One that becomes ready after
/// a later one would have to cut into that list, and goes to a heap.
private struct Level: ~Copyable {
  private(set) var list = IndexedDeque()
  private var lastRank = Rank.unassigned
  private var latecomers = RankHeap()

  @inline(__always)
  var isEmpty: Bool { list.isEmpty && latecomers.isEmpty }
  var count: Int { list.count + latecomers.count }

  @inline(__always)
  var first: UnownedOperation? {
    guard let latecomer = latecomers.first else { return list.first }
    guard let front = list.first, front.record.rank < latecomer.record.rank else {
      return latecomer
    }
    return front
  }

  @inline(__always)
  mutating func insert(_ operation: UnownedOperation) {
    let rank = operation.record.rank
    guard list.isEmpty || lastRank < rank else { return latecomers.insert(operation) }
    lastRank = rank
    list.append(operation)
  }

  @inline(__always)
  mutating func remove(_ operation: UnownedOperation, prefetching: Bool) {
    if latecomers.contains(operation) { return latecomers.remove(operation) }
    if prefetching && list.first == operation { list.prefetchUpcoming() }
    list.remove(operation)
  }
}
