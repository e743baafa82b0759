/// The *line* is all of a queue's unfinished work, in the order added. Each entry is an operation
/// or a bare closure, and has a *sequence number* that counts up.
///
/// It owns its entries. It hands an operation's reference back on removal, and that is never the
/// last, because whoever finishes an operation holds it. The storage is a list of small segments,
/// so no call copies a backlog, and memory is given back as one drains.
struct Line: ~Copyable {
  private(set) var count = 0
  /// How many entries have left. The watchdog takes a change for progress.
  private(set) var removalCount = 0
  private(set) var nextSequence = Rank.firstSequence
  /// The closures that have neither started nor been wrapped.
  private(set) var unstartedClosureCount = 0

  private var closureTotal = 0

  /// Only the last segment can be empty.
  private var first: Segment?
  private var last: Segment?
  /// The segments that have unstarted closures are linked too. Those leave only from the front.
  private var firstWithUnstartedClosure: Segment?
  private var lastWithUnstartedClosure: Segment?
  /// An operation has room for a segment's number, but not for its address.
  private var table: [Segment?] = []
  private var freeNumbers: [UInt32] = []

  /// A queue is freed only when it is empty.
  deinit { last?.deallocate() }

  @inline(__always) var isEmpty: Bool { count == 0 }

  var oldest: Place? { isEmpty ? nil : first.map { $0.first(of: $0.header.occupied) } }

  @inline(__always)
  var firstUnstartedClosure: Place? {
    firstWithUnstartedClosure.map { $0.first(of: $0.header.withUnstartedClosure) }
  }

  @inline(__always)
  func place(of operation: UnownedOperation) -> Place {
    let position = Int(operation.record.linePosition)
    return Place(segment: table[position >> 6].unsafelyUnwrapped, index: position & 63)
  }

  func unstartedClosureCount(before place: Place) -> Int {
    let header = place.segment.header
    let inLaterSegments = closureTotal - header.closureTotal
    let inOwn = (header.withUnstartedClosure >> place.index).nonzeroBitCount
    return max(0, unstartedClosureCount - inLaterSegments - inOwn)
  }

  // MARK: Joining and leaving

  /// Returns a new place at the back, for the caller to store an entry in.
  @inline(__always)
  mutating func appendPlace() -> Place {
    let segment =
      last.flatMap { nextSequence &- $0.header.start < $0.header.capacity ? $0 : nil }
      ?? beginSegment()
    let place = Place(
      segment: segment, index: Int(truncatingIfNeeded: nextSequence &- segment.header.start))
    segment.header.occupied |= place.bit
    nextSequence &+= 1
    count &+= 1
    return place
  }

  /// `place` is the newest, and `qos` the queue's. After that has changed, ``endSegment()`` must have been called.
  @inline(__always)
  mutating func store(_ closure: consuming Closure, in place: Place, at qos: QoS) {
    let segment = place.segment
    place.store(closure)
    if segment.header.withUnstartedClosure == 0 {
      (segment.header.qos, segment.header.nextWithUnstartedClosure) = (qos, nil)
      lastWithUnstartedClosure?.header.nextWithUnstartedClosure = segment
      (firstWithUnstartedClosure, lastWithUnstartedClosure) = (
        firstWithUnstartedClosure ?? segment, segment
      )
    }
    segment.header.withUnstartedClosure |= place.bit
    unstartedClosureCount &+= 1
    closureTotal &+= 1
    segment.header.closureTotal = closureTotal
  }

  /// The first unstarted closure is starting, or being wrapped. It keeps its place.
  @inline(__always)
  mutating func stopWaiting(_ place: Place) {
    assert(place == firstUnstartedClosure)
    place.segment.header.withUnstartedClosure &= ~place.bit
    unstartedClosureCount &-= 1
    guard place.segment.header.withUnstartedClosure == 0 else { return }
    firstWithUnstartedClosure = place.segment.header.nextWithUnstartedClosure
    if firstWithUnstartedClosure == nil { lastWithUnstartedClosure = nil }
  }

  /// The caller has taken what the place held.
  @inline(__always)
  mutating func remove(_ place: Place) {
    place.segment.header.occupied &= ~place.bit
    place.segment.header.withOperation &= ~place.bit
    count &-= 1
    removalCount &+= 1
    if place.segment.header.occupied == 0 { retire(place.segment) }
  }

  /// Returns a sequence number that is after every entry's, and before those of all to come.
  mutating func takeSequence() -> UInt64 {
    defer { nextSequence += 1 }
    return nextSequence
  }

  /// Makes the next entry begin a segment.
  mutating func endSegment() { nextSequence += UInt64(Segment.fullCapacity) }

  // MARK: Listing

  /// The entries that are operations, in order, up to and including the first that `isLast`.
  func operations(
    after place: Place? = nil, through isLast: (UnownedOperation) -> Bool = { _ in false }
  ) -> [UnownedOperation] {
    var found: [UnownedOperation] = []
    visit(after: place, \.withOperation) {
      found.append($0.operation.unsafelyUnwrapped)
      return !isLast(found[found.count - 1])
    }
    return found
  }

  /// The places of the closures that are running and have not been wrapped.
  var runningClosures: [Place] {
    var found: [Place] = []
    visit(after: nil, \.withBareRunningClosure) {
      found.append($0)
      return true
    }
    return found
  }

  @inline(__always)
  private func visit(
    after place: Place?, _ select: (Segment.Header) -> UInt64, while body: (Place) -> Bool
  ) {
    var (cursor, allowed) = (place?.segment ?? first, place.map { ~($0.bit &* 2 &- 1) } ?? .max)
    while let segment = cursor {
      var places = select(segment.header) & allowed
      while places != 0 {
        guard body(segment.first(of: places)) else { return }
        places &= places &- 1
      }
      (cursor, allowed) = (segment.header.next, .max)
    }
  }

  // MARK: Segments

  @inline(never)
  private mutating func beginSegment() -> Segment {
    if let last, last.header.occupied == 0 {
      last.header.start = nextSequence
      return last
    }
    let number = freeNumbers.popLast() ?? UInt32(table.count)
    let capacity = last == nil ? Segment.firstCapacity : Segment.fullCapacity
    let segment = Segment(number: number, start: nextSequence, capacity: capacity)
    if number == table.count { table.append(segment) } else { table[Int(number)] = segment }
    (segment.header.previous, segment.header.closureTotal) = (last, closureTotal)
    last?.header.next = segment
    (first, last) = (first ?? segment, segment)
    return segment
  }

  /// Frees a segment that has become empty. The last is kept, unless a burst has just ended.
  @inline(never)
  private mutating func retire(_ segment: Segment) {
    let (previous, next) = (segment.header.previous, segment.header.next)
    if let next {
      next.header.previous = previous
      if let previous { previous.header.next = next } else { first = next }
      freeNumbers.append(segment.header.number)
      segment.deallocate()
    }
    if isEmpty && table.count > retainedCapacity { freeStorage() }
  }

  /// It must be empty.
  mutating func freeStorage() {
    last?.deallocate()
    (first, last, table, freeNumbers) = (nil, nil, [], [])
  }
}
