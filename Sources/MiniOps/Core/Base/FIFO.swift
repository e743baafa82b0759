/// A first-in-first-out list in which a change near either end is cheap too.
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

  /// It moves the elements before `position` if they are fewer and have room, and else those after.
  mutating func insert(_ element: consuming Element, at position: Int) {
    if position == count { return append(element) }
    guard head > 0 && position < count / 2 else {
      return storage.insert(element, at: head + position)
    }
    head -= 1
    storage[head] = element
    for index in head..<head + position { storage.swapAt(index, index + 1) }
  }

  mutating func sort(by precedes: (Element, Element) -> Bool) {
    storage[head...].sort { precedes($0!, $1!) }
  }

  /// It moves the elements between `position` and the nearer end, amortised.
  mutating func remove(at position: Int) -> Element {
    if position > count / 2 { return storage.remove(at: head + position)! }
    for index in (head..<head + position).reversed() { storage.swapAt(index, index + 1) }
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
