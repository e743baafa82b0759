/// How a worker comes to ask for its next assignment.
enum Intent {
  case work
  /// To work unless the others are doing fine without it, this long after it last measured.
  case workIfUseful(elapsed: Nanoseconds)
  /// To give up its thread.
  case leave
}

enum Assignment {
  case start(Entry)
  /// Ask the `isReady` overrides of the vetoed again.
  case reask
  case linger
  case standBy
  case leave
}

// The rule that keeps a queue live: whenever there is work to hand out, some worker that is not in
// user code is on its way to look. Every event ends by checking it, including a worker's own taking
// of an operation, so the next worker is requested before the first can block.
extension Scheduler {
  /// Operations that start closer together than this gain less from a second worker than the two
  /// would lose to each other at the lock.
  private static var crowdedPace: Nanoseconds { 1_200 }

  /// At this pace, a worker that left would be called back at once, and that costs a wake-up.
  private static var briskPace: Nanoseconds { .microseconds(20) }

  @inline(__always)
  mutating func requestWorkerIfNeeded() -> Crew.Badge? {
    if crew.isAnyoneLooking { return nil }
    if let next = nextToStart { return crew.request(serviceClass(of: next)) }
    return shouldReask ? crew.request(serviceClass) : nil
  }

  @inline(__always)
  mutating func assign(_ badge: inout Crew.Badge, _ intent: Intent, mayLinger: Bool) -> Assignment {
    guard crew.checkIn(badge) else { return .leave }
    let next = nextToStart

    switch intent {
    case .work: break
    case .leave: return .leave
    case .workIfUseful(let elapsed):
      let starts = crew.startCount - badge.startsSeen
      badge.startsSeen = crew.startCount
      if isSpare(badge, hasWork: next != nil || shouldReask, starts: starts, within: elapsed) {
        guard crew.standingBy == 0 else { return .leave }
        crew.checkOut(&badge, as: .standingBy)
        return .standBy
      }
    }

    if let next {
      // A worker of the right class is requested in its place.
      guard serviceClass(of: next) == badge.serviceClass else { return .leave }
      start(next)
      crew.startCount &+= 1
      crew.checkOut(&badge, as: .busy)
      return .start(next)
    }
    if shouldReask {
      mayVetoesBeStale = false
      crew.checkOut(&badge, as: .reasking)
      return .reask
    }
    guard mayLinger && crew.lingering == 0 else { return .leave }
    crew.checkOut(&badge, as: .lingering)
    return .linger
  }

  /// Whether the other workers are starting operations so quickly that this one is not needed.
  private func isSpare(_ badge: Crew.Badge, hasWork: Bool, starts: Int, within elapsed: Nanoseconds)
    -> Bool
  {
    let isCovered =
      crew.busy > 0 || crew.lingering > 0
      || badge.role == .standingBy && (crew.arriving > 0 || !hasWork)
    let pace = hasWork ? Self.crowdedPace : Self.briskPace
    return isCovered && elapsed < Nanoseconds(starts) * pace
  }

  /// An override may turn true without notifying, so it is asked again when ready work runs out.
  @inline(__always)
  private var shouldReask: Bool {
    !vetoed.isEmpty && mayVetoesBeStale && ready.isEmpty && slotted.isEmpty && !isSuspended
      && slotsInUse < limit ?? .max && crew.reasking == 0
  }

  @inline(__always)
  private func serviceClass(of entry: Entry) -> ServiceClass {
    entry.seat.serviceClass == .default ? serviceClass : entry.seat.serviceClass
  }
}
