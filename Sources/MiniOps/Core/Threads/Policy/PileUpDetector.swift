/// Tells when work piles up, so that the oldest must go first.
///
/// On Foundation it always does, and programs come to rely on that. It keeps a producer close to its
/// consumer, and finishes one job before the next opens its files. A round robin would let those pile up.
/// The sign of that is a process that grows much while queues compete.
struct PileUpDetector {
  private static var allowedMemory: Int { 64_000_000 }

  /// How far one resource has grown, as a share of what is allowed.
  private struct HighWaterMark {
    private var highest: Double?

    var hasBeenPassed: Bool { highest != nil }

    /// Returns whether `growth` is too much. Once it has been, that takes a quarter more each time.
    /// A mark that `recedes` comes down again with what is given back.
    mutating func raise(to growth: Int, of allowed: Int, recedes: Bool = false) -> Bool {
      let share = Double(growth) / Double(allowed)
      if recedes { highest = highest.map { min($0, max(share, 0.75)) } }
      guard share > highest.map({ $0 + 0.25 }) ?? 1 else { return false }
      highest = share
      return true
    }
  }

  /// What the process held when the queues began to compete.
  private var base = Resources()
  private var lastReading: Nanoseconds?
  private var competitionBegan: Nanoseconds = 0
  var nextReading = Nanoseconds.min
  private var memory = HighWaterMark()
  private var descriptors = HighWaterMark()
  /// How long a finding holds. It lapses in case the growth had another cause, and is longer each time.
  private var holdTime = Nanoseconds.milliseconds(60)
  private var pilingUpUntil = Nanoseconds.min

  init(base: Resources = Resources(), since time: Nanoseconds = 0) {
    (self.base, competitionBegan) = (base, time)
  }

  func isPilingUp(at now: Nanoseconds) -> Bool { now < pilingUpUntil }

  /// A producer can open all the files that it may within milliseconds. So when the round robin begins or resumes,
  /// readings come after 1, 2, 4 ms and so on.
  var deadlineForReading: Nanoseconds {
    let began = max(competitionBegan, pilingUpUntil)
    return lastReading.map { began + max(.milliseconds(1), 2 * ($0 - began)) } ?? .max
  }

  /// Takes in what the process holds while queues compete. Returns whether it has gained too much.
  @discardableResult
  mutating func record(_ usage: Resources, limits: Resources, at now: Nanoseconds) -> Bool {
    let haveJustBegun = lastReading.map { now - $0 > .milliseconds(1_000) } ?? true
    // Memory that has been given back was no pile. Descriptors can run out before the next reading,
    // so they get no second chance.
    let isGivenBack = usage.less(base).memory < Self.allowedMemory / 4 && !descriptors.hasBeenPassed
    if haveJustBegun {
      self = PileUpDetector(base: usage, since: now)
    } else if isGivenBack {
      self = PileUpDetector(base: base, since: isPilingUp(at: now) ? now : competitionBegan)
    }
    lastReading = now

    let (growth, spare) = (usage.less(base), limits.less(base))
    let hasMoreMemory = memory.raise(to: growth.memory, of: Self.allowedMemory)
    // Otherwise each pile of open files could be higher than the last.
    let hasMoreDescriptors = descriptors.raise(
      to: growth.descriptors, of: max(1, spare.descriptors / 4), recedes: true)
    guard hasMoreMemory || hasMoreDescriptors else { return false }
    if !isPilingUp(at: now) { holdTime *= 8 }
    pilingUpUntil = now + holdTime
    return true
  }
}
