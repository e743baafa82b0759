/// A few large values, which are read and changed where they are stored.
///
/// To read one field of an `Array`'s element, Swift often copies all of it, and retains what it holds.
/// The elements must be copyable, since Swift 6.0 cannot compile a read of others through the subscript.
struct FixedArray<Element>: ~Copyable {
  /// Owned, and initialised throughout.
  private let storage: UnsafeMutableBufferPointer<Element>

  init(repeating element: Element, count: Int) {
    storage = .allocate(capacity: count)
    storage.initialize(repeating: element)
  }

  deinit {
    storage.deinitialize()
    storage.deallocate()
  }

  var indices: Range<Int> { storage.indices }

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
  func sum(of part: (borrowing Element) -> Int) -> Int {
    var sum = 0
    for index in indices { sum += part(self[index]) }
    return sum
  }

  @inline(__always)
  private func address(of index: Int) -> UnsafeMutablePointer<Element> {
    assert(indices.contains(index))
    return storage.baseAddress.unsafelyUnwrapped + index
  }
}
