import Foundation
import TestSupport
import Testing

@Suite(.blocking) struct ProgressTests {
  let queue = OperationQueue.make(limit: 1)

  @Test func eachOperationAddsOneUnit() throws {
    let seen = Locked<[Int64]>([])
    queue.progress.totalUnitCount = 4
    for _ in 0..<4 {
      queue.addOperation { seen.update { $0.append(queue.progress.completedUnitCount) } }
    }
    try queue.drain()
    #expect(seen.value == [0, 1, 2, 3])
    #expect(queue.progress.completedUnitCount == 4 && queue.progress.isFinished)
  }

  @Test func barrierAddsNoUnit() throws {
    queue.progress.totalUnitCount = 5
    queue.addOperation {}
    queue.addBarrierBlock {}
    queue.addOperation {}
    try queue.drain()
    #expect(queue.progress.completedUnitCount == 2)
  }

  @Test func nothingIsCountedUntilTheTotalIsSet() throws {
    let progress = queue.progress
    try queue.runWhatIsReady()
    #expect(progress.completedUnitCount == 0)
    progress.totalUnitCount = 2
    try queue.runWhatIsReady()
    #expect(progress.completedUnitCount == 1)
  }

  @Test(arguments: [false, true]) func theTotalMayBeSetUntilTheBaseStart(isLate: Bool) throws {
    /// Unchecked because it adds only constants.
    final class Announcing: Operation, @unchecked Sendable {
      let (progress, isLate): (Progress, Bool)

      init(to progress: Progress, isLate: Bool) {
        (self.progress, self.isLate) = (progress, isLate)
      }

      override func start() {
        progress.totalUnitCount += 1
        if isLate { DispatchQueue.global().async { self.resume() } } else { resume() }
      }

      private func resume() { super.start() }
    }
    for _ in 0..<3 { queue.add(Announcing(to: queue.progress, isLate: isLate)) }
    try queue.drain()
    #expect(queue.progress.completedUnitCount == 3)
  }

  @Test func operationsWhoseMainTheBaseStartDoesNotRunAddNothing() throws {
    queue.progress.totalUnitCount = 3
    let cancelled = Operation()
    cancelled.cancel()
    queue.add(cancelled)
    try HeldOperation.executing(in: queue).finish()
    queue.add(TracedOperation())
    try queue.drain()
    #expect(queue.progress.completedUnitCount == 1)
  }

  @Test func progressMadeInsideMainAddsItsFractionsOnASerialQueue() throws {
    let seen = Locked<[Double]>([])
    queue.progress.totalUnitCount = 2
    queue.addOperation {
      let child = Progress(totalUnitCount: 4)
      for units: Int64 in [2, 4] {
        child.completedUnitCount = units
        seen.update { $0.append(queue.progress.fractionCompleted) }
      }
    }
    try queue.drain()
    #expect(seen.value == [0.25, 0.5] && queue.progress.completedUnitCount == 1)
  }

  @Test(arguments: [1, 2, -1])
  func pausingAndCancellingReachAProgressMadeInsideMain(limit: Int) throws {
    let (queue, log, paused) = (OperationQueue.make(limit: limit), EventLog(), Gate())
    queue.progress.totalUnitCount = 2
    queue.progress.pausingHandler = { paused.open() }
    queue.addOperation {
      let own = Progress(totalUnitCount: 2)
      for change in [queue.progress.pause, queue.progress.resume, queue.progress.cancel] {
        change()
        log.record("\(own.isPaused) \(own.isCancelled)")
        let current = Progress.current()
        #expect(current?.isPaused == own.isPaused && current?.isCancelled == own.isCancelled)
      }
    }
    try queue.drain()
    try paused.wait()
    #expect(log.events == ["true false", "false false", "false true"])
  }

  @Test(arguments: [1, 2, -1]) func cancellingCallsTheCurrentProgressesHandler(limit: Int) throws {
    let (queue, cancelled) = (OperationQueue.make(limit: limit), Gate())
    queue.progress.totalUnitCount = 2
    queue.addOperation {
      Progress.current()?.cancellationHandler = { cancelled.open() }
      queue.progress.cancel()
    }
    try cancelled.wait()
    try queue.drain()
  }

  @Test(arguments: [1, 2, -1], [false, true])
  func cancellingReachesAProgressThatIsMadeLaterOrOutlivesMain(limit: Int, isFirst: Bool) throws {
    let (queue, own) = (OperationQueue.make(limit: limit), Locked<Progress?>(nil))
    queue.progress.totalUnitCount = 2
    if isFirst { queue.progress.cancel() }
    queue.addOperation { own.value = Progress(totalUnitCount: 2) }
    try queue.drain()
    if !isFirst { queue.progress.cancel() }
    #expect(own.value?.isCancelled == true)
  }
}
