import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct UnderlyingQueueTests {
  let log = EventLog()
  let underlying = DispatchQueue(label: "underlying")

  @Test(arguments: [-1, 1, 3], [false, true])
  func everyOperationStartsOnIt(limit: Int, isConcurrent: Bool) throws {
    let marked = MarkedQueue(attributes: isConcurrent ? .concurrent : [])
    let queue = OperationQueue.make(limit: limit, on: marked.queue)
    let work: @Sendable () -> Void = { log.record(marked.isCurrent ? "on it" : "elsewhere") }
    let (source, dependent) = (Operation(), BlockOperation(block: work))
    let urgent = BlockOperation(block: work)
    urgent.qualityOfService = .userInitiated
    dependent.addDependency(source)
    queue.add(dependent, urgent)
    queue.addOperation(work)
    OperationQueue().add(source)
    try queue.drain()
    #expect(log.events == ["on it", "on it", "on it"])
  }

  @Test func withNoLimitAChainOfReadsStaysCloseToTheirConsumers() throws {
    let (queue, items) = (OperationQueue.make(on: underlying), Locked((held: 0, peak: 0)))
    let reads = (0..<200).map { _ in
      BlockOperation { items.update { $0 = ($0.held + 1, max($0.peak, $0.held + 1)) } }
    }
    for (read, next) in zip(reads, reads.dropFirst()) { next.addDependency(read) }
    let consumers = reads.map { read in
      let consumer = BlockOperation { items.update { $0.held -= 1 } }
      consumer.addDependency(read)
      return consumer
    }
    queue.addOperations(reads + consumers, waitUntilFinished: false)
    try queue.drain()
    #expect(items.value.held == 0 && items.value.peak <= 20)
  }

  @Test func serialUnderlyingQueueSerialisesWhateverTheLimit() throws {
    let queue = OperationQueue.make(limit: 4, on: underlying)
    for index in 0..<50 { queue.add(log.operation("\(index)")) }
    try queue.drain()
    #expect(log.events == (0..<50).map(String.init))
  }

  @Test func concurrentUnderlyingQueueRunsOperationsSideBySide() throws {
    let concurrent = DispatchQueue(label: "concurrent", attributes: .concurrent)
    let (queue, blocked) = (OperationQueue.make(on: concurrent), BlockedOperation())
    queue.add(blocked, BlockOperation { blocked.release.open() })
    try blocked.release.wait()
    try queue.drain()
  }

  @Test func serialBacklogLeavesRoomForOtherWork() throws {
    try expectOtherWorkToOvertakeABacklog(in: .make(limit: 1, on: underlying), on: underlying)
  }

  @Test(arguments: [false, true], [(-1, 128), (500, 400), (.max, 3_000)])
  func laterBlockThereComesAfterEveryEarlierOperation(
    isConcurrent: Bool, size: (limit: Int, count: Int)
  ) throws {
    let target = DispatchQueue(label: "target", attributes: isConcurrent ? .concurrent : [])
    let queue = OperationQueue.make(limit: size.limit, on: target)
    let (ran, seen) = (Locked(0), Locked(0))
    target.suspend()
    for _ in 0..<size.count { queue.addOperation { ran.increment() } }
    target.async(flags: .barrier) { seen.value = ran.value }
    target.resume()
    try seen.wait { $0 > 0 }
    #expect(seen.value == size.count)
  }

  @Test(arguments: [false, true]) func aBarrierMayChangeIt(beginsOnOne: Bool) throws {
    let (first, key) = (DispatchQueue(label: "first"), DispatchSpecificKey<Bool>())
    let (queue, changed, isThere) = (OperationQueue(), Gate(), Locked(false))
    underlying.setSpecific(key: key, value: true)
    if beginsOnOne { queue.underlyingQueue = first }
    queue.addBarrierBlock {
      queue.underlyingQueue = underlying
      changed.open()
    }
    try changed.wait()
    queue.addOperation { isThere.value = DispatchQueue.getSpecific(key: key) == true }
    try queue.drain()
    #expect(isThere.value)
    withExtendedLifetime(first) {}
  }

  @Test func heldOperationDoesNotCostAnotherItsPlaceThere() throws {
    let (queue, ran) = (OperationQueue.make(on: underlying), Locked(0))
    let held = ReadinessOperation(answering: false)
    queue.add(held)
    for batch in 1...10 {
      underlying.suspend()
      for _ in 0..<10 { queue.addOperation { ran.increment() } }
      underlying.resume()
      #expect(underlying.sync { ran.value } == 10 * batch)
    }
    held.announce(ready: true)
    try queue.drain()
  }

  /// Each number in `targets` names one of three operation queues, or else the Dispatch queue itself.
  @Test(arguments: 0..<30) func workTakesItsTurnThereAsSoonAsItHasASlot(seed: Int) throws {
    let limits = [-1, 1, 2 + seed % 3]
    let targets = (0..<60).map { ($0 + 1) * ($0 + seed) * 7_919 % 101 % 4 }
    let queues = limits.map { OperationQueue.make(limit: $0, on: underlying) }
    underlying.suspend()
    for (index, target) in targets.enumerated() {
      let work: @Sendable () -> Void = { log.record("\(index)") }
      if target == 3 {
        underlying.async(execute: work)
      } else if (index + seed) % 3 == 0 {
        queues[target].addOperation(BlockOperation(block: work))
      } else {
        queues[target].addOperation(work)
      }
    }
    underlying.resume()

    var (order, backlogs) = ([Int](), [[Int]](repeating: [], count: 4))
    for (index, target) in targets.enumerated() {
      let isFull =
        [1, 2].contains(target) && order.count { targets[$0] == target } == limits[target]
      if isFull { backlogs[target].append(index) } else { order.append(index) }
    }
    for position in targets.indices where !backlogs[targets[order[position]]].isEmpty {
      order.append(backlogs[targets[order[position]]].removeFirst())
    }
    try eventually { log.events.count == targets.count }
    #expect(log.events == order.map(String.init))
  }

  @Test(arguments: [-1, 1]) func aHeldOperationLetsNoOtherStartAheadOfItsTurn(limit: Int) throws {
    let (queue, held) = (
      OperationQueue.make(limit: limit, on: underlying), ReadinessOperation(answering: false)
    )
    for _ in 0..<20 {
      underlying.sync {
        if queue.operationCount == 0 { queue.add(held) }
        underlying.async { log.record("direct") }
        queue.addOperation { log.record("operation") }
      }
      try eventually { queue.operationCount == 1 }
    }
    #expect(log.events == Array(repeatElement(["direct", "operation"], count: 20).joined()))
    held.announce(ready: true)
    try queue.drain()
  }

  @Test(arguments: [-1, 1, 2], [1, 3])
  func aChainOfAddsRunsBesideAHeldOperation(limit: Int, strands: Int) throws {
    let (queue, ran) = (OperationQueue.make(limit: limit, on: underlying), Locked(0))
    let held = ReadinessOperation(answering: false)
    @Sendable func add(_ count: Int) {
      queue.addOperation {
        if count > 1 { add(count - 1) }
        ran.increment()
      }
    }
    queue.add(held)
    for _ in 0..<strands { add(20) }
    try ran.wait { $0 == 20 * strands }
    held.announce(ready: true)
    try queue.drain()
  }

  @Test func suspendingAffectsOnlyThisOperationQueue() throws {
    let suspended = OperationQueue.make(suspended: true, on: underlying)
    let sibling = OperationQueue.make(on: underlying)
    suspended.add(log.operation("suspended"))
    sibling.add(log.operation("sibling"))
    underlying.async { log.record("direct") }
    try log.wait(for: "sibling", "direct")
    #expect(log.events.count == 2)
    try suspended.resumeAndDrain()
    #expect(log.events.last == "suspended")
  }

  @Test func emptiedQueueMayMoveToAnotherUnderlyingQueueAndBack() throws {
    let (queue, marked) = (OperationQueue.make(limit: 1), MarkedQueue())
    for target in [underlying, marked.queue, nil] {
      queue.underlyingQueue = target
      queue.addOperation { log.record("\(marked.isCurrent)") }
      try eventually { queue.operationCount == 0 }
    }
    #expect(log.events == ["false", "true", "false"])
  }
}
