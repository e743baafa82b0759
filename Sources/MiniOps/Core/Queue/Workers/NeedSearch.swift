/// One search, depth first, for the queued work that must finish before a ``KnownWait`` can end.
///
/// It follows whatever is known to hold an operation up: its dependencies, the work ahead of it, the holders
/// of what its gate needs, and the waits that groups and tasks declare. A thread that blocks has a search of its own.
///
/// The wait has only one thread, which could block for ever in work that it can do without. So where one of
/// several finishes would be enough, the search does no more than to see that one of them has started.
struct NeedSearch {
  enum Step {
    /// Find what must finish before it can start, and then visit it.
    case follow(Operation)
    case followIfAlive(WeakOperation)
    case visit(Operation)
    /// Visit all of the queue's work.
    case drain(OperationQueue)
    /// Follow the operations there that may be held up.
    case scan(OperationQueue, LinePart, after: WeakOperation?)
    case wait(DeclaredWait)
    case obstacle(Obstacle)
    /// Follow these in order, until one has started.
    case startOne(of: ArraySlice<Operation>, after: Operation?)
  }

  /// Each edge, wait, holder and entry of a line counts against it. At zero no more are followed.
  private(set) var left: Int
  private let latch: Latch?
  private var stack: [Step] = []
  /// An address that is used again hides something only until the next search.
  private var seen: Set<ObjectIdentifier> = []
  private var seenObstacles: Set<Obstacle.ID> = []
  private var scannedParts: [ObjectIdentifier: [LinePart]] = [:]

  /// The search stops once `latch` opens.
  init(examining count: Int, until latch: Latch?) { (left, self.latch) = (count, latch) }

  /// Visits each operation after those that it needs. A nil operation stands for all of the queue's.
  ///
  /// - Returns: False if `visit` did, or the latch has opened.
  mutating func run(from first: Step, _ visit: (OperationQueue, Operation?) -> Bool) -> Bool {
    stack.append(first)
    while let step = stack.popLast() {
      if latch?.isOpen == true { return false }
      switch step {
      case .follow(let operation): follow(operation)
      case .followIfAlive(let weak):
        if let operation = weak.operation { follow(operation) }
        left -= min(left, 1)
      case .visit(let operation):
        guard !operation.hasFinishedForGood else { continue }
        let queue = operation.currentQueue
        if let queue, !visit(queue, operation) { return false }
        followWhatIsLeft(of: operation, in: queue)
      case .drain(let queue):
        guard visit(queue, nil) else { return false }
        beginScan(of: .all, in: queue)
      case .scan(let queue, let part, let previous): scan(part, in: queue, after: previous)
      case .wait(let wait): follow(wait)
      case .obstacle(let obstacle): follow(obstacle)
      case .startOne(let alternatives, let previous): startOne(of: alternatives, after: previous)
      }
    }
    return true
  }

  private mutating func follow(_ operation: Operation) {
    if operation.hasFinishedForGood { return }
    guard !operation.isReadyByDefault || operation.isGated else {
      return stack.append(.visit(operation))
    }
    guard seen.insert(ObjectIdentifier(operation)).inserted else { return }
    stack.append(.visit(operation))
    if operation.isReadyByDefault {
      push(operation.startGate?.status.obstacles ?? [], as: Step.obstacle)
    } else {
      push(operation.linkedDependencies(atMost: left), as: Step.follow)
    }
  }

  /// Its own waits if it has started, which the visit may just have done. Otherwise the work ahead of it.
  private mutating func followWhatIsLeft(of operation: Operation, in queue: OperationQueue?) {
    guard !operation.hasFinishedForGood else { return }
    if operation.lifecycle.current.hasStarted {
      let ofTask = (operation as? any TaskBacked)?.slot?.state.wait
      push([operation.declaredWait, ofTask].compactMap { $0 }, as: Step.wait)
    } else if let queue, let part = queue.part(holdingUp: operation) {
      beginScan(of: part, in: queue)
    }
  }

  private mutating func beginScan(of part: LinePart, in queue: OperationQueue) {
    let scanned = scannedParts[ObjectIdentifier(queue)] ?? []
    guard !scanned.contains(part), !scanned.contains(.all) else { return }
    scannedParts[ObjectIdentifier(queue)] = scanned + [part]
    stack.append(.scan(queue, part, after: nil))
  }

  private mutating func scan(
    _ part: LinePart, in queue: OperationQueue, after previous: WeakOperation?
  ) {
    guard left > 0 else { return }
    // A run is short, since it is one event.
    let length = min(2_000, left)
    let run = queue.heldOperations(in: part, amongNext: length, after: previous?.operation)
    if let last = run.last { stack.append(.scan(queue, part, after: last)) }
    // What is to be followed is paid for one by one, so that a short search still gets to some
    // dependencies. The rest is paid for now, unless the run was short of its length.
    left -= run.last == nil ? 0 : length - run.held.count
    stack += run.held.reversed().map(Step.followIfAlive)
  }

  private mutating func follow(_ wait: DeclaredWait) {
    guard !wait.isBlocking, seen.insert(ObjectIdentifier(wait)).inserted else { return }
    switch wait.target {
    case .operation(let operation): stack.append(.follow(operation))
    case .queue(let queue): stack.append(.drain(queue))
    case .resource(let resource) where resource.capacity == 1:
      push(resource.holders.compactMap(\.state.wait), as: Step.wait)
    case .resource, .room, .rateLimit, nil: break
    }
  }

  private mutating func follow(_ obstacle: Obstacle) {
    guard left > 0, seenObstacles.insert(obstacle.id).inserted else { return }
    var (required, alternatives, weightOfAlternatives) = ([Step](), [Operation](), 0)
    for blocker in obstacle.findBlockers() {
      switch blocker {
      case .obstacle(let next): required.append(.obstacle(next))
      case .operation(let holder, let weight) where weight > obstacle.tolerance:
        required.append(.follow(holder))
      case .operation(let holder, let weight):
        alternatives.append(holder)
        weightOfAlternatives += weight
      }
    }
    if weightOfAlternatives > obstacle.tolerance,
      !alternatives.contains(where: { $0.lifecycle.current.hasStarted })
    {
      stack.append(.startOne(of: alternatives[...], after: nil))
    }
    push(required) { $0 }
    // Listing them was work too, though at most one will be followed.
    left -= min(left, max(0, alternatives.count - 1))
  }

  private mutating func startOne(of alternatives: ArraySlice<Operation>, after previous: Operation?)
  {
    guard let next = alternatives.first, left > 0, previous?.lifecycle.current.hasStarted != true
    else { return }
    left -= 1
    stack += [.startOne(of: alternatives.dropFirst(), after: next), .follow(next)]
  }

  /// The first will be taken first.
  private mutating func push<Item>(_ items: [Item], as step: (Item) -> Step) {
    let affordable = items.prefix(left)
    left -= affordable.count
    stack += affordable.reversed().map(step)
  }
}
