/// Tells whether a queue's threads only contend for something, from how often they wake.
///
/// Long operations finish nothing for a while, which looks like a stall. But each use of a lock, a
/// database or a device wakes one. If twice as many threads wake about as often in total, they are
/// queueing for it, and more would only lengthen that line.
///
/// New threads that wake often at first can look the same. So growth pauses until the rate has
/// settled, and stops only if it settles no higher after one more doubling.
struct WakeMeter {
  /// Wakes over a time, in nanoseconds.
  private struct Sample {
    var wakes = 0.0
    var time = 0.0
    var threadTime = 0.0

    var rate: Double { wakes / time }
    var threads: Double { threadTime / time }
    /// Whether its rate owes little to chance.
    var isLong: Bool { wakes >= 8 * max(8, threads) }
    var halved: Sample { Sample(wakes: wakes / 2, time: time / 2, threadTime: threadTime / 2) }

    static func + (a: Sample, b: Sample) -> Sample {
      Sample(
        wakes: a.wakes + b.wakes, time: a.time + b.time, threadTime: a.threadTime + b.threadTime)
    }
  }

  private static var fewestWakes: Double { 8 }
  /// A review takes a while to get round the threads, which blurs any shorter sample.
  private static var shortestTime: Double { Double(Nanoseconds.milliseconds(3)) }

  private enum Phase { case growing, pausing, queueing }

  private var phase = Phase.growing
  /// The rate at which the phase began, unless it is growing.
  private var level = 0.0
  /// Where the rate settled before this growth, if it did.
  private var settledRate: Double?
  /// One for each number of threads in this growth, from the fewest.
  private var earlier: [Sample] = []
  private var current = Sample()
  private var wakesOfThreads: [PoolThreadID: Double] = [:]
  private var lastReview: Nanoseconds
  private var hasWakesSinceReview = false
  /// When wakes last bore out the phase.
  private var lastSteady: Nanoseconds

  /// Whether more threads are of no use, or that is being found out.
  var holdsGrowth: Bool { phase != .growing }

  init(at now: Nanoseconds) {
    (lastReview, lastSteady) = (now, now)
  }

  mutating func record(_ count: Int, of thread: PoolThreadID) {
    hasWakesSinceReview = true
    current.wakes += Double(count)
    wakesOfThreads[thread, default: 0] += Double(count)
  }

  /// The queue has had this many `threads` since the last review.
  mutating func review(threads: Int, at now: Nanoseconds) {
    let elapsed = Double(now - lastReview)
    lastReview = now
    current.time += elapsed
    current.threadTime += elapsed * Double(threads)
    if phase == .growing || hasWakesSinceReview && isSteady { lastSteady = now }
    hasWakesSinceReview = false
    // One long hold of a lock must not widen the queue, but a stall or a change of work does.
    if now - lastSteady > ThreadAllowance.stallTime { return resumeGrowth(settled: true) }
    let wakesDue = holdsGrowth ? current.time * level / 2 : 0
    guard current.time >= Self.shortestTime, max(current.wakes, wakesDue) >= Self.fewestWakes else {
      return
    }
    switch phase {
    case .growing:
      guard isLevelWithFewerThreads else { return keepSample() }
      if areWakesShared { return pause() }
    case .pausing:
      guard isSteady else { return resumeGrowth(settled: false) }
      guard current.isLong else { return }
      let hasGained = settledRate.map { current.rate > 1.3 * $0 } ?? true
      if hasGained { return resumeGrowth(settled: true) }
      (phase, level) = (.queueing, current.rate)
    case .queueing: break
    }
    if current.isLong { forgetHalf() }
  }

  /// A lock is held now for longer and now for less.
  private var isSteady: Bool { (level / 2..<level * 2).contains(current.rate) && areWakesShared }

  private var isLevelWithFewerThreads: Bool {
    let narrow = earlier.prefix { 2 * $0.threads <= current.threads }
    // Two or three threads that sleep independently can be level by chance.
    guard current.threads >= 4, !narrow.isEmpty else { return false }
    let before = narrow.reduce(Sample(), +).rate
    return (before / 1.5..<before * 1.5).contains(current.rate)
  }

  /// The rate is also level if the first few poll, and the others stay asleep.
  private var areWakesShared: Bool {
    let counts = wakesOfThreads.values.sorted(by: >)
    let total = counts.reduce(0, +)
    // Not every thread of a slow line has had a turn yet, and one turn is a few wakes.
    let few = Int(min(current.threads / 2, total / 4))
    return counts.prefix(few).reduce(0, +) < 0.8 * total
  }

  /// The rate must settle with no new threads in it.
  private mutating func pause() {
    (phase, level, current) = (.pausing, current.rate, Sample())
  }

  /// What the pause has shown replaces what was measured before it.
  private mutating func resumeGrowth(settled: Bool) {
    (phase, earlier, settledRate) = (.growing, [], settled ? current.rate : nil)
    keepSample()
  }

  private mutating func keepSample() {
    earlier.removeAll { [current] in $0.threads >= current.threads + 1 }
    if let same = earlier.last, same.threads + 1 > current.threads {
      earlier[earlier.count - 1] = same.halved + current
    } else {
      earlier.append(current)
    }
    (current, wakesOfThreads) = (Sample(), [:])
  }

  private mutating func forgetHalf() {
    wakesOfThreads = wakesOfThreads.compactMapValues { $0 < 0.1 ? nil : $0 / 2 }
    current = current.halved
  }
}
