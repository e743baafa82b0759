/// What extra threads have left behind, such as a cache for each thread or a pool of connections.
///
/// The next burst uses that again, so its first threads look free, and it would spend a whole budget on
/// further ones. So further ones must fit the budget together with the leftovers.
struct Leftovers {
  /// Less than this share of the budget for each thread is ignored, since even the widest queue
  /// could afford that.
  private static var dearShare: Double { 0.01 }
  /// They may be the program's own data. So now and then a burst may go further, for as long as that
  /// is all but free, and they count as no more than this.
  private static var shareDuringTry: Double { 0.62 }

  /// What the process held before the first of them was left.
  private var base = Resources()
  private var amount = Resources()
  /// The amount, as a share of the budget.
  private var share = 0.0
  /// The most extra threads in a burst that left some.
  private var peakExtras = 0
  private var nextTry = Nanoseconds.min
  private var pause = Nanoseconds.milliseconds(1_000)

  /// Whether `count` extra threads would be more than left these, so that some must get their own.
  func areExceeded(by count: Int) -> Bool { share > 0 && count > peakExtras }

  /// Whether they fit the `room` that a burst has left in the budget.
  func fit(_ room: Double, at now: Nanoseconds) -> Bool {
    room >= (now < nextTry ? share : min(share, Self.shareDuringTry))
  }

  /// Every extra thread is idle or blocked. The process holds `usage`, which includes the `gain` of a last burst of
  /// so many `extras`.
  mutating func record(
    _ gain: Resources, leftBy extras: Int, in usage: Resources, limits: Resources,
    at now: Nanoseconds
  ) {
    if share == 0 { base = usage.less(gain) }
    let allowed = Budget.allowed(beside: base, limits: limits)
    if extras > peakExtras, gain.share(of: allowed) >= Self.dearShare * Double(extras - peakExtras)
    {
      if share > Self.shareDuringTry && now >= nextTry {
        (nextTry, pause) = (now + pause, pause * 8)
      }
      (amount, peakExtras) = (amount.combined(with: gain, +), extras)
    }
    amount = amount.combined(with: usage.less(base), min)
    share = amount.share(of: allowed)
    if share < Self.dearShare { self = Leftovers() }
  }
}
