/// A first-in-first-out list.
struct FIFO<Element> {
  /// The elements are those from `head` on, and none of them is nil.
  private var storage: [Element?] = []
  private var head = 0

  var count: Int { storage.count - head }
  var isEmpty: Bool { count == 0 }

  subscript(position: Int) -> Element { @inline(__always) get { storage[head + position]! } }

  mutating func append(_ element: consuming Element) {
    storage.append(element)
  }

  mutating func removeFirst() -> Element {
    let element = storage[head].take()!
    head += 1
    if head * 2 >= storage.count {
      storage.removeFirst(head)
      head = 0
      if storage.capacity > max(retainedCapacity, 8 * storage.count) {
        storage = storage.map(\.self)
      }
    }
    return element
  }
}
