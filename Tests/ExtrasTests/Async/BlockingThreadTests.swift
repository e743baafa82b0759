#if os(Linux)
  import CDispatch
  import Dispatch
  import MiniOpsExtras
  import TestSupport
  import Testing

  @Suite(.spawning) struct BlockingThreadTests {
    /// Finishes that come so quickly in tasks would otherwise have the pool borrow one of those threads.
    @Test func blockingWorkAfterQuickTasksStaysOffTheirThreads() async {
      await #expect(processExitsWith: .success) {
        let (queue, labels) = (OperationQueue(), Locked<Set<String>>([]))
        queue.maxConcurrentOperationCount = 1
        for _ in 0..<1_000 {
          queue.addOperation(TaskOperation {})
          queue.addOperation(AsyncOperation { operation in Task { operation.finish() } })
          queue.addOperation(
            TaskOperation.blocking {
              labels.update { _ = $0.insert(String(cString: dispatch_queue_get_label(nil))) }
            })
        }
        await queue.untilIdle()
        #expect(labels.value.count == 1 && !labels.value.contains(DispatchQueue.global().label))
      }
    }
  }
#endif
