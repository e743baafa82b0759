// This folder is linked into two modules, so the same source runs on MiniOps and on Foundation.

import BenchKit
import Foundation

func queueTrial(for workload: Workload) -> Trial? {
  if let mix = workload.mix { return Trial { runMix(mix, $0) } }
  return switch workload {
  case .closures: Trial { closures($0.indices, body: $0.body) }
  case .closuresLimit1: Trial { closures($0.indices, limit: 1, body: $0.body) }
  case .closuresLimit4: Trial { closures($0.indices, limit: 4, body: $0.body) }
  case .subclasses: Trial { operations($0, make: PlainOperation.init) }
  case .callbacks: Trial { operations($0) { CallbackOperation(Job(ticket: $0)) } }
  case .callbacksLimit8: Trial { operations($0, limit: 8) { CallbackOperation(Job(ticket: $0)) } }
  case .priorities: Trial(run: priorities)
  case .producers: Trial(run: producers)
  case .cancelAll: Trial(run: cancelAll)
  case .reprioritize: Trial(run: reprioritize)
  case .barriers: Trial(run: barriers)
  case .batch, .chain, .fanIn, .fanOut, .wavefront, .layered: Trial(run: graph)
  case .captures: Trial(run: captures)
  case .tree: Trial(run: tree)
  case .properties: Trial(run: properties)
  case .named: Trial(run: named)
  case .crossQueue: Trial(run: crossQueue)
  case .serialQueues: Trial(run: serialQueues)
  case .queuePerBatch: Trial(run: queuePerBatch)
  case .stateEnum: Trial(run: stateEnum)
  case .completions: Trial(run: completions)
  case .alternatingQoS: Trial(run: alternatingQoS)
  case .mixedQoS: Trial(run: mixedQoS)
  case .latency: Trial { latency($0, after: 0) }
  case .idleLatency: Trial { latency($0, after: Workload.idleNanoseconds) }
  case .loadedLatency: Trial(run: loadedLatency)
  case .compute: Trial { closures($0.indices, body: $0.computingBody) }
  case .sleep: Trial { closures($0.indices, limit: Workload.sleepLimit, body: $0.sleepingBody) }
  case .build: Trial { runBuilds($0) }
  case .memory: Trial(run: memory)
  case .sleepingIO: Trial(run: sleepingIO)
  case .lockConvoy: Trial(run: lockConvoy)
  case .serialWriter: Trial(run: serialWriter)
  case .slowCompletions: Trial(run: slowCompletions)
  case .forkJoin: Trial(run: forkJoin)
  case .urgent: Trial(run: urgent)
  default: customWorkloads.first { $0.workload == workload }?.trial
  }
}

let priorityLevels: [Operation.QueuePriority] = [.veryLow, .low, .normal, .high, .veryHigh]

private func closures(
  _ indices: Range<Int>, limit: Int? = nil, body: (Int) -> @Sendable () -> Void
) {
  let queue = OperationQueue()
  if let limit { queue.maxConcurrentOperationCount = limit }
  for index in indices { queue.addOperation(body(index)) }
  queue.waitUntilAllOperationsAreFinished()
}

private func operations(_ ledger: Ledger, limit: Int? = nil, make: (Ticket) -> Operation) {
  let queue = OperationQueue()
  if let limit { queue.maxConcurrentOperationCount = limit }
  for index in ledger.indices { queue.addOperation(make(ledger.ticket(index))) }
  queue.waitUntilAllOperationsAreFinished()
}

private func producers(_ ledger: Ledger) {
  let queue = OperationQueue()
  ledger.produce { queue.addOperation(ledger.body($0)) }
  queue.waitUntilAllOperationsAreFinished()
}

// Priorities promise an order, which can then be checked, only for a backlog on a serial queue.
private func priorities(_ ledger: Ledger) {
  let queue = suspendedQueue(limit: 1)
  for (index, level) in ledger.plan.levels.enumerated() {
    let operation = BlockOperation(block: ledger.body(index))
    operation.queuePriority = priorityLevels[level]
    queue.addOperation(operation)
  }
  drain(queue)
}

private func reprioritize(_ ledger: Ledger) {
  let queue = suspendedQueue(limit: 1)
  let operations = ledger.indices.map { BlockOperation(block: ledger.body($0)) }
  for operation in operations { queue.addOperation(operation) }
  let levels = ledger.plan.levels
  for index in ledger.plan.changes {
    operations[index].queuePriority = priorityLevels[levels[index]]
  }
  drain(queue)
}

private func cancelAll(_ ledger: Ledger) {
  let queue = suspendedQueue()
  for index in ledger.indices { queue.addOperation(ledger.body(index)) }
  queue.cancelAllOperations()
  drain(queue)
}

private func barriers(_ ledger: Ledger) {
  let queue = OperationQueue()
  let plan = ledger.plan
  for index in ledger.indices {
    if plan.isBarrier(index) {
      queue.addBarrierBlock(ledger.body(index))
    } else {
      queue.addOperation(ledger.body(index))
    }
  }
  queue.waitUntilAllOperationsAreFinished()
}

/// A batch is the graph with no edges.
private func graph(_ ledger: Ledger) {
  let operations: [Operation] = ledger.indices.map { BlockOperation(block: ledger.body($0)) }
  for edge in ledger.plan.edges { operations[edge.to].addDependency(operations[edge.from]) }
  OperationQueue().addOperations(operations, waitUntilFinished: true)
}

private func latency(_ ledger: Ledger, after idle: Int) {
  let queue = OperationQueue()
  ledger.timeEach(after: idle) { index in
    queue.addOperation(ledger.body(index))
    queue.waitUntilAllOperationsAreFinished()
  }
}

private func loadedLatency(_ ledger: Ledger) {
  let queue = OperationQueue()
  ledger.addSteadily { queue.addOperation($0) }
  queue.waitUntilAllOperationsAreFinished()
}

private func memory(_ ledger: Ledger) {
  let queue = ledger.weigh { bodies in
    let queue = suspendedQueue()
    for body in bodies { queue.addOperation(BlockOperation(block: body.run)) }
    return queue
  }
  drain(queue)
}

private func suspendedQueue(limit: Int? = nil) -> OperationQueue {
  let queue = OperationQueue()
  if let limit { queue.maxConcurrentOperationCount = limit }
  queue.isSuspended = true
  return queue
}

private func drain(_ queue: OperationQueue) {
  queue.isSuspended = false
  queue.waitUntilAllOperationsAreFinished()
}
