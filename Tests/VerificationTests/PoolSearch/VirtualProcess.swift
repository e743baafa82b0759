import ProgramModel

/// The main thread, or an operation: first its body, and later its completion block.
typealias TaskID = Int

/// A program at work in virtual time. It decides everything but when a task gets a thread.
struct VirtualProcess {
  /// What a pool gets to hear of.
  enum Event {
    /// The operation has a slot, and needs only a thread.
    case becameStartable(TaskID)
    /// It follows the event for the slot that was freed.
    case bodyEnded(TaskID)
    case completionEnded(TaskID)
    case beganWait(TaskID, for: Range<TaskID>)
    case endedWait(TaskID)
  }

  enum Phase { case needsSlot, startable, inBody, finished, inCompletion }
  enum Activity { case runnable, blocked, awaitingChild }

  struct Task {
    let queue: Int
    let body: CompiledProgram.Routine
    let completion: CompiledProgram.Routine?
    fileprivate let waiter: TaskID?
    fileprivate(set) var phase: Phase = .needsSlot
    fileprivate(set) var activity: Activity = .runnable
    fileprivate(set) var wakeCount: Int = 0
    fileprivate var place: Int = 0
    fileprivate var awaitedCount: Int = 0
    fileprivate var holdings = Holdings()
    fileprivate var budgetedHoldings = Holdings()
    /// Whether the budget answers for what it takes next.
    fileprivate var isBudgeted: Bool = true

    /// What it is running, or will run next.
    var routine: CompiledProgram.Routine? {
      phase == .finished || phase == .inCompletion ? completion : body
    }
  }

  /// A lock, a semaphore, a rendezvous or a flag. A lock's count is -1 while it is held.
  private struct Gate {
    var count: Int = 0
    var waiters = Line<TaskID>()
  }

  static let mainTask: TaskID = 0

  let program: CompiledProgram
  private(set) var clock: VirtualClock
  private(set) var tasks: [Task]
  private(set) var holdings = Holdings()
  var outcome = Outcome()
  /// When a task last took a step.
  private(set) var lastProgress: VirtualTime = 0

  private var budgetedHoldings = Holdings()
  private var slots: [(inUse: Int, waiters: Line<TaskID>)]
  private var gates: [Gate]
  private var resumable = Line<TaskID>()
  private var events = Line<Event>()
  /// The routines that the program has yet to see the end of.
  private var unfinishedCount: Int = 1

  init(_ program: CompiledProgram) {
    self.program = program
    clock = VirtualClock(cores: min(program.machine.cores, program.machine.quota ?? .max))
    tasks = [Task(queue: -1, body: program.main, completion: nil, waiter: nil, phase: .startable)]
    slots = program.queues.map { _ in (0, Line()) }
    gates = Array(repeating: Gate(), count: program.nameCount)
    start(Self.mainTask)
  }

  var now: VirtualTime { clock.now }

  // MARK: What a pool does

  /// Gives a thread to an operation's body, or if that has ended, to its completion block.
  mutating func start(_ id: TaskID, isBudgeted: Bool = true) {
    let task = tasks[id]
    precondition(task.phase == .startable || task.phase == .finished, "A task started twice.")
    let isBody = task.phase == .startable
    tasks[id].phase = isBody ? .inBody : .inCompletion
    tasks[id].place = task.routine!.start
    tasks[id].isBudgeted = isBudgeted
    resume(id)
  }

  mutating func nextEvent() -> Event? { events.popFirst() }

  // MARK: Running

  mutating func advance(to time: VirtualTime) {
    clock.advance(to: time)
    while let id = clock.popEnded() { resume(id) }
  }

  /// Runs one task for as long as that takes no time. Returns false if none can run.
  mutating func runNextTask() -> Bool {
    guard let id = resumable.popFirst() else { return false }
    lastProgress = now
    outcome.eventCount += 1
    repeat {
      tasks[id].place += 1
    } while perform(program.instructions[tasks[id].place - 1], on: id)
    tasks[id].isBudgeted = false
    return true
  }

  private mutating func resume(_ id: TaskID) {
    if tasks[id].activity != .runnable { tasks[id].wakeCount += 1 }
    tasks[id].activity = .runnable
    resumable.append(id)
  }

  /// Returns whether the task goes straight on.
  private mutating func perform(_ instruction: CompiledProgram.Instruction, on id: TaskID) -> Bool {
    switch instruction {
    case .compute(let time):
      clock.compute(id, for: time)
      return false
    case .runChild(let time):
      clock.compute(id, for: time)
      tasks[id].activity = .awaitingChild
    case .sleep(let time):
      clock.sleep(id, for: time)
      tasks[id].activity = .blocked
    case .park: tasks[id].activity = .blocked
    case .hold(let more): hold(more, on: id)
    case .lock(let gate): take(from: gate, downTo: -1, on: id)
    case .take(let gate): take(from: gate, downTo: 0, on: id)
    case .signal(let gate):
      if let waiter = gates[gate].waiters.popFirst() {
        resume(waiter)
      } else {
        gates[gate].count += 1
      }
    case .meet(let gate, let parties):
      gates[gate].count += 1
      if gates[gate].count < parties { block(id, at: gate) } else { open(gate) }
    case .set(let gate):
      gates[gate].count = 1
      open(gate)
    case .waitFor(let gate): if gates[gate].count == 0 { block(id, at: gate) }
    case .spinOn(let gate):
      guard gates[gate].count == 0 else { return true }
      gates[gate].waiters.append(id)
      clock.spinnerCount += 1
      return false
    case .add(let batch, let waits): add(program.batches[batch], waiter: waits ? id : nil)
    case .end:
      end(id)
      return false
    }
    return tasks[id].activity == .runnable
  }

  private mutating func hold(_ more: Holdings, on id: TaskID) {
    tasks[id].holdings.add(more)
    holdings.add(more)
    if tasks[id].isBudgeted {
      tasks[id].budgetedHoldings.add(more)
      budgetedHoldings.add(more)
    }
    outcome.peak.raise(to: holdings)
    outcome.budgetedPeak.raise(to: budgetedHoldings)
  }

  // MARK: Gates

  private mutating func take(from gate: Int, downTo least: Int, on id: TaskID) {
    if gates[gate].count > least { gates[gate].count -= 1 } else { block(id, at: gate) }
  }

  private mutating func block(_ id: TaskID, at gate: Int) {
    tasks[id].activity = .blocked
    gates[gate].waiters.append(id)
  }

  private mutating func open(_ gate: Int) {
    while let waiter = gates[gate].waiters.popFirst() {
      if tasks[waiter].activity == .runnable { clock.spinnerCount -= 1 }
      resume(waiter)
    }
  }

  // MARK: Operations

  private mutating func add(_ batch: CompiledProgram.Batch, waiter: TaskID?) {
    let added = tasks.count..<tasks.count + batch.count
    for (index, id) in added.enumerated() {
      let queue = batch.queues.lowerBound + index % batch.queues.count
      tasks.append(
        Task(queue: queue, body: batch.body, completion: batch.completion, waiter: waiter))
      slots[queue].waiters.append(id)
      fillSlot(of: queue)
    }
    if !batch.body.parks {
      unfinishedCount += batch.count * (batch.completion?.parks == false ? 2 : 1)
    }
    guard let waiter else { return }
    tasks[waiter].awaitedCount = batch.count
    tasks[waiter].activity = .blocked
    events.append(.beganWait(waiter, for: added))
  }

  private mutating func fillSlot(of queue: Int) {
    guard slots[queue].inUse < program.queues[queue].limit ?? .max,
      let id = slots[queue].waiters.popFirst()
    else { return }
    slots[queue].inUse += 1
    tasks[id].phase = .startable
    events.append(.becameStartable(id))
  }

  private mutating func end(_ id: TaskID) {
    let task = tasks[id]
    holdings.add(task.holdings, times: -1)
    budgetedHoldings.add(task.budgetedHoldings, times: -1)
    (tasks[id].holdings, tasks[id].budgetedHoldings) = (Holdings(), Holdings())
    tasks[id].phase = .finished
    unfinishedCount -= 1
    if unfinishedCount == 0 { outcome.finishTime = now }
    guard id != Self.mainTask else { return }
    guard task.phase == .inBody else { return events.append(.completionEnded(id)) }

    outcome.finishCount += 1
    slots[task.queue].inUse -= 1
    fillSlot(of: task.queue)
    events.append(.bodyEnded(id))
    guard let waiter = task.waiter else { return }
    tasks[waiter].awaitedCount -= 1
    if tasks[waiter].awaitedCount == 0 {
      events.append(.endedWait(waiter))
      resume(waiter)
    }
  }
}
