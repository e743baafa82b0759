#if os(Linux)
  import Foundation
  import MiniOpsPolicies
  import TestSupport
  import Testing

  /// A blocking wait gets a thread for work that it needs only by way of a group, a task or a pool.
  @Suite(.spawning) struct IndirectWaitTests {
    enum Route: CaseIterable, Codable {
      case group, nestedGroup, queueOfGroups, slotOfGroup, barrierAfterGroup
      case task, childTask, run, sharedWork, holderOfPool
    }

    /// There are more jobs than the pool can have threads, and each step is behind them all.
    @Test(arguments: Route.allCases) func jobsThatWaitForALaterStepFinish(route: Route) async {
      await #expect(processExitsWith: .success) { [route = route as Route] in
        try await onOwnThread {
          let (queue, finished) = (OperationQueue(), Locked(0))
          let jobs = (0..<600).map { _ in
            BlockOperation {
              route.waitForStep(in: queue)
              finished.increment()
            }
          }
          queue.addOperations(jobs, waitUntilFinished: false)
          try finished.wait { $0 == jobs.count }
        }
      }
    }

    @Test func forkAndJoinThroughGroupsFinishes() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, leaves, depth) = (OperationQueue(), Locked(0), 10)
          @Sendable func fork(_ depth: Int) {
            guard depth > 0 else { return leaves.update { $0 += 1 } }
            let group = OperationGroup(limit: 2)
            for _ in 0..<2 { group.add(BlockOperation { fork(depth - 1) }) }
            queue.addOperations([group], waitUntilFinished: true)
          }
          try withDeadline { fork(depth) }
          #expect(leaves.value == 1 << depth)
        }
      }
    }
  }

  extension IndirectWaitTests.Route {
    fileprivate func waitForStep(in queue: OperationQueue) {
      let (step, other) = (Operation(), makeQueue(limit: 1))
      func group(around child: Operation) -> Operation {
        let group = OperationGroup(limit: 1)
        group.add(child)
        return group
      }
      func dependentOfStep() -> Operation {
        let dependent = Operation()
        dependent.addDependency(step)
        queue.addOperation(step)
        return dependent
      }

      var awaited = Operation()
      switch self {
      case .group: awaited = group(around: dependentOfStep())
      case .nestedGroup: awaited = group(around: group(around: dependentOfStep()))
      case .queueOfGroups:
        other.addOperation(group(around: dependentOfStep()))
        return other.waitUntilAllOperationsAreFinished()
      case .slotOfGroup: other.addOperation(group(around: dependentOfStep()))
      case .barrierAfterGroup:
        other.maxConcurrentOperationCount = 2
        other.addOperation(group(around: dependentOfStep()))
        other.addBarrierBlock {}
      case .task: awaited = TaskOperation { try await queue.addAndAwait(step) }
      case .childTask:
        awaited = TaskOperation { try await inParallel(2) { _ in try await queue.run {} } }
      case .run: awaited = TaskOperation { try await queue.run {} }
      case .sharedWork:
        awaited = TaskOperation {
          try await SharedWork<Int, Void>().run(0) { try await queue.run {} }
        }
      case .holderOfPool:
        let pool = ResourcePool(capacity: 1)
        for operation in [step, awaited] { operation.addRequirement(pool) }
        queue.addOperation(step)
      }
      other.addOperations([awaited], waitUntilFinished: true)
    }
  }
#endif
