/// A binary min-heap from which any value can be removed in O(log n), by its index.
///
/// Each change reports the values that it has moved, so that their owner can remember where they are.
struct IndexedHeap<SortKey: Comparable, Value> {
  private typealias Item = (key: SortKey, value: Value)

  private var items: [Item] = []

  var count: Int { items.count }

  var lowestKey: SortKey? { items.first?.key }

  /// The value with the lowest key is at index 0.
  subscript(index: Int) -> Value { @inline(__always) get { items[index].value } }

  @inline(__always)
  mutating func insert(_ value: Value, at key: SortKey, didMove: (Value, _ index: Int) -> Void) {
    items.append((key, value))
    sift((key, value), from: items.count - 1, didMove: didMove)
  }

  @inline(__always)
  mutating func remove(at index: Int, didMove: (Value, _ index: Int) -> Void) {
    let last = items.removeLast()
    if index < items.count { sift(last, from: index, didMove: didMove) }
    if items.capacity > retainedCapacity && items.count < items.capacity / 16 {
      items = items.map { $0 }
    }
  }

  /// Moves the hole at `start` up or down to where `item` belongs, and fills it.
  @inline(__always)
  private mutating func sift(_ item: Item, from start: Int, didMove: (Value, Int) -> Void) {
    // This spares each step the array's checks. Every index below is less than the count.
    items.withUnsafeMutableBufferPointer { items in
      func put(_ item: Item, at index: Int) {
        items[index] = item
        didMove(item.value, index)
      }
      var hole = start
      while hole > 0, item.key < items[(hole - 1) / 2].key {
        put(items[(hole - 1) / 2], at: hole)
        hole = (hole - 1) / 2
      }
      while case let left = hole &* 2 &+ 1, left < items.count {
        let right = min(left &+ 1, items.count &- 1)
        let child = items[right].key < items[left].key ? right : left
        guard items[child].key < item.key else { break }
        put(items[child], at: hole)
        hole = child
      }
      put(item, at: hole)
    }
  }
}
