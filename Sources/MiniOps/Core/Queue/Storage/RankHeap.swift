/// A binary min-heap by rank. Each operation remembers its index, so any can be removed in O(log n).
struct RankHeap {
  /// The rank is copied in so that comparing does not touch the operations.
  private typealias Item = (rank: Rank, operation: UnownedOperation)

  private var items: [Item] = []

  var isEmpty: Bool { items.isEmpty }
  var first: UnownedOperation? { items.first?.operation }

  func contains(_ operation: UnownedOperation) -> Bool {
    let index = Int(operation.record.listPosition)
    return index < items.count && items[index].operation == operation
  }

  @inline(never)
  mutating func insert(_ operation: UnownedOperation) {
    let item = (operation.record.rank, operation)
    items.append(item)
    sift(item, from: items.count - 1)
  }

  @inline(never)
  mutating func remove(_ operation: UnownedOperation) {
    let hole = Int(operation.record.listPosition)
    let last = items.removeLast()
    if hole < items.count { sift(last, from: hole) }
    if items.capacity > retainedCapacity && items.count < items.capacity / 16 {
      items = items.map { $0 }
    }
  }

  /// Moves the hole at `start` up or down to where `item` belongs, and fills it.
  private mutating func sift(_ item: Item, from start: Int) {
    // This spares each step the array's checks. Every index below is less than the count.
    items.withUnsafeMutableBufferPointer { items in
      func put(_ item: Item, at index: Int) {
        items[index] = item
        item.operation.updateRecord { $0.listPosition = UInt32(truncatingIfNeeded: index) }
      }
      var hole = start
      while hole > 0, item.rank < items[(hole - 1) / 2].rank {
        put(items[(hole - 1) / 2], at: hole)
        hole = (hole - 1) / 2
      }
      while case let left = hole &* 2 &+ 1, left < items.count {
        let right = min(left &+ 1, items.count &- 1)
        let child = items[right].rank < items[left].rank ? right : left
        guard items[child].rank < item.rank else { break }
        put(items[child], at: hole)
        hole = child
      }
      put(item, at: hole)
    }
  }
}
