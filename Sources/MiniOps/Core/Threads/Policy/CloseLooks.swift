/// Says when reviews may come more often than 1% of a core would allow.
///
/// A body that computes and then sleeps leaves its core idle until a review sees that. So each thread
/// that blocks or begins a trial earns time for *close looks*, since more are likely to follow it.
struct CloseLooks {
  /// The time between two as a multiple of their cost, for a tenth of a core and for an ordinary review.
  private static var spacings: ClosedRange<Nanoseconds> { 10...200 }

  static func shortestInterval(costing cost: Nanoseconds) -> Nanoseconds {
    cost * spacings.lowerBound
  }

  /// The processor time that is left for them.
  private var credit: Nanoseconds = 0
  /// What the last review took.
  private var cost: Nanoseconds = 0
  private var spacing = spacings.upperBound
  private var trialDelay: Nanoseconds = 1
  /// Whether a review has seen what a trial costs, since ``delayForTrial()`` was last asked.
  var hasPricedTrial = true

  /// The time between two, or nil if it is no less than between ordinary reviews.
  var interval: Nanoseconds? { spacing < Self.spacings.upperBound ? cost * spacing : nil }

  mutating func earn() {
    credit = min(credit + .microseconds(400), .milliseconds(4))
    spacing = Self.spacings.lowerBound
  }

  mutating func spend(_ cost: Nanoseconds) {
    (self.cost, credit) = (cost, max(0, credit - max(cost, .microseconds(20))))
    // They thin out by steps, or a body that just outlasts the credit would idle a core for far longer
    // than it used it.
    if credit == 0 { spacing = min(spacing * 3 / 2, Self.spacings.upperBound) }
  }

  /// When to look at a trial that has just begun, as a multiple of the shortest interval.
  ///
  /// A look at the same point of each short body could always miss its cost. So the delay goes through 1,
  /// 2, 4 and 8 until a look sees that.
  mutating func delayForTrial() -> Nanoseconds {
    if !hasPricedTrial { trialDelay = trialDelay == 8 ? 1 : 2 * trialDelay }
    hasPricedTrial = false
    return trialDelay
  }
}
