/// Tells whether a queue's threads only take turns at something, from how often they wake.
///
/// Long operations finish nothing for a while, which looks like a stall. But each use of a lock, a
/// database or a device wakes one. If over twice the threads share about as many wakes as before,
/// they are queueing for it, and more would only lengthen that line.
struct WakeMeter {
  /// Wakes over a time, in nanoseconds.
  private struct Sample {
    var wakes = 0.0
    var time = 0.0
    var threadTime = 0.0

    var rate: Double { wakes / time }
    var threads: Double { threadTime / time }
    var halved: Sample { Sample(wakes: wakes / 2, time: time / 2, threadTime: threadTime / 2) }

    static func + (a: Sample, b: Sample) -> Sample {
      Sample(
        wakes: a.wakes + b.wakes, time: a.time + b.time, threadTime: a.threadTime + b.threadTime)
    }
  }

  private static var fewestWakes: Double { 8 }
  /// A review takes a while to get round the threads, which blurs any shorter sample.
  private static var shortestTime: Double { Double(Nanoseconds.milliseconds(3)) }

  /// One for each number of threads, from the fewest. Dropped once the queueing has lasted.
  private var earlier: [Sample] = []
  private var current = Sample()
  private var wakesOfThreads: [PoolThreadID: Double] = [:]
  /// The rates at which they count as still queueing.
  private var level: Range<Double>?
  private var lastReview: Nanoseconds

  var isQueueing: Bool { level != nil }

  init(at now: Nanoseconds) {
    lastReview = now
  }

  mutating func record(_ count: Int, of thread: PoolThreadID) {
    current.wakes += Double(count)
    wakesOfThreads[thread, default: 0] += Double(count)
  }

  /// The queue has had this many `threads` since the last review.
  mutating func review(threads: Int, at now: Nanoseconds) {
    let elapsed = Double(now - lastReview)
    lastReview = now
    current.time += elapsed
    current.threadTime += elapsed * Double(threads)
    let wakesDue = current.time * (level?.lowerBound ?? 0)
    guard current.time >= Self.shortestTime, max(current.wakes, wakesDue) >= Self.fewestWakes else {
      return
    }
    guard let rates = level ?? ratesLevelWithHalfTheThreads, rates.contains(current.rate) else {
      return closeSample()
    }
    level = areWakesShared ? rates : nil
    guard current.wakes >= 8 * max(current.threads, Self.fewestWakes) else { return }
    if isQueueing && !earlier.isEmpty {
      // A lock is held now for longer and now for less, which must not widen the queue each time.
      (level, earlier) = (current.rate / 2..<current.rate * 2, [])
    }
    forgetHalf()
  }

  private var ratesLevelWithHalfTheThreads: Range<Double>? {
    let narrow = earlier.prefix { 2 * $0.threads <= current.threads }
    // A few threads that sleep independently can be level by chance.
    guard current.threads >= 8, !narrow.isEmpty else { return nil }
    let before = narrow.reduce(Sample(), +).rate
    // If each new thread wakes a few times, that keeps the rate up only until no more come.
    let (least, most) = (max(before, current.rate) / 1.5, before * 1.5)
    return least < most ? least..<most : nil
  }

  /// The rate is also level if the first few poll, and the others stay asleep.
  private var areWakesShared: Bool {
    // Not every thread of a slow line has had a turn yet, and one turn is a few wakes.
    let few = Int(min(current.threads / 2, current.wakes / 4))
    return wakesOfThreads.values.sorted(by: >).prefix(few).reduce(0, +) < 0.8 * current.wakes
  }

  private mutating func closeSample() {
    // If queueing has ended, the work has changed, and what was measured before says nothing of it.
    if isQueueing { earlier = [] }
    earlier.removeAll { [current] in $0.threads >= current.threads + 1 }
    if let same = earlier.last, same.threads + 1 > current.threads {
      earlier[earlier.count - 1] = same.halved + current
    } else {
      earlier.append(current)
    }
    (current, wakesOfThreads, level) = (Sample(), [:], nil)
  }

  private mutating func forgetHalf() {
    wakesOfThreads = wakesOfThreads.compactMapValues { $0 < 0.1 ? nil : $0 / 2 }
    current = current.halved
  }
}
