import Foundation
import MiniOpsCore
import MiniOpsExtras

/// An operation that runs other operations, its *children*, and finishes after all of them.
///
/// The children run in a queue of the group's own. The group holds one slot of the queue that it
/// was added to, and no thread. If it is freed without having started, it cancels its children.
public final class OperationGroup: Operation, ProgressReporting, @unchecked Sendable {
  private enum Stage {
    /// Children are reserved in the queue, which does not see them yet.
    case holding
    case running
    /// Every child has finished, and no more are taken.
    case closed
    /// The progress shows that too.
    case over
  }

  private static var defaultName: String { "OperationGroup" }

  /// Counts one unit for each child, which is complete once that has finished, cancelled or not.
  ///
  /// A group that finishes with no children counts as one unit.
  public let progress: Progress = .makeThreadSafe()

  // Sendable because `lock` guards every variable.
  private let cancelsOnFailure: Bool
  private let queue = OperationQueue()
  private let lock = Lock()
  private var stage = Stage.holding
  private var held: [Reservation] = []
  private var unfinished = LinkedList<Operation>()
  private var addedCount: Int64 = 0
  private var finishedCount: Int64 = 0
  /// Calls of `updateProgress()` that the thread inside it has yet to answer.
  private var publishRequests = 0
  /// Set while it runs. The group keeps itself alive, as one that is started by hand has no queue.
  private var running: (group: OperationGroup, wait: DeclaredWait, host: OperationQueue?)?
  /// Whether a thread is inside `finish()`.
  private var isFinishing = false
  /// The group around this one, if that thread is to publish for it next.
  private var parentToPublish: OperationGroup?
  /// Whether every operation below has been cancelled. Later ones are cancelled as they are added.
  private var isCancelledThroughout = false
  /// The first error, and the child that it came from or through.
  private var failure: (error: any Error, culprit: ObjectIdentifier)?
  /// The groups that a child's error was the first to reach, and the queues that it holds back, until
  /// that child has left its queue.
  private var failedGroups:
    (child: ObjectIdentifier, groups: [OperationGroup], held: [OperationQueue])?
  private weak var parent: OperationGroup?

  /// The first error that a child threw, here or in a nested group, from when that child finishes.
  ///
  /// A `CancellationError` does not count. Of the operations, only a `TaskOperation` can throw.
  public var firstError: (any Error)? { lock.withLock { failure?.error } }

  /// Creates a group that runs up to `limit` children at once. It traps if that is less than 1.
  public init(limit: Int) {
    cancelsOnFailure = false
    super.init()
    setUpQueue(limit: limit)
  }

  /// Does the same, and can make the group fail fast.
  ///
  /// If `cancelsOnFailure` is true, the child that sets ``firstError`` has the group cancel its
  /// other children, and those that are added later. The group itself is not cancelled.
  public init(limit: Int, cancelsOnFailure: Bool) {
    self.cancelsOnFailure = cancelsOnFailure
    super.init()
    setUpQueue(limit: limit)
  }

  private func setUpQueue(limit: Int) {
    requireArgument("limit", limit, of: "OperationGroup", limit > 0, use: "1 or more")
    queue.maxConcurrentOperationCount = limit
    queue.name = Self.defaultName
    queue.owningGroup = self
  }

  deinit {
    // Others may depend on a child, or wait for it.
    while unfinished.popFirst() != nil {}
    for reservation in held { reservation.operation.cancel() }
    queue.admit(held)
  }

  /// Adds a child, from any thread. It is cancelled if the group has been, or has failed fast.
  ///
  /// It traps if `child` is already in a queue or a group, executing or finished.
  ///
  /// - Returns: False if the group has finished, in which case `child` is left alone.
  @discardableResult
  public func add(_ child: Operation) -> Bool {
    let isOpen = lock.withLock {
      let isOpen = stage == .holding || stage == .running
      if isOpen { addedCount += 1 }
      return isOpen
    }
    guard isOpen else { return false }
    publish()

    let reservation = queue.reserve(child)
    if let group = child as? OperationGroup { group.lock.withLock { group.parent = self } }
    let (place, hasFailed) = lock.withLock { (unfinished.append(child), failure != nil) }
    // `cancel()` sets the flag and then reads the list, so one of the two cancels the child.
    if history.wasCancelled || cancelsOnFailure && hasFailed { child.cancel() }
    let watcher = Watcher { [weak self] event in
      if event == .finishing { self?.noteAnyFailure(of: place.element) }
      guard event == .finished else { return }
      self?.cancelOthersIfFailed(place.element)
      self?.countAsFinished(place)
    }
    if !child.attachWatcher(watcher) { countAsFinished(place) }

    let isHeld = lock.withLock {
      if stage == .holding { held.append(reservation) }
      return stage == .holding
    }
    if !isHeld { queue.admit([reservation]) }
    return true
  }

  /// Reports and traces also call the children's queue by it.
  public override var name: String? { didSet { queue.name = name ?? Self.defaultName } }

  /// Always true.
  public override var isAsynchronous: Bool { true }

  /// Always true.
  public override var isConcurrent: Bool { true }

  /// Whether the group and all its children have finished. A cancelled group waits for them too.
  public override var isFinished: Bool {
    hasFinishedForGood || super.isFinished && lock.withLock { stage == .over }
  }

  /// Lets the children start, at the group's quality of service unless they have their own.
  public override func start() {
    // The children of a cancelled group must pass through the queue as well, in order to finish.
    _ = beginWork()
    if hasFinishedForGood { return }
    let host = currentQueue
    queue.qualityOfService = effectiveQualityOfService(in: host)
    let wait = DeclaredWait.of(self, for: .queue(queue))
    // An operation that waits for this group's slot must not keep a resource from the children.
    host?.countSlotAwaitingOtherQueue(1)
    let isFirstCall = lock.withLock {
      guard stage == .holding && running == nil else { return false }
      running = (self, wait, host)
      return true
    }
    if !isFirstCall { host?.countSlotAwaitingOtherQueue(-1) }
    // Children are held until no earlier one is left, so that none overtakes another.
    while let batch = lock.withLock(takeHeldOrRun) { queue.admit(batch) }
    publish()
  }

  /// Cancels the group and every child, including those that are added later.
  public override func cancel() {
    // Groups nest to any depth, so this walks them with a stack of its own.
    var path: [(group: OperationGroup, children: IndexingIterator<[Operation]>)] = []
    func enter(_ group: OperationGroup) {
      // A group has one parent, so a ring of them can only lead back to the first.
      guard path.isEmpty || group !== self, let children = group.beginCancelling() else { return }
      path.append((group, children.makeIterator()))
    }
    enter(self)
    while !path.isEmpty {
      switch path[path.count - 1].children.next() {
      case let group as OperationGroup: enter(group)
      case let child?: child.cancel()
      case nil: path.removeLast().group.endCancelling()
      }
    }
  }

  /// Cancels the group alone, and returns the children. Returns nil if nothing is left to cancel.
  private func beginCancelling() -> [Operation]? {
    if lock.withLock({ isCancelledThroughout }) { return nil }
    // No child may run only because the group, or a child that it depends on, was cancelled first.
    queue.beginHoldingBackUncancelled()
    super.cancel()
    return lock.withLock { unfinished.elements }
  }

  private func endCancelling() {
    lock.withLock { isCancelledThroughout = true }
    queue.endHoldingBackUncancelled()
  }

  /// Passes the error of a child that is finishing up through the groups that have none yet.
  ///
  /// The child still has its slot and holds its dependents back, so nothing starts in its place.
  private func noteAnyFailure(of child: Operation) {
    guard let error = (child as? any TaskInput)?.failureAsInput, !(error is CancellationError)
    else { return }
    var failed: [OperationGroup] = []
    var held: [OperationQueue] = []
    var next: OperationGroup? = self
    while let group = next, group.fail(with: error, from: failed.last ?? child) {
      if group.cancelsOnFailure { held += group.holdBackQueues(outside: failed.last ?? child) }
      failed.append(group)
      next = group.lock.withLock { group.parent }
    }
    if !failed.isEmpty { lock.withLock { failedGroups = (ObjectIdentifier(child), failed, held) } }
  }

  /// Holds back the queues of this group and of those inside it, save for `culprit`, and returns them.
  private func holdBackQueues(outside culprit: Operation) -> [OperationQueue] {
    var (groups, visited) = ([self], 0)
    while visited < groups.count {
      let group = groups[visited]
      group.queue.beginHoldingBackUncancelled()
      let children = group.lock.withLock { group.unfinished.elements }
      groups += children.compactMap { $0 === culprit || $0 === self ? nil : $0 as? OperationGroup }
      visited += 1
    }
    return groups.map(\.queue)
  }

  /// Returns whether the error is the group's first.
  private func fail(with error: any Error, from culprit: Operation) -> Bool {
    lock.withLock {
      guard failure == nil else { return false }
      failure = (error, ObjectIdentifier(culprit))
      return true
    }
  }

  /// This waits until the child has left, since a `cancel()` override may need its slot.
  private func cancelOthersIfFailed(_ child: Operation) {
    let failed = lock.withLock {
      failedGroups?.child == ObjectIdentifier(child) ? failedGroups.take() : nil
    }
    for group in failed?.groups ?? [] where group.cancelsOnFailure {
      let (children, culprit) = group.lock.withLock {
        (group.unfinished.elements, group.failure?.culprit)
      }
      for other in children where ObjectIdentifier(other) != culprit { other.cancel() }
    }
    for queue in failed?.held ?? [] { queue.endHoldingBackUncancelled() }
  }

  /// The caller holds `lock`.
  private func takeHeldOrRun() -> [Reservation]? {
    defer { held = [] }
    guard held.isEmpty else { return held }
    if stage == .holding { stage = addedCount == finishedCount ? .closed : .running }
    return nil
  }

  private func countAsFinished(_ place: LinkedList<Operation>.Node) {
    lock.withLock {
      unfinished.remove(place)
      finishedCount += 1
      if stage == .running && finishedCount == addedCount { stage = .closed }
    }
    if (place.element as? OperationGroup)?.takeOverPublishing(for: self) != true { publish() }
  }

  /// Has the thread that is finishing this group publish for `parent` afterwards, if there is one.
  /// Doing that from inside the finish would recurse once for each group around this one.
  private func takeOverPublishing(for parent: OperationGroup) -> Bool {
    lock.withLock {
      if isFinishing { parentToPublish = parent }
      return isFinishing
    }
  }

  /// Brings `progress` up to date, and then finishes the group if it is closed.
  private func publish() {
    var next: OperationGroup? = self
    while let group = next { next = group.updateProgress() ? group.finish() : nil }
  }

  /// Returns whether the caller is to finish the group.
  ///
  /// Setting a progress runs its observers, so no lock may be held. Instead one thread at a time
  /// does it, and goes round again for any that came meanwhile.
  private func updateProgress() -> Bool {
    var requests = lock.withLock {
      publishRequests += 1
      return publishRequests == 1 ? 1 : 0
    }
    while requests > 0 {
      let (added, finished, isClosed) = lock.withLock {
        (addedCount, finishedCount, stage == .closed)
      }
      progress.totalUnitCount = isClosed ? max(added, 1) : added
      progress.completedUnitCount = isClosed ? max(added, 1) : finished
      // The requests stay unanswered, so nobody publishes again.
      if isClosed { return true }
      requests = lock.withLock {
        publishRequests -= requests
        return publishRequests
      }
    }
    return false
  }

  /// Returns the group to publish for next.
  private func finish() -> OperationGroup? {
    willChangeValue(forKey: "isFinished")
    let ended = lock.withLock {
      (stage, isFinishing) = (.over, true)
      return running.take()
    }
    ended?.wait.end()
    ended?.host?.countSlotAwaitingOtherQueue(-1)
    endWork()
    didChangeValue(forKey: "isFinished")
    return lock.withLock {
      isFinishing = false
      return parentToPublish.take()
    }
  }
}
