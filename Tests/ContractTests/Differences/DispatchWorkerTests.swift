#if MINIOPS_DISPATCH_WORKERS
  import Foundation
  import TestSupport
  import Testing

  @testable import MiniOpsCore

  @Suite(.blocking) struct DispatchWorkerTests {
    /// Without this, a flag that had lost its effect would just test the Linux pool a second time.
    @Test func theFlagSelectsTheWorkersOfApplePlatforms() {
      #expect(Platform.sharedExecutor is DispatchExecutor)
    }

    /// There are more waiters than Dispatch has threads. Those of this quality hold up no other test.
    @Test func waitersOfAHigherPriorityLeaveAThreadForTheWorkThatTheyNeed() throws {
      let (queue, earlier) = (MiniOpsCore.OperationQueue(), MiniOpsCore.Operation())
      (queue.qualityOfService, queue.isSuspended) = (.userInteractive, true)
      queue.addOperation(earlier)
      for _ in 0..<300 {
        let waiter = MiniOpsCore.BlockOperation { earlier.waitUntilFinished() }
        waiter.queuePriority = .high
        queue.addOperation(waiter)
      }
      queue.isSuspended = false
      try queue.drain()
      #expect(earlier.isFinished)
    }
  }
#endif
