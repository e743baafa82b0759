/// One piece of a ``Line``: up to sixty places, which hold entries with consecutive sequence numbers.
///
/// The line owns it, and frees it once all its entries have left. The queue's lock guards it.
struct Segment: Equatable {
  /// That many closures are just under the size at which glibc tidies its whole heap to allocate.
  static var fullCapacity: UInt8 { 60 }
  /// A line begins with a small one, since many queues only ever hold an entry or two.
  static var firstCapacity: UInt8 { 4 }

  /// Each set of places has one bit for each.
  struct Header {
    /// The sequence number of the first place.
    var start: UInt64
    var occupied: UInt64 = 0
    /// The places whose element of `operations` is initialised.
    var withOperation: UInt64 = 0
    /// The places of closures that have not started. Their elements of `closures` are initialised,
    /// and so are those of closures that are running.
    var withUnstartedClosure: UInt64 = 0
    /// Owned. It is allocated with the first closure.
    fileprivate var closures: UnsafeMutablePointer<StoredClosure>?
    /// Owned, and initialised in full. It is allocated when the first is noted.
    fileprivate var readySequences: UnsafeMutablePointer<UInt64>?
    var previous: Segment?
    var next: Segment?
    var nextWithUnstartedClosure: Segment?
    /// How many closures the line had been given by the end of this segment.
    var closureTotal = 0
    /// Its index in the line's table of segments.
    let number: UInt32
    let capacity: UInt8
    /// The quality of service that the queue had when these closures were added.
    var qos = QoS.default

    var withBareRunningClosure: UInt64 { occupied & ~withOperation & ~withUnstartedClosure }
  }

  /// The array of operations follows it in the same allocation.
  private let storage: UnsafeMutablePointer<Header>

  init(number: UInt32, start: UInt64, capacity: UInt8) {
    let header = Header(start: start, number: number, capacity: capacity)
    let size = MemoryLayout<Header>.stride + Int(capacity) * MemoryLayout<UnownedOperation>.stride
    let memory = UnsafeMutableRawPointer.allocate(byteCount: size, alignment: 8)
    storage = memory.initializeMemory(as: Header.self, to: header)
    UnsafeMutableRawPointer(storage + 1).bindMemory(
      to: UnownedOperation.self, capacity: Int(capacity))
  }

  func deallocate() {
    header.closures?.deallocate()
    header.readySequences?.deallocate()
    storage.deallocate()
  }

  @inline(__always)
  var header: Header {
    unsafeAddress { UnsafePointer(storage) }
    nonmutating unsafeMutableAddress { storage }
  }

  @inline(__always)
  fileprivate var operations: UnsafeMutablePointer<UnownedOperation> {
    UnsafeMutableRawPointer(storage + 1).assumingMemoryBound(to: UnownedOperation.self)
  }

  /// The first of a set of its places, which must not be empty.
  @inline(__always)
  func first(of places: UInt64) -> Place {
    Place(segment: self, index: places.trailingZeroBitCount)
  }
}

/// Where one entry is in a ``Line``. It is valid until that entry leaves.
///
/// Sendable because only a holder of the queue's lock uses it, save to call a running closure.
struct Place: Equatable, @unchecked Sendable {
  let segment: Segment
  let index: Int

  @inline(__always) var bit: UInt64 { 1 &<< UInt64(truncatingIfNeeded: index) }
  @inline(__always) var sequence: UInt64 {
    segment.header.start &+ UInt64(truncatingIfNeeded: index)
  }

  /// Its place in the order of becoming ready, which is ``sequence`` unless a later one has been noted.
  /// What a reused segment has left over is lower than that.
  var readySequence: UInt64 { max(sequence, segment.header.readySequences?[index] ?? 0) }

  @inline(__always)
  func noteReady(at sequence: UInt64) {
    if segment.header.readySequences == nil {
      let count = Int(segment.header.capacity)
      segment.header.readySequences = .allocate(capacity: count)
      segment.header.readySequences?.initialize(repeating: 0, count: count)
    }
    segment.header.readySequences?[index] = sequence
  }

  /// Nil for a closure that nobody has wrapped.
  @inline(__always)
  var operation: UnownedOperation? {
    segment.header.withOperation & bit != 0 ? segment.operations[index] : nil
  }

  /// Takes over a reference, and tells the operation where it is.
  @inline(__always)
  func store(_ operation: UnownedOperation) {
    (segment.operations + index).initialize(to: operation)
    segment.header.withOperation |= bit
    let position = segment.header.number &<< 6 | UInt32(truncatingIfNeeded: index)
    operation.updateRecord { $0.linePosition = position }
  }

  @inline(__always)
  func store(_ closure: consuming Closure) {
    if segment.header.closures == nil {
      segment.header.closures = .allocate(capacity: Int(segment.header.capacity))
    }
    storedClosure.initialize(to: StoredClosure(closure: closure))
  }

  /// Only the worker that has started the closure calls it, and later takes it.
  @inline(__always)
  func runClosure() { storedClosure.pointee.run() }

  var closure: Closure? { storedClosure.pointee.closure }

  @inline(__always)
  func takeClosure() -> Closure? { storedClosure.move().closure }

  @inline(__always)
  private var storedClosure: UnsafeMutablePointer<StoredClosure> {
    segment.header.closures.unsafelyUnwrapped + index
  }
}
