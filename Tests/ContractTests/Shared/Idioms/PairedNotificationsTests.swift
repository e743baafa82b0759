import Foundation
import TestSupport
import Testing

/// Notifies both keys at every change, and keeps a cancelled flag of its own.
private final class PairedOperation: Operation, @unchecked Sendable {
  @Boxed private var flags = (executing: false, finished: false)
  @Boxed private var cancelled = false
  let began = Gate()

  override var isExecuting: Bool { flags.executing }
  override var isFinished: Bool { flags.finished }
  override var isCancelled: Bool { cancelled }

  override func cancel() {
    super.cancel()
    cancelled = true
  }

  override func start() {
    guard !cancelled else { return finish() }
    change(executing: true, finished: false)
    began.open()
  }

  func finish() { change(executing: false, finished: true) }

  private func change(executing: Bool, finished: Bool) {
    willChangeValue(forKey: "isFinished")
    willChangeValue(forKey: "isExecuting")
    flags = (executing, finished)
    didChangeValue(forKey: "isExecuting")
    didChangeValue(forKey: "isFinished")
  }
}

@Suite(.blocking) struct PairedNotificationsTests {
  @Test func notifyingFinishedAtTheStartDoesNotFinish() throws {
    let (queue, operation, log) = (OperationQueue(), PairedOperation(), EventLog())
    let completions = operation.countCompletions()
    queue.add(operation, log.operation("dependent", after: [operation]))
    try operation.began.wait()
    #expect(log.stays([]) && completions.value == 0)
    operation.finish()
    try log.wait(for: "dependent")
    try completions.expectExactlyOne()
  }

  @Test func cancellingReleasesItFromItsDependencies() throws {
    let (operation, neverRun) = (PairedOperation(), Operation())
    operation.addDependency(neverRun)
    try runSerially { queue in
      queue.add(operation)
      queue.cancelAllOperations()
    }
    #expect(operation.isCancelled && operation.isFinished && !operation.began.isOpen)
  }
}
