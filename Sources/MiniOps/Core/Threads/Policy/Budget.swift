/// How many extra threads the program can afford.
///
/// Nothing says which thread holds what. So the extra threads are charged with all that the process
/// gains while any of them is at work, and are assumed to cost alike.
struct Budget {
  private static var memory: Int { 200_000_000 }
  /// An older reading would charge the extra threads with what the program did before they came.
  private static var shelfLife: Nanoseconds { .milliseconds(100) }

  /// Set whenever an extra thread runs. What the process gains while they all sleep is not theirs.
  var hasBeenDrawnOn = false
  /// The turns on extra threads that have shown their cost since the floors last held all the work.
  var pricedTurns = 0

  private var reading: (usage: Resources, time: Nanoseconds)?
  private var cost = Resources()
  /// The largest share that is used of any one resource's budget.
  private(set) var spent = 0.0
  /// The extra threads that the cost is known for.
  private var payers = 0
  /// The largest share that the process has lately gained between two readings, whoever gained it.
  /// It shows a change of work before the mean does, since the next operation may take as much.
  private var latestGain = 0.0
  /// The most extra threads that there have been while the cost ran up.
  private var peakExtras = 0
  /// The threads that would spend all of it, as of when they last proved dear. They may look free
  /// later, since an allocator keeps what is freed, and what other threads free is credited to them.
  private var provenLimit = Double.infinity
  private var timeOfProof: Nanoseconds = 0
  private var leftovers = Leftovers()

  /// What extra threads may hold in a process that holds `rest` without them.
  static func allowed(beside rest: Resources, limits: Resources) -> Resources {
    var allowed = limits.combined(with: rest) { ($0 - $1) / 2 }
    allowed.memory = min(allowed.memory, memory)
    return allowed
  }

  func isFresh(at now: Nanoseconds) -> Bool {
    reading.map { now - $0.time <= Self.shelfLife } ?? false
  }

  /// Whether `count` extra threads would use no more than this `share` of the budget.
  func affords(_ count: Int, within share: Double, at now: Nanoseconds) -> Bool {
    // A reading is always a little behind.
    let share = 0.9 * share
    return isFresh(at: now) && Double(count) <= provenLimit * share
      && spent * Double(max(count, payers, 1)) <= share * Double(max(payers, 1))
      && (!leftovers.areExceeded(by: count) || leftovers.fit(share - spent, at: now))
  }

  /// Whether the threads so far may have used leftovers, and thus say nothing of what the `count`th costs.
  func isUnpriced(_ count: Int) -> Bool { count > peakExtras && leftovers.areExceeded(by: count) }

  /// Whether so many turns may be under way whose cost has yet to show. One always may.
  func allows(trials: Int) -> Bool {
    trials == 1 || spent + latestGain * Double(trials) <= 1
  }

  /// One more extra thread makes `count`. It may be gone by the next reading.
  mutating func noteThread(making count: Int) {
    (hasBeenDrawnOn, peakExtras) = (true, max(peakExtras, count))
  }

  /// Takes in what the process holds, while `payers` of its `extras` have shown what they cost.
  mutating func record(
    _ usage: Resources, extras: Int, payers: Int, limits: Resources, at now: Nanoseconds
  ) {
    let old = reading?.usage ?? usage
    let isCharged = hasBeenDrawnOn && (extras > 0 || isFresh(at: now))
    (reading, self.payers) = ((usage, now), payers)
    if usage.isComplete { hasBeenDrawnOn = false }
    // The work that is waiting by now may be of another kind.
    if now - timeOfProof > .milliseconds(2_000) { forgetLimit() }

    cost = (isCharged ? cost.combined(with: usage.less(old), +) : cost).less(old.less(usage))
    let allowed = Self.allowed(beside: usage.less(cost), limits: limits)
    let (spentNow, gain) = (cost.share(of: allowed), usage.less(old).share(of: allowed))
    latestGain = max(isCharged && usage.isComplete ? latestGain / 2 : latestGain, min(gain, 4))

    guard extras > 0 || isCharged && spent < 0.5 else {
      leftovers.record(cost, leftBy: peakExtras, in: usage, limits: limits, at: now)
      (cost, spent, peakExtras) = (Resources(), 0, 0)
      return
    }
    (spent, peakExtras) = (spentNow, max(peakExtras, extras))
    if spent >= 0.5 { (provenLimit, timeOfProof) = (Double(max(peakExtras, 1)) / spent, now) }
    // Work that is this dear is no longer the kind that was priced.
    if isCharged && gain >= 0.5 { pricedTurns = 0 }
  }

  /// All the `extras` are blocked, and no more than this `share` had been spent when the last of them
  /// blocked. The rest was left by turns that have ended. Threads that never return would otherwise
  /// be charged with it for ever, and no work could run beside them.
  mutating func charge(_ extras: Int, noMoreThan share: Double, limits: Resources) {
    guard let (usage, now) = reading, share < 0.5 else { return }
    provenLimit = max(provenLimit, Double(extras + 1) / 0.7)
    guard spent > share + 0.05 else { return }
    let kept = cost.combined(with: cost) { amount, _ in Int(Double(amount) * share / spent) }
    leftovers.record(cost.less(kept), leftBy: peakExtras, in: usage, limits: limits, at: now)
    (cost, spent, peakExtras) = (kept, share, extras)
  }

  /// No work is waiting, and the next may be of another kind.
  mutating func forgetLimit() {
    provenLimit = .infinity
  }
}
