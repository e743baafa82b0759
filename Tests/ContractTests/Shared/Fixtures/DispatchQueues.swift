import Foundation
import TestSupport
import Testing

/// A Dispatch queue that code can recognise from the inside.
struct MarkedQueue {
  let queue: DispatchQueue
  private let key = DispatchSpecificKey<Bool>()

  init(_ queue: DispatchQueue) {
    self.queue = queue
    queue.setSpecific(key: key, value: true)
  }

  init(attributes: DispatchQueue.Attributes = []) {
    self.init(DispatchQueue(label: "marked", attributes: attributes))
  }

  var isCurrent: Bool { DispatchQueue.getSpecific(key: key) == true }
}

/// Checks that a block sent to `underlying` by the first of many operations runs long before the
/// last of them.
func expectOtherWorkToOvertakeABacklog(
  in queue: OperationQueue, on underlying: DispatchQueue, after allowed: Int = 250,
  sourceLocation: SourceLocation = #_sourceLocation
) throws {
  let (runs, runsSeen) = (Locked(0), Locked(0))
  let backlog = (0..<500).map { _ in
    BlockOperation {
      if runs.increment() == 1 { underlying.async { runsSeen.value = runs.value } }
    }
  }
  queue.addOperations(backlog, waitUntilFinished: false)
  try queue.drain(sourceLocation: sourceLocation)
  try runsSeen.wait(sourceLocation: sourceLocation) { $0 > 0 }
  #expect(runsSeen.value <= allowed, sourceLocation: sourceLocation)
}
