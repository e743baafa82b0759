/// The pool's decisions: which worker gets a lane, and how many lanes there are.
///
/// Like `Scheduler` it has no threads. About one lane a core may compute. Blocked lanes do not
/// count against that, so each one makes room for another.
struct LaneBoard {
  /// The workers and lanes of one service class.
  private struct Tier {
    /// Oldest first, from `head` on.
    var workers: [(ticket: Int, worker: Worker)?] = []
    var head = 0
    /// Lanes that are waking, and will ask for a worker.
    var waking = 0
    /// Lanes that are waking or running a worker.
    var awake = 0
    /// Those of them that are blocked.
    var blocked = 0
    var idle: [Lane] = []

    var waiting: Int { workers.count - head }
    var computing: Int { awake - blocked }

    mutating func popWorker() -> Worker? {
      let worker = workers[head].take()?.worker
      head += 1
      if head * 2 >= workers.count {
        workers.removeFirst(head)
        head = 0
      }
      return worker
    }
  }

  /// Leaves Dispatch some of its 255 threads.
  static var laneLimit: Int { 200 }

  private let width: Int
  private var tiers = [Tier](repeating: Tier(), count: ServiceClass.allCases.count)
  private var lastTicket = 0
  private(set) var awakeLanes: [Lane] = []

  init(coreCount: Int) {
    // Two even on one core, so that one long computation does not hold up every other queue.
    width = max(2, coreCount)
  }

  /// Whether some worker has no lane on its way.
  var isShortOfLanes: Bool { tiers.contains { $0.waiting > $0.waking } }

  mutating func enqueue(_ worker: Worker) {
    lastTicket += 1
    tiers[worker.badge.serviceClass.index].workers.append((lastTicket, worker))
  }

  /// Picks a lane for the caller to wake, if a worker needs one and there is room.
  mutating func laneToWake() -> Lane? {
    guard let serviceClass = classToServe(asking: nil) else { return nil }
    let lane = tiers[serviceClass.index].idle.popLast() ?? Lane(serviceClass)
    tiers[serviceClass.index].waking += 1
    tiers[serviceClass.index].awake += 1
    awakeLanes.append(lane)
    return lane
  }

  /// The next worker for `lane` to run. If there is none, the lane retires.
  mutating func nextWorker(for lane: Lane, isWaking: Bool) -> Worker? {
    let index = lane.serviceClass.index
    if isWaking { tiers[index].waking -= 1 }
    if classToServe(asking: lane) == lane.serviceClass { return tiers[index].popWorker() }

    setBlocked(false, for: lane)
    tiers[index].awake -= 1
    tiers[index].idle.append(lane)
    awakeLanes.removeAll { $0 === lane }
    return nil
  }

  /// Takes in a survey. Lanes that have retired since it began are left alone.
  mutating func noteBlocked(_ blocked: Set<ObjectIdentifier>) {
    for lane in awakeLanes { setBlocked(blocked.contains(ObjectIdentifier(lane)), for: lane) }
  }

  private mutating func setBlocked(_ isBlocked: Bool, for lane: Lane) {
    guard lane.isBlocked != isBlocked else { return }
    lane.isBlocked = isBlocked
    tiers[lane.serviceClass.index].blocked += isBlocked ? 1 : -1
  }

  /// The class of the oldest worker that may have a lane, not counting the one that is `asking`.
  private func classToServe(asking lane: Lane?) -> ServiceClass? {
    let awake = awakeLanes.count - (lane == nil ? 0 : 1)
    let isAskerComputing = lane?.isBlocked == false
    let computing = tiers.reduce(isAskerComputing ? -1 : 0) { $0 + $1.computing }
    guard awake < Self.laneLimit else { return nil }

    var oldest: (ticket: Int, serviceClass: ServiceClass)?
    for index in tiers.indices where tiers[index].waiting > 0 {
      guard let serviceClass = ServiceClass(rawValue: UInt8(index)),
        let ticket = tiers[index].workers[tiers[index].head]?.ticket
      else { continue }
      // A lane that is already awake takes a worker rather than leave it to one that is waking.
      let isOwn = serviceClass == lane?.serviceClass
      guard isOwn || tiers[index].waiting > tiers[index].waking else { continue }
      // A class with no lane at work may exceed the width, so that another cannot shut it out.
      let hasNoLane = tiers[index].computing == (isOwn && isAskerComputing ? 1 : 0)
      let hasRoom = computing < (hasNoLane ? width * 2 : width) || isOwn && lane?.isBlocked == true
      if hasRoom && ticket < oldest?.ticket ?? .max { oldest = (ticket, serviceClass) }
    }
    return oldest?.serviceClass
  }
}
