/// A few large values, which are read and changed where they are stored.
///
/// To read one field of an `Array`'s element, Swift often copies all of it, and retains what it holds.
/// Nor can an `Array` hold values that are not copyable.
struct FixedArray<Element: ~Copyable>: ~Copyable {
  /// Owned, with `count` initialised elements.
  private let storage: UnsafeMutablePointer<Element>?
  private let count: Int

  /// Creates an empty one, which allocates nothing.
  init() { (storage, count) = (nil, 0) }

  @inline(never)
  init(count: Int, making element: () -> Element) {
    let storage = UnsafeMutablePointer<Element>.allocate(capacity: count)
    for index in 0..<count { (storage + index).initialize(to: element()) }
    (self.storage, self.count) = (storage, count)
  }

  deinit {
    storage?.deinitialize(count: count)
    storage?.deallocate()
  }

  var isEmpty: Bool { storage == nil }
  var indices: Range<Int> { 0..<count }

  subscript(index: Int) -> Element {
    @inline(__always) unsafeAddress { UnsafePointer(address(of: index)) }
    @inline(__always) unsafeMutableAddress { address(of: index) }
  }

  @inline(__always)
  func firstIndex(where matches: (borrowing Element) -> Bool) -> Int? {
    for index in indices where matches(self[index]) { return index }
    return nil
  }

  @inline(__always)
  func contains(where matches: (borrowing Element) -> Bool) -> Bool {
    firstIndex(where: matches) != nil
  }

  @inline(__always)
  func allSatisfy(_ matches: (borrowing Element) -> Bool) -> Bool { !contains { !matches($0) } }

  @inline(__always)
  func sum(of part: (borrowing Element) -> Int) -> Int {
    var sum = 0
    for index in indices { sum += part(self[index]) }
    return sum
  }

  @inline(__always)
  private func address(of index: Int) -> UnsafeMutablePointer<Element> {
    assert(indices.contains(index))
    return storage.unsafelyUnwrapped + index
  }
}
