import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct CurrentQueueTests {
  @Test func currentIsTheQueueThatStartedTheOperation() throws {
    let shared = DispatchQueue(label: "shared")
    let queues = [OperationQueue(), .make(limit: 1), .make(on: shared), .make(on: shared)]
    let matches = Locked(0)
    for _ in 0..<10 {
      for queue in queues {
        queue.addOperation { if OperationQueue.current === queue { matches.increment() } }
      }
    }
    for queue in queues { try queue.drain() }
    #expect(matches.value == 40)
  }

  @Test func currentIsNilOutsideOperations() throws {
    #expect(OperationQueue.current == nil)
    let underlying = DispatchQueue(label: "underlying")
    let queue = OperationQueue.make(on: underlying)
    let seen = Locked<[OperationQueue?]>([])
    let note: @Sendable () -> Void = { seen.update { $0.append(OperationQueue.current) } }
    BlockOperation(block: note).start()
    queue.addOperation { underlying.async(execute: note) }
    try seen.wait { $0.count == 2 }
    #expect(seen.value == [nil, nil])
  }

  @Test func operationStartedByHandInsideAnotherSeesTheOuterQueue() throws {
    let (queue, seen) = (OperationQueue(), Locked<[OperationQueue?]>([]))
    let note: @Sendable () -> Void = { seen.update { $0.append(OperationQueue.current) } }
    queue.addOperation {
      BlockOperation(block: note).start()
      note()
    }
    try queue.drain()
    #expect(seen.value == [queue, queue])
  }
}
