import Foundation
import TestSupport
import Testing

/// Three programs that show when a queue regards work as done.
@Suite(.blocking) struct SmallProgramTests {
  let log = EventLog()

  /// Work that goes on elsewhere until the test lets it end, as if a timer had fired.
  struct DelayedWork {
    let name: String
    let log: EventLog
    let timer = Gate()

    func begin(then callback: @escaping @Sendable () -> Void = {}) {
      log.record("\(name) begins")
      Background {
        timer.pass()
        log.record("\(name) ends")
        callback()
      }
    }

    func end() throws {
      timer.open()
      try log.wait(for: "\(name) ends")
    }

    func callbackOperation() -> Operation { TwoFlagsOperation { begin(then: $0) } }
  }

  @Test func twoCallbackOperationsRunSideBySideAndAThirdFollowsBoth() throws {
    let (first, second) = (DelayedWork(name: "1", log: log), DelayedWork(name: "2", log: log))
    let both = [first.callbackOperation(), second.callbackOperation()]
    let queue = OperationQueue()
    queue.addOperations(both + [log.operation("3", after: both)], waitUntilFinished: false)
    try log.wait(for: "1 begins", "2 begins")
    let beginnings = log.events
    try second.end()
    #expect(log.stays(beginnings + ["2 ends"]))
    try first.end()
    try queue.drain()
    #expect(log.events.dropFirst(2) == ["2 ends", "1 ends", "3"])
  }

  @Test func serialClosuresBothReturnBeforeTheirDelayedWorkEnds() throws {
    let (first, second) = (DelayedWork(name: "1", log: log), DelayedWork(name: "2", log: log))
    let queue = OperationQueue.make(limit: 1)
    for work in [first, second] {
      queue.addOperation {
        work.begin()
        log.record("\(work.name) returns")
      }
    }
    try queue.drain()
    try first.end()
    try second.end()
    #expect(log.events == ["1 begins", "1 returns", "2 begins", "2 returns", "1 ends", "2 ends"])
  }

  @Test func serialCallbackOperationsRunStrictlyOneAfterTheOther() throws {
    let (first, second) = (DelayedWork(name: "1", log: log), DelayedWork(name: "2", log: log))
    let queue = OperationQueue.make(limit: 1)
    queue.addOperation(first.callbackOperation())
    queue.addOperation(second.callbackOperation())
    second.timer.open()
    try log.wait(for: "1 begins")
    #expect(log.stays(["1 begins"]))
    try first.end()
    try queue.drain()
    #expect(log.events == ["1 begins", "1 ends", "2 begins", "2 ends"])
  }
}
