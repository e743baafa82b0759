/// A client's wish for one more thread, to run `job` on.
struct Request<Job> {
  let client: PoolClient.ID
  /// Nil stands for the completion block that has waited longest.
  var job: Job?
  /// When the work arrived that the thread would start with.
  let arrival: Arrival
  let time: Nanoseconds
  /// Where its thread is to come from.
  let home: Home
  /// Whether its queue was idle until it was made.
  var isFromNewcomer = false

  /// Whether Foundation would come to its work first. Of queues that share an arrival, it guesses the older.
  func precedes(_ other: Request) -> Bool {
    (arrival, client.queue) < (other.arrival, other.client.queue)
  }
}

/// Requests in the order to serve them. It also finds the one whose work has waited longest.
struct RequestLine<Job> {
  private var requests = FIFO<Request<Job>>()
  /// Nil until it is asked for, which it seldom is while threads are free.
  private var knownOldest: Int?
  /// The requests whose work is older than that of the one before. With none, the first is oldest.
  private var descents = 0

  var count: Int { requests.count }
  var isEmpty: Bool { requests.isEmpty }
  /// Whether so many wait that they cannot all be let past older work.
  var isLong: Bool { count >= 16 }

  subscript(position: Int) -> Request<Job> { @inline(__always) get { requests[position] } }

  mutating func insert(_ request: consuming Request<Job>, at position: Int) {
    if !isEmpty, let oldest = oldestWithoutSearch {
      let isOlder = (request.arrival, position) <= (self[oldest].arrival, oldest)
      knownOldest = isOlder ? position : position <= oldest ? oldest + 1 : oldest
    }
    descents -= descent(at: position)
    requests.insert(request, at: position)
    descents += descent(at: position) + descent(at: position + 1)
  }

  mutating func sortByArrival() {
    requests.sort { $0.precedes($1) }
    (descents, knownOldest) = (0, nil)
  }

  /// Where `request` belongs, if the line is sorted.
  func positionByArrival(of request: Request<Job>) -> Int {
    var (low, high) = (0, count)
    while low < high {
      let middle = (low + high) / 2
      if request.precedes(self[middle]) { high = middle } else { low = middle + 1 }
    }
    return low
  }

  mutating func remove(at position: Int) -> Request<Job> {
    if let oldest = knownOldest, position <= oldest {
      knownOldest = position < oldest ? oldest - 1 : nil
    }
    descents -= descent(at: position) + descent(at: position + 1)
    defer { descents += descent(at: position) }
    return requests.remove(at: position)
  }

  /// Searches the requests that keep being passed over and the latest ones, so that a long line costs no
  /// more than a short one.
  func positionNearEitherEnd(where matches: (Request<Job>) -> Bool) -> Int? {
    (0..<count).prefix(8).first { matches(self[$0]) }
      ?? (0..<count).dropFirst(8).suffix(64).first { matches(self[$0]) }
  }

  /// The line must not be empty.
  mutating func positionOfOldest() -> Int {
    if let oldest = oldestWithoutSearch { return oldest }
    let oldest = (0..<count).min { self[$0].arrival < self[$1].arrival } ?? 0
    knownOldest = oldest
    return oldest
  }

  private var oldestWithoutSearch: Int? { descents == 0 ? 0 : knownOldest }

  @inline(__always)
  private func descent(at position: Int) -> Int {
    position > 0 && position < count && self[position].arrival < self[position - 1].arrival ? 1 : 0
  }
}
