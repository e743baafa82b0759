#if os(Linux)
  import Foundation
  import MiniOpsPolicies
  import TestSupport
  import Testing

  /// A blocking wait gets a thread for work that it needs only by way of a barrier, a group, a task or a pool.
  @Suite(.spawning) struct IndirectWaitTests {
    enum Route: CaseIterable, Codable {
      case group, nestedGroup, queueOfGroups, slotOfGroup, barrierAfterGroup
      case barrierAfterDependent, task, taskInGroup, slotOfTask, run, sharedWork, holderOfPool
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

    enum Alternative: CaseIterable, Codable {
      case slot, holderOfPool, smallHolderOfPool, strayTask
    }

    /// The listener would keep the wait's only thread, and the other way is soon clear.
    @Test(arguments: Alternative.allCases) func aWaitStartsNoWorkThatItCanDoWithout(
      _ way: Alternative
    ) async {
      await #expect(processExitsWith: .success) { [way = way as Alternative] in
        try await onOwnThread { try way.waitBesideListener() }
      }
    }

    /// If its looks grew rarer with each link, this would take over a minute.
    @Test func aWaitKeepsUpWithAChainOfCallbacks() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (full, end) = (OperationQueue(), Gate())
          defer { end.open() }
          for _ in 0..<600 { full.addOperation { end.pass() } }
          let chain = (0..<100).map { _ in
            AsyncOperation { link in
              DispatchQueue.global().asyncAfter(deadline: .now() + 0.001) { link.finish() }
            }
          }
          for (link, next) in zip(chain, chain.dropFirst()) { next.addDependency(link) }
          full.addOperations(chain, waitUntilFinished: false)
          try withDeadline { chain.last?.waitUntilFinished() }
          #expect(chain.allSatisfy { $0.isFinished })
        }
      }
    }

    @Test func forkAndJoinThroughGroupsFinishes() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, leaves, heartbeat) = (OperationQueue(), Locked(0), Heartbeat.current)
          // Thread Sanitizer's cost for each lock grows with the number of threads.
          let depth = hasThreadSanitizer ? 9 : 10
          @Sendable func fork(_ depth: Int) {
            heartbeat.beat()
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
      case .barrierAfterDependent:
        other.addOperation(dependentOfStep())
        other.addBarrierBlock {}
      case .taskInGroup:
        awaited = group(around: TaskOperation { try await queue.addAndAwait(step) })
      case .slotOfTask: other.addOperation(TaskOperation { try await queue.addAndAwait(step) })
      case .task: awaited = TaskOperation { try await queue.addAndAwait(step) }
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

  extension IndirectWaitTests.Alternative {
    fileprivate func waitBesideListener() throws {
      let (full, end, listening) = (OperationQueue(), Gate(), Gate())
      defer { end.open() }
      for _ in 0..<600 { full.addOperation { end.pass() } }
      let listener = BlockOperation {
        listening.open()
        end.pass()
      }
      let (brief, awaited) = (AsyncOperation { _ in }, Operation())
      var running: [Operation] = [brief]
      switch self {
      case .slot:
        let (group, dependent) = (OperationGroup(limit: 1), Operation())
        dependent.addDependency(listener)
        group.add(dependent)
        running.append(group)
      case .holderOfPool:
        let pool = ResourcePool(capacity: 2)
        for operation in [listener, brief, awaited] { operation.addRequirement(pool) }
      case .smallHolderOfPool:
        let pool = ResourcePool(capacity: 10)
        for (operation, amount) in [(listener, 1), (brief, 6), (awaited, 5)] {
          operation.addRequirement(pool, amount: amount)
        }
      case .strayTask:
        let task = TaskOperation {
          Task { await listener.untilFinished() }
          await brief.untilFinished()
        }
        awaited.addDependency(task)
        running.append(task)
      }
      let queue = makeQueue(limit: 2)
      full.addOperation(listener)
      queue.addOperations(running, waitUntilFinished: false)
      try eventually { running.allSatisfy(\.isExecuting) }
      try #require(listening.staysClosed())

      (self == .slot ? queue : full).addOperation(awaited)
      let waiter = Background { awaited.waitUntilFinished() }
      #expect(listening.staysClosed())
      brief.finish()
      try waiter.join()
    }
  }
#endif
