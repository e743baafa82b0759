/// When a queue's waiting work arrived. Foundation runs all queues' work in that order, and the
/// pool's floor follows it.
///
/// Work is only counted, and arrives in runs, so this costs nothing for each operation.
struct Arrivals {
  /// Of all the work that the queue has had, the first `end` had come by `arrival`.
  private typealias Run = (end: Int, arrival: Arrival)

  private var newest: Run = (0, 0)
  private var earlier = FIFO<Run>()

  /// Where the oldest run ends, if there is another.
  private var nextChange = Int.max

  /// The last number that it took, or -1.
  private var own: Arrival = -1

  var newestArrival: Arrival { newest.arrival }

  /// The number for work that arrives now.
  @inline(__always)
  mutating func current() -> Arrival {
    own == .latest ? own : takeNumber()
  }

  /// Without an `arrival`, what is new has arrived just now.
  @inline(__always)
  mutating func record(total: Int, arrival: Arrival?, taken: Int) {
    guard total > newest.end else {
      newest.end = total
      return
    }
    let arrival = arrival ?? current()
    if arrival != newest.arrival && newest.end > taken { keepNewest(taken: taken) }
    newest = (total, arrival)
  }

  /// The arrival of the work that follows the first `taken`.
  @inline(__always)
  mutating func arrival(after taken: Int) -> Arrival {
    if taken >= nextChange { dropRuns(upTo: taken) }
    return nextChange < .max ? earlier[0].arrival : taken < newest.end ? newest.arrival : .latest
  }

  /// No work may be waiting.
  mutating func freeStorage() { (earlier, nextChange) = (FIFO(), .max) }

  @inline(never)
  private mutating func takeNumber() -> Arrival {
    guard let number = Arrival.take() else { return .latest }
    own = number
    return number
  }

  @inline(never)
  private mutating func keepNewest(taken: Int) {
    earlier.append(newest)
    dropRuns(upTo: taken)
  }

  @inline(never)
  private mutating func dropRuns(upTo taken: Int) {
    while !earlier.isEmpty && earlier[0].end <= taken { _ = earlier.removeFirst() }
    nextChange = earlier.isEmpty ? .max : earlier[0].end
  }
}

extension Scheduler {
  /// The operations that have started or left.
  @inline(__always)
  private var takenCount: Int { line.removalCount &+ slotsInUse &- lists.scheduledCount }

  @inline(__always)
  mutating func recordArrivals(at arrival: Arrival? = nil) {
    arrivals.record(total: takenCount &+ startableCount(), arrival: arrival, taken: takenCount)
  }

  /// When the next operation to start arrived.
  @inline(__always)
  mutating func nextArrival() -> Arrival { arrivals.arrival(after: takenCount) }
}
