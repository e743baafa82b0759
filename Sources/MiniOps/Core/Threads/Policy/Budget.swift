/// What a process can run out of.
struct Resources: Equatable {
  static var unlimited: Resources {
    Resources(memory: .max, descriptors: .max, addressSpace: .max, threads: .max)
  }

  /// In bytes.
  var memory = 0
  var descriptors = 0
  /// In bytes.
  var addressSpace = 0
  /// With those of child processes, which count against the same limit.
  var threads = 0
  /// False for a reading that repeats an earlier count of the descriptors.
  var isComplete = true
}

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
  private var spent = 0.0
  /// The extra threads that the cost is known for.
  private var payers = 0
  /// The largest share that the process has lately gained between two readings, whoever gained it.
  /// It shows a change of work before the mean does, since the next operation may take as much.
  private var latestGain = 0.0
  /// The most extra threads that there have been while the cost ran up.
  private var mostExtras = 0
  /// The threads that would spend all of it, as of when they last proved dear. They may look free
  /// later, since an allocator keeps what is freed, and what other threads free is credited to them.
  private var provenLimit = Double.infinity
  private var leftovers = Leftovers()

  func isFresh(at now: Nanoseconds) -> Bool {
    reading.map { now - $0.time <= Self.shelfLife } ?? false
  }

  /// Whether `count` extra threads would use no more than this `share` of the budget.
  func affords(_ count: Int, within share: Double, at now: Nanoseconds) -> Bool {
    // A reading is always a little behind.
    let share = 0.9 * share
    return isFresh(at: now) && Double(count) <= provenLimit * share
      && spent * Double(max(count, payers, 1)) <= share * Double(max(payers, 1))
      && leftovers.allow(count, beside: payers, whichLeave: share - spent, at: now)
  }

  /// Whether so many turns may be under way whose cost has yet to show. One always may.
  func allows(trials: Int) -> Bool {
    trials == 1 || spent + latestGain * Double(trials) <= 1
  }

  /// One more extra thread makes `count`. It may be gone by the next reading.
  mutating func noteThread(making count: Int) {
    (hasBeenDrawnOn, mostExtras) = (true, max(mostExtras, count))
  }

  /// Takes in what the process holds, while `payers` of its `extras` have shown what they cost.
  mutating func record(
    _ usage: Resources, extras: Int, payers: Int, limits: Resources, at now: Nanoseconds
  ) {
    let old = reading?.usage ?? usage
    let isCharged = hasBeenDrawnOn && (extras > 0 || isFresh(at: now))
    (reading, self.payers) = ((usage, now), payers)
    if usage.isComplete { hasBeenDrawnOn = false }

    var (spentNow, gain) = (0.0, 0.0)
    func charge(_ cost: inout Int, was old: Int, is new: Int, limit: Int, most: Int = .max) {
      cost = max(0, cost + (isCharged ? new - old : min(0, new - old)))
      let left = limit - max(0, new - cost)
      let budget = Double(max(1, min(most, left / 2)))
      (spentNow, gain) = (
        max(spentNow, Double(cost) / budget), max(gain, Double(new - old) / budget)
      )
    }
    charge(
      &cost.memory, was: old.memory, is: usage.memory, limit: limits.memory, most: Self.memory)
    charge(
      &cost.descriptors, was: old.descriptors, is: usage.descriptors, limit: limits.descriptors)
    charge(
      &cost.addressSpace, was: old.addressSpace, is: usage.addressSpace, limit: limits.addressSpace)
    charge(&cost.threads, was: old.threads, is: usage.threads, limit: limits.threads)
    latestGain = max(isCharged && usage.isComplete ? latestGain / 2 : latestGain, min(gain, 4))

    guard extras > 0 || isCharged && spent < 0.5 else {
      leftovers.record(spentNow, leftBy: mostExtras, at: now)
      (cost, spent, mostExtras) = (Resources(), 0, 0)
      return
    }
    (spent, mostExtras) = (spentNow, max(mostExtras, extras))
    if spent >= 0.5 { provenLimit = Double(max(mostExtras, 1)) / spent }
    // Work that is this dear is no longer the kind that was priced.
    if isCharged && gain >= 0.5 { pricedTurns = 0 }
  }

  /// No work is waiting, and the next may be of another kind.
  mutating func forgetLimit() {
    provenLimit = .infinity
  }
}
