import MiniOpsCore

extension OperationQueue {
  /// Waits for a slot in the queue, runs `body` in the calling task, and gives the slot back.
  ///
  /// The call ranks and counts as one operation. As `body` stays in the caller's task, it keeps the
  /// caller's task-local values and actor, and is cancelled when the caller is.
  ///
  /// - Parameters:
  ///   - priority: How the call ranks among the operations that are waiting.
  ///   - isolation: The caller's actor. Leave it out.
  ///   - body: The work to do while holding the slot.
  /// - Returns: What `body` returns.
  /// - Throws: What `body` throws, or `CancellationError` as soon as the caller is cancelled, the
  ///   queue is closed or `cancelAllOperations()` is called, before `body` begins.
  public final func run<Value>(
    priority: Operation.QueuePriority = .normal,
    isolation: isolated (any Actor)? = #isolation,
    _ body: () async throws -> Value
  ) async throws -> Value {
    try await takeTurn(named: nil, priority: priority, isolation: isolation, body)
  }

  /// Does the same as ``run(priority:isolation:_:)``, under a `name` for traces and reports.
  public final func run<Value>(
    name: String?,
    priority: Operation.QueuePriority = .normal,
    isolation: isolated (any Actor)? = #isolation,
    _ body: () async throws -> Value
  ) async throws -> Value {
    try await takeTurn(named: name, priority: priority, isolation: isolation, body)
  }

  /// Makes each call of `run` throw that is still waiting for a slot.
  package final func cancelWaitingCallsOfRun() {
    for turn in operations where turn is Turn && !turn.history.hasStarted { turn.cancel() }
  }

  // Inlined, as each further async frame takes room that the caller's task may have to allocate.
  @inline(__always)
  private final func takeTurn<Value>(
    named name: String?, priority: Operation.QueuePriority, isolation: isolated (any Actor)?,
    _ body: () async throws -> Value
  ) async throws -> Value {
    if Task.isCancelled { try await Simulated.throwCancellation() }
    let turn = Turn.join(self, name: name, priority: priority)
    // This also takes a turn that never came out of the queue, however full or suspended that is.
    defer { InlineStart.finish(turn, in: self) }

    if !turn.isExecuting { await turn.makeSignal().wait(for: .operation(turn)) }
    do {
      if Task.isCancelled || turn.isCancelled {
        turn.report(.ended(.skipped))
        throw CancellationError()
      }
      let slot = turn.taskSlot
      slot.begin(for: turn)
      defer { slot.giveUp() }
      return try await TaskSlot.$current.withValue(TaskSlot.current.adding(slot), operation: body)
    } catch {
      turn.report(.ended(TraceOutcome(thrown: error)))
      throw error
    }
  }
}

/// The place in a queue of one call of `run`.
///
/// Sendable because `lock` guards `signal`.
private final class Turn: Operation, TaskBacked, CustomTypeName, @unchecked Sendable {
  static var typeName: String { "queue.run" }

  let taskSlot: TaskSlot
  /// Nil unless the caller has had to wait.
  private var signal: Signal?
  private let lock = Lock()

  private init(slot: TaskSlot) {
    taskSlot = slot
    super.init()
  }

  /// Not an initializer, which would retain `queue`.
  @inline(never)
  static func join(_ queue: OperationQueue, name: String?, priority: QueuePriority) -> Turn {
    let turn = Turn(slot: TaskSlot(in: ObjectIdentifier(queue)))
    if let name { turn.name = name }
    if priority != .normal { turn.queuePriority = priority }
    queue.expectDeclaredWaits()
    InlineStart.add(turn, to: queue)
    return turn
  }

  var slot: TaskSlot? { taskSlot }

  override var isAsynchronous: Bool { true }

  override func start() {
    if beginWork() { raiseSignal() }
  }

  override func cancel() {
    super.cancel()
    // A worker may have found it cancelled and finished it already, so this is unconditional.
    raiseSignal()
  }

  /// Returns a signal that is raised when the turn comes or is cancelled.
  @inline(never)
  func makeSignal() -> Signal {
    let signal = Signal()
    lock.withLock { self.signal = signal }
    if isExecuting || isCancelled { signal.raise() }
    return signal
  }

  private func raiseSignal() { lock.withLock { signal }?.raise() }
}
