import Foundation
import TestSupport
import Testing

/// Two flags with property observers, and a closure that calls back when it is done.
///
/// The flags are stored in boxes only so that Thread Sanitizer has nothing to say about the test.
final class TwoFlagsOperation: Operation, @unchecked Sendable {
  typealias Work = @Sendable (_ done: @escaping @Sendable () -> Void) -> Void

  @Boxed private var executing = false {
    willSet { willChangeValue(forKey: "isExecuting") }
    didSet { didChangeValue(forKey: "isExecuting") }
  }
  @Boxed private var finished = false {
    willSet { willChangeValue(forKey: "isFinished") }
    didSet { didChangeValue(forKey: "isFinished") }
  }
  private let work: Work

  init(_ work: @escaping Work) { self.work = work }

  override var isAsynchronous: Bool { true }
  override var isExecuting: Bool { executing }
  override var isFinished: Bool { finished }

  override func start() {
    guard !isCancelled else {
      finished = true
      return
    }
    executing = true
    work { self.finish() }
  }

  private func finish() {
    executing = false
    finished = true
  }
}

@Suite(.blocking) struct TwoFlagsTests {
  let log = EventLog()

  func step(_ name: String) -> Operation {
    TwoFlagsOperation { done in
      log.record("\(name) begins")
      Background {
        log.record("\(name) ends")
        done()
      }
    }
  }

  @Test func eachStepEndsBeforeTheNextBegins() throws {
    let (first, second) = (step("a"), step("b"))
    try runSerially { $0.add(first, second) }
    #expect(log.events == ["a begins", "a ends", "b begins", "b ends"])
    #expect(second.isFinished && !second.isExecuting)
  }

  @Test func cancelledStepFinishesWithoutEverExecuting() throws {
    let cancelled = step("cancelled")
    let completions = cancelled.countCompletions()
    try runSerially { queue in
      queue.add(cancelled, log.operation("dependent", after: [cancelled]))
      cancelled.cancel()
    }
    #expect(log.events == ["dependent"] && cancelled.isFinished)
    try completions.expectExactlyOne()
  }
}
