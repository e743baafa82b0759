import Foundation
import TestSupport
import Testing

/// Lets the base `start()` call `main()`, but stays unfinished until its own work is done.
private final class Upload: Operation, @unchecked Sendable {
  @Boxed private var isDone = false
  @Boxed private var hasBegun = false
  let (began, startReturned) = (Gate(), Gate())

  /// Never goes back to false, so the operation reports finished while it is still executing.
  override var isExecuting: Bool { hasBegun }
  override var isFinished: Bool { isDone }

  override func start() {
    super.start()
    if isCancelled { finish() }
    startReturned.open()
  }

  override func main() {
    notifying("isExecuting") { hasBegun = true }
    began.open()
  }

  func finish() { notifying("isFinished") { isDone = true } }
}

@Suite(.blocking) struct SuperThenMoreTests {
  @Test func returningFromSuperStartDoesNotFinishIt() throws {
    let (queue, upload, log) = (OperationQueue.make(limit: 1), Upload(), EventLog())
    let completions = upload.countCompletions()
    queue.add(upload, log.operation("dependent", after: [upload]), log.operation("next"))
    try upload.startReturned.wait()
    #expect(upload.began.isOpen && log.stays([]) && completions.value == 0)
    upload.finish()
    try queue.drain()
    #expect(upload.isExecuting && log.events == ["dependent", "next"])
    try completions.expectExactlyOne()
  }

  @Test func cancelledOneSkipsMainAndFinishesItself() throws {
    let upload = Upload()
    let completions = upload.countCompletions()
    upload.cancel()
    try runSerially { $0.add(upload) }
    #expect(upload.isFinished && !upload.began.isOpen)
    try completions.expectExactlyOne()
  }

  @Test func startedByHandItHoldsDependentsAddedAfterSuperStart() {
    let (upload, dependent) = (Upload(), Operation())
    upload.start()
    dependent.addDependency(upload)
    #expect(!dependent.isReady)
    upload.finish()
    #expect(dependent.isReady)
  }
}
