/// The count of one queue's workers, by what each is doing.
struct Crew {
  enum Role {
    /// Requested, and yet to ask for work.
    case arriving
    /// In user code, where it may stay for ever.
    case busy
    /// In user code too, asking `isReady` overrides again.
    case reasking
    /// Out of work, and staying awake a moment in case more comes.
    case lingering
    /// Napping while others get through the work, and due to look again soon.
    case standingBy
  }

  /// What a worker shows each time it asks for work.
  struct Badge {
    var role = Role.arriving
    let generation: UInt32
    /// The class of the thread that it runs on.
    let serviceClass: ServiceClass
    /// The crew's `startCount` when the worker last measured the queue's pace.
    var startsSeen: Int
  }

  private(set) var arriving = 0
  private(set) var busy = 0
  private(set) var reasking = 0
  private(set) var lingering = 0
  private(set) var standingBy = 0
  private var generation: UInt32 = 0
  /// Operations handed out so far.
  var startCount = 0

  /// Whether new work would be noticed without requesting a worker.
  ///
  /// One on standby counts only beside a busy one. Alone, it would delay work by a nap for nothing.
  var isAnyoneLooking: Bool { standingBy > 0 && busy > 0 || arriving > 0 || lingering > 0 }

  mutating func request(_ serviceClass: ServiceClass) -> Badge {
    arriving += 1
    return Badge(generation: generation, serviceClass: serviceClass, startsSeen: startCount)
  }

  /// Stops counting a worker while its next role is decided. Returns false if it was dismissed.
  @inline(__always)
  mutating func checkIn(_ badge: Badge) -> Bool {
    guard badge.generation == generation else { return false }
    count(-1, as: badge.role)
    return true
  }

  @inline(__always)
  mutating func checkOut(_ badge: inout Badge, as role: Role) {
    badge.role = role
    count(1, as: role)
  }

  /// Disowns every worker, for when the queue moves to other threads.
  mutating func dismissAll() {
    self = Crew(generation: generation &+ 1)
  }

  @inline(__always)
  private mutating func count(_ change: Int, as role: Role) {
    switch role {
    case .arriving: arriving &+= change
    case .busy: busy &+= change
    case .reasking: reasking &+= change
    case .lingering: lingering &+= change
    case .standingBy: standingBy &+= change
    }
  }
}

extension Crew {
  fileprivate init(generation: UInt32) {
    self.generation = generation
  }
}
