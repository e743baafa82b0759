@testable import MiniOpsCore

// A waiter looks for work that it needs, and asks for a thread to run that out of turn.
extension MiniOpsPool {
  struct KnownWait {
    let id: TaskID
    let waiter: TaskID
    /// Those before this range have started.
    var awaited: Range<TaskID>
    var lastFind: VirtualTime
    var lastLook: VirtualTime
    var hasThread: Bool = false
    /// The queue that it has asked a thread for, until it gets one.
    var queueInLine: Int?
    var hasLentCore: Bool = false
  }

  mutating func beginWait(of task: TaskID, for awaited: Range<TaskID>) {
    waits.append(
      KnownWait(
        id: awaited.lowerBound, waiter: task, awaited: awaited, lastFind: now, lastLook: now))
    // The requests that adding made are served before the wait begins.
    startTasks()
    look(waits.count - 1)
    guard let turn = turns[task] else { return }
    let isInBlock = process.tasks[task].phase == .inCompletion
    policy.beginWait(on: turn.thread, arrival: 0, isInCompletionBlock: isInBlock, at: now)
  }

  mutating func endWait(of task: TaskID) {
    let ended = waits.remove(at: waits.firstIndex { $0.waiter == task }!)
    leaveLine(ended.id)
    if let turn = turns[task] { policy.endWait(on: turn.thread, at: now) }
  }

  private mutating func leaveLine(_ wait: TaskID) {
    policy.withdrawJobOfWait { if case .neededWork(wait, _) = $0 { true } else { false } }
  }

  /// A waiter looks less often the longer it has found nothing.
  mutating func letWaitersLookAgain() {
    for index in waits.indices {
      let rest = max(.millisecond, min((now - waits[index].lastFind) / 4, .second))
      guard now - waits[index].lastLook >= rest else { continue }
      look(index)
      startTasks()
    }
  }

  mutating func noteThread(for wait: TaskID) {
    guard let index = index(of: wait) else { return }
    (waits[index].hasThread, waits[index].queueInLine) = (true, nil)
  }

  mutating func serve(_ wait: TaskID, from queue: Int, in turn: Turn) {
    guard let index = index(of: wait), let task = neededOperation(of: index, where: { $1 == queue })
    else { return stopServing(wait, in: turn) }
    start(task, in: turn, isBudgeted: false)
  }

  mutating func continueServing(_ wait: TaskID, from queue: Int, in turn: Turn) {
    let hasCore = index(of: wait).map { waits[$0].hasLentCore } == true
    guard
      policy.continueWait(on: turn.thread, after: turn.finishes, hasWaitersCore: hasCore, at: now)
    else { return stopServing(wait, in: turn) }
    serve(wait, from: queue, in: turn)
  }

  private mutating func stopServing(_ wait: TaskID, in turn: Turn) {
    endTurn(of: turn.thread, finishes: 0)
    guard let index = index(of: wait) else { return }
    waits[index].hasThread = false
    look(index)
  }

  private func index(of wait: TaskID) -> Int? { waits.firstIndex { $0.id == wait } }

  private mutating func look(_ index: Int) {
    guard !waits[index].hasThread else { return }
    waits[index].lastLook = now
    let waiter = turns[waits[index].waiter]?.thread
    let needed = neededOperation(of: index) { pool, queue in
      pool.policy.waitGetsThread(for: pool.queues[queue].client, from: waiter, at: pool.now)
    }
    guard let needed else { return }
    let queue = process.tasks[needed].queue
    guard queue != waits[index].queueInLine else { return }
    leaveLine(waits[index].id)
    (waits[index].queueInLine, waits[index].lastFind) = (queue, now)
    waits[index].hasLentCore = policy.lendsCore(waiter, to: queues[queue].client)
    policy.submitForWait(
      .neededWork(wait: waits[index].id, queue: queue), for: queues[queue].client, from: waiter,
      hasWaitersCore: waits[index].hasLentCore, at: now)
  }

  /// An awaited operation that can start, or one that stands between such an operation and a slot.
  private mutating func neededOperation(
    of index: Int, where accepts: (borrowing Self, _ queue: Int) -> Bool
  ) -> TaskID? {
    let hasStarted = { [tasks = process.tasks] (task: TaskID) in
      tasks[task].phase != .needsSlot && tasks[task].phase != .startable
    }
    waits[index].awaited = waits[index].awaited.drop(while: hasStarted)
    for task in waits[index].awaited where !hasStarted(task) {
      let queue = process.tasks[task].queue
      guard let next = nextOperation(of: queue), accepts(self, queue) else { continue }
      return process.tasks[task].phase == .startable ? task : next.task
    }
    return nil
  }
}
