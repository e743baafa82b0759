/// What extra threads have left behind, such as a cache for each thread or a pool of connections.
///
/// The next burst uses that again, so its first threads look free, and it would spend a whole budget on
/// further ones. So beyond the most that there have been, the leftovers count against the budget too.
struct Leftovers {
  /// With less for each, the widest queue would still be within the budget.
  private static var dearShare: Double { 0.01 }
  /// They may be the program's own data. So now and then a burst may go further, for as long as that
  /// is all but free, and they count as no more than this.
  private static var shareDuringTry: Double { 0.62 }

  /// As a share of the budget.
  private var share = 0.0
  private var mostExtras = 0
  private var nextTry = Nanoseconds.min
  private var pause = Nanoseconds.milliseconds(1_000)

  /// Whether there may be `count` extra threads, when the `payers` among them leave this `room` in the
  /// budget. Further ones come one at a time, since the first say nothing of their cost.
  func allow(_ count: Int, beside payers: Int, whichLeave room: Double, at now: Nanoseconds) -> Bool
  {
    share == 0 || count <= mostExtras
      || count <= payers + 1 && room >= (now < nextTry ? share : min(share, Self.shareDuringTry))
  }

  /// The last of a burst's `extras` is idle, and the process still holds this much of what they gained.
  mutating func record(_ gain: Double, leftBy extras: Int, at now: Nanoseconds) {
    guard extras > mostExtras, gain >= Self.dearShare * Double(extras - mostExtras) else { return }
    if share > Self.shareDuringTry { (nextTry, pause) = (now + pause, pause * 8) }
    (share, mostExtras) = (share + gain, extras)
  }
}
