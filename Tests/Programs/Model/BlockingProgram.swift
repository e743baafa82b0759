/// A program whose operations compute, block and hold resources, as a test of a thread pool.
///
/// It has finished when the main thread has got through its steps, and every body and completion
/// block that does not park has ended. Times are in microseconds.
public struct BlockingProgram: Sendable, Equatable {
  /// What the program runs on.
  public struct Machine: Sendable, Equatable {
    /// The cores that affinity allows.
    public var cores: Int
    /// The cores' worth of time that the program and its children may use, if that is less.
    public var quota: Int?
    /// The most descriptors that the program may hold.
    public var descriptorLimit: Int

    /// Creates a machine.
    public init(cores: Int, quota: Int? = nil, descriptorLimit: Int = 1_024) {
      self.cores = cores
      self.quota = quota
      self.descriptorLimit = descriptorLimit
    }
  }

  /// A quality of service, from the lowest.
  public enum Quality: Int, CaseIterable, Sendable {
    case background, utility, `default`, userInitiated, userInteractive
  }

  /// One queue, or several that are alike.
  public struct QueueGroup: Sendable, Equatable {
    /// How many queues there are.
    public var count: Int
    /// The limit of each, or nil for the default.
    public var limit: Int?
    /// The quality of service of each.
    public var quality: Quality
    /// The quality of service that is set on their operations, if any.
    public var qualityOfOperations: Quality?

    /// Creates a group.
    public init(
      count: Int = 1, limit: Int? = nil, quality: Quality = .default,
      qualityOfOperations: Quality? = nil
    ) {
      self.count = count
      self.limit = limit
      self.quality = quality
      self.qualityOfOperations = qualityOfOperations
    }
  }

  /// Operations that are alike. They are dealt to the queues of a group in turn, from its first.
  public struct Batch: Sendable, Equatable {
    /// How many operations there are.
    public var count: Int
    /// An index into ``BlockingProgram/groups``.
    public var group: Int
    /// What each operation does.
    public var body: [Step]
    /// What its completion block does, if it has one.
    public var completion: [Step]?

    /// Creates a batch.
    public init(_ count: Int, to group: Int, body: [Step], completion: [Step]? = nil) {
      self.count = count
      self.group = group
      self.body = body
      self.completion = completion
    }
  }

  /// One thing for a thread to do. Locks, rendezvous, flags and semaphores are named by numbers,
  /// and no two share one.
  public enum Step: Sendable, Equatable {
    /// Uses this much processor time.
    case compute(Int)
    case sleep(Int)
    /// Holds them until the body or completion block ends.
    case hold(megabytes: Int, descriptors: Int)
    /// Takes the steps while it holds a lock.
    case withLock(Int, [Step])
    /// Blocks until `parties` threads have come to this rendezvous. Later ones pass at once.
    case meet(Int, parties: Int)
    /// Sets a flag, for good.
    case set(Int)
    /// Blocks until a flag is set.
    case waitFor(Int)
    /// Computes until a flag is set.
    case spinOn(Int)
    /// Adds one to a semaphore, which begins at zero.
    case signal(Int)
    /// Blocks until it can take one from a semaphore.
    case take(Int)
    case add(Batch)
    /// Waits for the bodies in one of the queue's own waits.
    case addAndWait(Batch)
    /// Blocks while a child process uses this much processor time.
    case runChild(Int)
    /// Blocks for ever.
    case park
  }

  /// What it runs on.
  public var machine: Machine
  /// Its queues.
  public var groups: [QueueGroup]
  /// What the main thread does.
  public var main: [Step]

  /// Creates a program.
  public init(machine: Machine, groups: [QueueGroup], main: [Step]) {
    self.machine = machine
    self.groups = groups
    self.main = main
  }
}

extension [BlockingProgram.Step] {
  /// Whether a thread that takes these steps never gets to their end.
  public var parks: Bool {
    contains { step in
      if case .withLock(_, let steps) = step { steps.parks } else { step == .park }
    }
  }
}
