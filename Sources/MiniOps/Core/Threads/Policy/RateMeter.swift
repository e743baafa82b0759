/// How quickly a queue's operations get done.
struct Pace {
  /// In finishes per nanosecond.
  let rate: Double
  /// The nanoseconds that one takes, on average.
  let duration: Double
  /// The rate of other queues' blocked work meanwhile.
  let rateOfOthers: Double

  /// This rate over an earlier one. What it has won from other queues, or lost to them, does not count,
  /// since they may all be waiting for one lock.
  func gain(over before: Pace) -> Double {
    let (own, others) = (rate - before.rate, rateOfOthers - before.rateOfOthers)
    // The rate of far busier queues varies of its own accord by more than this one could win or lose.
    if 20 * abs(own) < rateOfOthers && 3 * abs(own) < abs(others) { return rate / before.rate }
    let offset = own > 0 ? max(-own, min(0, others)) : min(-own, max(0, others))
    return (rate + offset) / before.rate
  }
}

/// Measures a ``Pace`` over whole rounds, in each of which every thread finishes once.
/// Threads that start together finish in bursts, so part of a round would mislead.
struct RateMeter {
  /// Finishes that still reflect the previous number of threads.
  private var finishesToSkip: Int
  private let window: Int
  private var began: Nanoseconds?
  private var totalAtBeginning = 0
  private var count = 0
  private var busyTime: Nanoseconds = 0

  init(skipping finishes: Int, window: Int) {
    finishesToSkip = finishes
    self.window = window
  }

  /// How far the rate may be off by chance, as a fraction.
  var noise: Double { 1.5 / Double(count).squareRoot() }

  mutating func restart() {
    began = nil
    (count, busyTime) = (0, 0)
  }

  /// Returns the pace once it has seen enough. The `total` counts the blocked work of all queues.
  mutating func record(
    _ finishes: Int, of total: Int, taking duration: Nanoseconds, width: Int, at now: Nanoseconds
  ) -> Pace? {
    guard let began else {
      finishesToSkip -= finishes
      if finishesToSkip <= 0 { (began, totalAtBeginning) = (now, total) }
      return nil
    }
    count += finishes
    busyTime += duration
    let endsRound = count / width > (count - finishes) / width
    guard endsRound, count >= max(window == 1 ? 8 : 16, width) * window,
      now - began >= .milliseconds(5 * window)
    else { return nil }
    return Pace(
      rate: Double(count) / Double(now - began), duration: Double(busyTime) / Double(count),
      rateOfOthers: Double(max(0, total - totalAtBeginning - count)) / Double(now - began))
  }
}
