import BenchKit
import MiniOpsExtras

/// The workloads that need the extras, which Foundation lacks.
func asyncTrial(for workload: Workload) -> Trial? {
  switch workload {
  case .taskOperations: Trial("a TaskOperation each", awaiting: taskOperations)
  case .queueRun: Trial("a child task each, which calls queue.run", awaiting: queueRun)
  default: nil
  }
}

private func taskOperations(_ ledger: Ledger) async {
  let queue = limitedQueue()
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    queue.addOperation(TaskOperation { ticket.punch() })
  }
  await queue.untilIdle()
}

private func queueRun(_ ledger: Ledger) async {
  let queue = limitedQueue()
  await withDiscardingTaskGroup { group in
    for index in ledger.indices {
      let ticket = ledger.ticket(index)
      // Nothing cancels it, and the ledger would show a body that was skipped.
      group.addTask { try? await queue.run { ticket.punch() } }
    }
  }
}

private func limitedQueue() -> OperationQueue {
  let queue = OperationQueue()
  queue.maxConcurrentOperationCount = Workload.asyncLimit
  return queue
}
