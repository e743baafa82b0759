import Dispatch
import Foundation
import Synchronization

/// Runs operations as they become ready, highest priority first, under a concurrency limit.
///
/// A queue stays alive while it has operations. It holds no thread while it has none to run.
open class OperationQueue: NSObject, ProgressReporting, @unchecked Sendable {
  // Sendable because `schedulerLock` guards every variable, and the scheduling records of the
  // operations.

  // What an adding thread reads, kept apart from the reference count and from what workers write.
  private final let firstGap = CacheLineGap()
  final let progressSwitch = SharedFlag()
  /// Copies of two of the scheduler's settings, to be read without the lock.
  final let qosCopy = Atomic<UInt8>(QoS.default.rawValue)
  final let limitCopy = Atomic<Int>(-1)
  /// It changes only until work has started, so the explorer need not see it.
  final let firstQoSCopy = Synchronization.Atomic<UInt8>(QoS.default.rawValue)
  /// Whether it was created inside a simulation.
  final let isSimulated: Bool = Simulated.current != nil
  /// Kept here so that adding an operation need not check that a global has been initialized.
  final let tracing = Tracing.shared
  /// Tells queues apart for the life of the process. An address would not, as those are reused.
  final let serial = Tracing.shared.nextSerial()
  final let inbox = Inbox()
  /// A stale value only puts off a search, so the explorer need not see it.
  final let mayHaveDeclaredWaits = Synchronization.Atomic<Bool>(false)
  private final let idleStorage = IdleStorage()
  /// The state of key-value observing. It has no size on Linux.
  final let observing = QueueObservingState()

  private final let secondGap = CacheLineGap()
  /// What a waiter spins on. It is true while the line is empty and the inbox closed.
  final let emptyFlag = Atomic<Bool>(true)

  private final let thirdGap = CacheLineGap()
  /// A copy of `emptyFlag`, so that an event need not read the cache line that waiters spin on.
  @exclusivity(unchecked) final var wasEmpty = true
  /// Cuts short a worker's spinning.
  final let wakeFlag = Atomic<Bool>(false)
  final let schedulerLock = Lock()
  @exclusivity(unchecked) final var scheduler = Scheduler()
  /// Keeps the queue alive while it has operations.
  @exclusivity(unchecked) final var selfReference: OperationQueue?
  @exclusivity(unchecked) final var executor: any QueueExecutor = Platform.sharedExecutor
  @exclusivity(unchecked) final var storedProgress: QueueProgress?
  @exclusivity(unchecked) final var storedName: String?
  /// The operation whose children this runs. It is set before any other thread has the queue.
  package final weak var owningGroup: Operation?

  /// Creates a queue with the default limit.
  public override init() {
    super.init()
    (scheduler.queue, scheduler.executorKind) = (.passUnretained(self), executor.kind)
    // A watchdog would hold operations and call their getters at moments that no seed decides.
    if isSimulated { joinCurrentSimulation() } else { joinWatchdog() }
  }

  // MARK: Adding

  // Marking these parameters `consuming` would save a retain. But overrides leave the mark out, and
  // that mismatch can crash the optimizer in the user's module.

  /// Adds an operation. It traps if `op` is already in a queue, executing or finished.
  open func addOperation(_ op: Operation) {
    traced(as: .add) {
      changingOperationsObservably { add(.operation(op.makeSubmission(to: self))) }
    }
  }

  /// Adds a closure as a ``BlockOperation``, which an override of the other `addOperation` is given.
  open func addOperation(_ block: @escaping @Sendable () -> Void) {
    guard mustSeeEachOperation else { return add(.closure(Closure(run: block))) }
    traced(as: .addClosure) {
      let operation = BlockOperation(block: block)
      operation.storedPreferences.setQoS(qos, inherited: true)
      addOperation(operation)
    }
  }

  /// Adds operations, and ranks them all before any starts.
  ///
  /// - Parameters:
  ///   - ops: Operations that are not in a queue, executing or finished.
  ///   - wait: Whether to block this thread until they have all finished.
  open func addOperations(_ ops: [Operation], waitUntilFinished wait: Bool) {
    traced(as: .addBatch(waits: wait)) {
      changingOperationsObservably { add(ops) }
      if wait { blockUntilFinished(ops) }
    }
  }

  /// Adds a closure that runs after all that was added before it, and before all that comes after.
  open func addBarrierBlock(_ barrier: @escaping @Sendable () -> Void) {
    traced(as: .add) { add([Barrier(barrier)]) }
  }

  /// Whether a subclass, a trace, a simulation or an observer is owed an operation for a closure.
  @inline(__always)
  private final var mustSeeEachOperation: Bool {
    type(of: self) != OperationQueue.self || tracing.isOn || isSimulated
      || QueueObservingState.isSupported
  }

  // MARK: Managing

  /// Calls `cancel()` on every operation, and drops the barriers that have not started.
  open func cancelAllOperations() {
    if !isMainQueue { cancelAll() }
  }

  /// Blocks this thread until the queue is empty, of barriers too.
  @available(*, noasync, message: "Use completionBlock or a dependent Operation instead")
  open func waitUntilAllOperationsAreFinished() {
    traced(as: .wait) { blockUntilEmpty() }
  }

  // Apple platforms declare these three as `dynamic`, in AppleNames.swift.
  #if !canImport(ObjectiveC)
    /// The operations that have not finished, in the order added. It may be out of date at once.
    public final var operations: [Operation] { listedOperations }

    /// The number of operations that have not finished. It may be out of date at once.
    public final var operationCount: Int { listedOperationCount }

    /// Whether the queue has stopped giving out slots. Operations that have one carry on.
    open var isSuspended: Bool {
      get { isSchedulerSuspended }
      set { isSchedulerSuspended = newValue }
    }
  #endif

  /// Counts one unit for each operation that runs, once its `totalUnitCount` has been set.
  open var progress: Progress { requireProgress() }

  // MARK: Settings

  /// The limit that leaves concurrency to the number of threads.
  public static let defaultMaxConcurrentOperationCount: Int = -1

  /// The most operations that may be between start and finish: 0 starts none and 1 is serial.
  ///
  /// It traps on a negative number other than ``defaultMaxConcurrentOperationCount``.
  open var maxConcurrentOperationCount: Int {
    get { limit ?? Self.defaultMaxConcurrentOperationCount }
    set {
      if newValue < Self.defaultMaxConcurrentOperationCount {
        Misuse.negativeLimit(newValue, on: self)
      }
      if !isMainQueue { traced(as: .change) { limit = newValue < 0 ? nil : newValue } }
    }
  }

  /// A label for error messages, reports and traces.
  open var name: String? {
    get { nameOrDefault }
    set { if !isMainQueue { schedulerLock.withLock { storedName = newValue ?? "" } } }
  }

  /// The quality of service for operations that have none of their own.
  open var qualityOfService: QualityOfService {
    get { qos.qualityOfService }
    set { if !isMainQueue { qos = QoS(newValue) } }
  }

  /// A Dispatch queue to start every operation on. Setting it traps if the queue has operations.
  open var underlyingQueue: DispatchQueue? {
    get { (currentExecutor as? DispatchExecutor)?.queue }
    set {
      guard !isMainQueue else { return }
      setExecutor(newValue.map { DispatchExecutor(queue: $0) } ?? usualExecutor)
    }
  }

  // MARK: Well-known queues

  /// The serial queue that runs on `DispatchQueue.main`. Its settings cannot be changed.
  open class var main: OperationQueue { Simulated.current?.mainQueue ?? mainQueue }

  /// ``main`` on the main thread, and elsewhere the queue that started the running operation.
  open class var current: OperationQueue? {
    Thread.isMainThread && Simulated.current == nil
      ? main : ThreadState.current.running?.queue.takeUnretainedValue()
  }
}
