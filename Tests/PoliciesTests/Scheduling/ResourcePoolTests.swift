import MiniOpsPolicies
import MiniOpsTesting
import TestSupport
import Testing

@Suite(.blocking) struct ResourcePoolTests {
  @Test func aWaiterHoldsNoSlot() throws {
    try schedule { _, table in
      let (queue, pool) = (makeQueue(limit: 2), ResourcePool(capacity: 16))
      queue.add(
        table.job("a", 5, needs: [(pool, 10)]), table.job("b", needs: [(pool, 10)]), table.job("c"))
      await queue.untilIdle()
      #expect(table.starts == ["a": 0, "c": 0, "b": 5])
    }
  }

  @Test func aSerialQueueKeepsItsOrder() throws {
    try schedule { _, table in
      let (queue, pool) = (makeQueue(limit: 1), ResourcePool(capacity: 1))
      let first = table.job("a", needs: [(pool, 1)])
      queue.add(
        first, table.job("b", needs: [(pool, 1)], after: first), table.job("c", needs: [(pool, 1)]),
        table.job("d"))
      queue.addBarrierBlock {}
      queue.add(table.job("e", needs: [(pool, 1)]), table.job("f"))
      await queue.untilIdle()
      #expect(table.order == "abcdef")
    }
  }

  @Test func queuesAreServedByPriorityAndThenInOrder() throws {
    try schedule { simulation, table in
      let (queues, pool) = ([OperationQueue(), makeQueue(limit: 3)], ResourcePool(capacity: 1))
      let priorities: [Operation.QueuePriority] = [.normal, .low, .normal, .high, .normal, .high]
      for (index, priority) in priorities.enumerated() {
        queues[index % 2].add(table.job("\(index)", needs: [(pool, 1)], priority: priority))
        try await simulation.sleep(0.1)
      }
      for queue in queues { await queue.untilIdle() }
      #expect(table.order == "035241")
    }
  }

  @Test(arguments: ["priority", "move", "demotion", "release"])
  func oneThatHasNoSlotGivesItsShareToOneThatOutranksIt(by way: String) throws {
    try schedule { _, table in
      let (queue, pool) = (makeQueue(limit: 1), ResourcePool(capacity: 1))
      let (first, holder) = (table.job("a"), table.job("c", needs: [(pool, 1)]))
      let rival = table.job("b", needs: [(pool, 1)], priority: way == "priority" ? .high : .normal)
      if way == "release" { rival.addDependency(first) }
      for job in way == "release" ? [first, rival, holder] : [first, holder, rival] {
        queue.add(job)
      }
      if way == "move" { rival.moveToFrontWithDependencies() }
      if way == "demotion" { holder.queuePriority = .low }
      await queue.untilIdle()
      #expect(table.order == "abc")
    }
  }

  @Test(arguments: [1, 7, 40]) func sharesAreRecalledPastHoldersThatHaveSlots(amount: Int) throws {
    try schedule { simulation, table in
      let (full, running, pool) = (
        makeQueue(limit: 1), OperationQueue(), ResourcePool(capacity: 60)
      )
      full.add(table.job("long", 100))
      for number in 0..<60 {
        (number < 40 ? full : running).add(table.job("\(number)", 200, needs: [(pool, 1)]))
      }
      try await simulation.sleep(1)
      let urgent = table.job("urgent", needs: [(pool, amount)], priority: .high)
      try await OperationQueue().addAndAwait(urgent)
      #expect(table.starts["urgent"] == 1)
    }
  }

  @Test func recallsThatAlternateBetweenQueuesDoNotRecurse() async {
    let (count, release) = (hasThreadSanitizer ? 2_000 : 20_000, AsyncOperation())
    let (pool, full) = (ResourcePool(capacity: count), [makeQueue(limit: 1), makeQueue(limit: 1)])
    func job(_ priority: Operation.QueuePriority) -> Operation {
      let job = Operation()
      job.queuePriority = priority
      job.addRequirement(pool)
      return job
    }
    for queue in full { queue.add(TaskOperation { await release.untilFinished() }) }
    for number in 0..<count { full[number % 2].add(job(.normal)) }
    let urgent = OperationQueue()
    urgent.addOperations((0..<count).map { _ in job(.high) }, waitUntilFinished: false)
    await urgent.untilIdle()
    #expect(full.map(\.operationCount) == [count / 2 + 1, count / 2 + 1])
    release.finish()
    for queue in full { await queue.untilIdle() }
  }

  @Test func aBatchAsksAsAWhole() throws {
    try schedule { _, table in
      let (queue, pool) = (OperationQueue(), ResourcePool(capacity: 1))
      queue.add(
        table.job("a", needs: [(pool, 1)]), table.job("b", needs: [(pool, 1)], priority: .high))
      await queue.untilIdle()
      #expect(table.order == "ba")
    }
  }

  @Test func aWaiterCanBeMoved() throws {
    try schedule { simulation, table in
      let (queue, pool) = (OperationQueue(), ResourcePool(capacity: 1))
      let jobs = "abcde".map { table.job(String($0), needs: [(pool, 1)]) }
      queue.addOperations(jobs, waitUntilFinished: false)
      try await simulation.sleep(0.1)
      jobs[1].queuePriority = .low
      jobs[3].queuePriority = .high
      jobs[4].moveToFrontWithDependencies()
      await queue.untilIdle()
      #expect(table.order == "adecb")
    }
  }

  @Test func smallRequestsDoNotPassALargeOneUntilItIsCancelled() throws {
    try schedule { simulation, table in
      let (queue, pool) = (OperationQueue(), ResourcePool(capacity: 4))
      let large = table.job("x", needs: [(pool, 4)])
      queue.add(
        table.job("a", 5, needs: [(pool, 1)]), large, table.job("b", needs: [(pool, 1)]),
        table.job("c", needs: [(pool, 4)]), table.job("d", needs: [(pool, 1)]))
      try await simulation.sleep(2)
      large.cancel()
      await large.untilFinished()
      #expect(simulation.seconds == 2)
      await queue.untilIdle()
      #expect(table.starts == ["a": 0, "b": 2, "c": 5, "d": 6])
    }
  }

  @Test func aWaiterForTwoPoolsHoldsNeitherAndIsNotStarved() throws {
    try schedule { _, table in
      let (queue, left, right) = (
        OperationQueue(), ResourcePool(capacity: 1), ResourcePool(capacity: 1)
      )
      queue.add(
        table.job("a", 1, needs: [(left, 1)]), table.job("x", needs: [(right, 1), (left, 1)]),
        table.job("b", 2, needs: [(right, 1)]), table.job("c", 2, needs: [(left, 1)]),
        table.job("d", needs: [(right, 1)]))
      await queue.untilIdle()
      #expect(table.starts == ["a": 0, "b": 0, "x": 2, "c": 3, "d": 3])
    }
  }

  @Test(arguments: ["dependency", "barrier", "delay", "suspension", "limit"])
  func nothingIsTakenWhileSomethingElseHoldsItBack(_ reason: String) throws {
    try schedule { simulation, table in
      let (queue, other, pool) = (makeQueue(limit: 2), OperationQueue(), ResourcePool(capacity: 1))
      let (held, earlier) = (table.job("held", needs: [(pool, 1)]), table.job("earlier", 5))
      queue.add(earlier)
      switch reason {
      case "dependency": held.addDependency(earlier)
      case "barrier": queue.addBarrierBlock {}
      case "suspension": queue.isSuspended = true
      case "limit": queue.maxConcurrentOperationCount = 0
      default: break
      }
      queue.addDelayed(held, by: .seconds(reason == "delay" ? 5 : 0))
      other.add(table.job("other", needs: [(pool, 1)]))
      try await simulation.sleep(5)
      (queue.isSuspended, queue.maxConcurrentOperationCount) = (false, 2)
      await queue.untilIdle()
      #expect(table.starts == ["earlier": 0, "other": 0, "held": 5])
    }
  }

  @Test(arguments: [true, false])
  func oneThatIsHeldBackAgainGivesItsShareBack(isSuspended: Bool) throws {
    try schedule { simulation, table in
      let (queue, other, pool) = (makeQueue(limit: 1), OperationQueue(), ResourcePool(capacity: 1))
      let (busy, held) = (table.job("busy", 5), table.job("held", needs: [(pool, 1)]))
      queue.add(busy, held)
      other.add(table.job("other", needs: [(pool, 1)]))
      try await simulation.sleep(1)
      if isSuspended { queue.isSuspended = true } else { held.addDependency(busy) }
      await other.untilIdle()
      queue.isSuspended = false
      await queue.untilIdle()
      #expect(table.starts == ["busy": 0, "other": 1, "held": 5])
    }
  }

  @Test func oneThatWaitsForAGroupsSlotLeavesThePoolToTheChildren() throws {
    try schedule { _, table in
      let (queue, pool) = (makeQueue(limit: 1), ResourcePool(capacity: 1))
      let (outer, inner) = (OperationGroup(limit: 1), OperationGroup(limit: 1))
      inner.add(table.job("a", needs: [(pool, 1)]))
      outer.add(inner)
      outer.add(table.job("b", needs: [(pool, 1)]))
      queue.add(outer, table.job("c", needs: [(pool, 1)]), table.job("d"))
      await queue.untilIdle()
      #expect(table.starts == ["a": 0, "b": 1, "c": 2, "d": 3])
    }
  }

  @Test func aShareIsKeptUntilTheFinishHoweverThatComes() throws {
    try schedule { simulation, table in
      let (queue, pool) = (OperationQueue(), ResourcePool(capacity: 2))
      let (callback, early) = (AsyncOperation { _ in }, FinishesOnCancel())
      for operation in [callback, callback, early] { operation.addRequirement(pool) }
      queue.add(callback, early, table.job("a", needs: [(pool, 2)]))
      try await simulation.sleep(1)
      for operation in [callback, early] { operation.cancel() }
      try await simulation.sleep(1)
      callback.finish()
      await queue.untilIdle()
      #expect(table.starts == ["a": 2])
    }
  }

  @Test func nothingIsKeptAfterwards() throws {
    weak var pool: ResourcePool?
    weak var operation: Operation?
    let simulation = Simulation(seed: 0)
    do {
      let (queue, shared) = (simulation.makeQueue(), ResourcePool(capacity: 1))
      let operations = [Operation(), Operation()]
      for operation in operations { operation.addRequirement(shared) }
      queue.addOperations(operations, waitUntilFinished: true)
      (pool, operation) = (shared, operations[1])
    }
    simulation.runUntilStalled()
    #expect(pool == nil && operation == nil)
  }

  /// Quadratic work would not end within the time limit.
  @Test func aLongLineIsCheapToJoinAndToLeave() {
    let (queue, pool, holder) = (
      OperationQueue(), ResourcePool(capacity: 1), AsyncOperation { _ in }
    )
    let waiters = (0..<(hasSanitizer ? 2_000 : 20_000)).map { _ in Operation() }
    for operation in [holder] + waiters {
      operation.addRequirement(pool)
      queue.addOperation(operation)
      Heartbeat.current.beat()
    }
    #expect(queue.takeStatistics().blocked == waiters.count)
    for index in stride(from: 0, to: waiters.count, by: 2) { waiters[index].cancel() }
    holder.finish()
    queue.waitUntilAllOperationsAreFinished()
    #expect(queue.counts == [0, 0, 0, waiters.count + 1, waiters.count / 2])
  }

  @Test func realThreadsNeverTakeMoreThanThereIs() async throws {
    let pools = [ResourcePool(capacity: 3), ResourcePool(capacity: 3)]
    let queues = [OperationQueue(), makeQueue(limit: 1), makeQueue(limit: 4)]
    let (used, runs) = (Locked([0, 0]), Locked(0))
    try await inParallel(queues.count) { producer in
      for number in 0..<600 {
        let amounts = [number % 4, number / 4 % 3]
        let operation = BlockOperation {
          let now = used.update { used in
            used = zip(used, amounts).map(+)
            return used
          }
          #expect(now.allSatisfy { $0 <= 3 })
          used.update { $0 = zip($0, amounts).map(-) }
          runs.increment()
        }
        for index in number % 2 == 0 ? [0, 1] : [1, 0] where amounts[index] > 0 {
          operation.addRequirement(pools[index], amount: amounts[index])
        }
        let queue = queues[(producer + number / 50) % queues.count]
        queue.addOperation { runs.increment() }
        // A race must not look like a stall.
        if number % 100 == 99 { #expect(queue.diagnose().verdict != .stuck) }
        queue.addDelayed(operation, by: .microseconds(number % 7 == 0 ? 50 : 0))
      }
    }
    for queue in queues { await queue.untilIdle() }
    #expect(runs.value == 3_600)
  }

  @Test func theManualsExampleRunsTwoLinksAtOnce() throws {
    try schedule { simulation, table in
      let (queue, links) = (makeQueue(limit: 4), (0..<4).map { table.job("\($0)") })
      // example: resource-pool
      let memory = ResourcePool(capacity: 16, name: "GB")
      for link in links { link.addRequirement(memory, amount: 6) }
      queue.addOperations(links, waitUntilFinished: false)  // Two run at a time.
      // end example
      await queue.untilIdle()
      #expect(simulation.seconds == 2)
    }
  }
}
