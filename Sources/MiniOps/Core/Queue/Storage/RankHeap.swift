/// Operations by rank. Each remembers its index, so any can be removed in O(log n).
struct RankHeap {
  /// The rank is copied in so that comparing does not touch the operations.
  private var heap = IndexedHeap<Rank, UnownedOperation>()

  var isEmpty: Bool { heap.count == 0 }
  var count: Int { heap.count }
  var first: UnownedOperation? { isEmpty ? nil : heap[0] }

  func contains(_ operation: UnownedOperation) -> Bool {
    let index = Int(operation.record.listPosition)
    return index < heap.count && heap[index] == operation
  }

  @inline(never)
  mutating func insert(_ operation: UnownedOperation) {
    heap.insert(operation, at: operation.record.rank, didMove: Self.note)
  }

  @inline(never)
  mutating func remove(_ operation: UnownedOperation) {
    heap.remove(at: Int(operation.record.listPosition), didMove: Self.note)
  }

  @inline(__always)
  private static func note(_ operation: UnownedOperation, isAt index: Int) {
    operation.updateRecord { $0.listPosition = UInt32(truncatingIfNeeded: index) }
  }
}
