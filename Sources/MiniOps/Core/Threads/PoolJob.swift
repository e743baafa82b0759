/// What a client gives one of the pool's threads to do.
protocol PoolJob: Sendable {
  /// A request for a thread, before it is made into a job.
  associatedtype RawRequest

  /// The wait that it is for, which must hear whether it gets a thread.
  var wait: PoolWait? { get }

  #if os(Linux)
    /// It consumes the job, so that what that holds can go before the turn ends.
    consuming func run(in pool: ThreadPool<Self>, on thread: PoolThreadID, timeSlice: TimeSlice)
      -> TurnResult
  #endif
}

/// What the pool knows of one call of a blocking wait of MiniOps' own.
///
/// Sendable because the pool's lock guards every variable.
class PoolWait: @unchecked Sendable {
  enum Service: Equatable {
    case none
    /// It has asked for a thread for this client's work.
    case inLine(PoolClient.ID)
    /// A thread is running what it needs.
    case underWay
    /// The system has refused it a thread.
    case refused

    /// A wait in line goes on looking, since other threads may do that work and leave it needing more.
    var needsLooks: Bool { self != .underWay && self != .refused }
  }

  final var service = Service.none
  /// What the waiter is asleep on, while it is.
  final var latch: Latch?
  /// The waiter, if the wait's thread has its core.
  final var lender: PoolThreadID?
  /// When it may next be woken to look for work that it needs.
  final var nextLook: Nanoseconds = 0
  /// The clients that the review which woke it found waiting. That review's own grants take their
  /// requests out of line for a moment, which is just when the waiter looks.
  final var clientsLeftWaiting: Set<PoolClient.ID> = []
  /// How long the look that got it a thread took. Like the turn that it earns, it is real time.
  final var searchTime: Nanoseconds = 0

  final var isDearToSearch: Bool { searchTime > .milliseconds(1) }
}
