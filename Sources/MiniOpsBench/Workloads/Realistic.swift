// Operations as applications write them: with data, names, completion blocks and many queues.

import BenchKit
import Foundation

func captures(_ ledger: Ledger) {
  let queue = OperationQueue()
  let (folder, widths) = ("Pictures/Holidays/Originals", [64, 256, 1_024])
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    let width = widths[index % widths.count]
    queue.addOperation {
      ticket.punch(checking: folder.utf8.count == 27 && widths[index % widths.count] == width)
    }
  }
  queue.waitUntilAllOperationsAreFinished()
}

func tree(_ ledger: Ledger) {
  let queue = OperationQueue()
  @Sendable func visit(_ index: Int) {
    let ticket = ledger.ticket(index)
    queue.addOperation {
      ticket.punch()
      for child in ledger.plan.children(of: index) { visit(child) }
    }
  }
  visit(0)
  queue.waitUntilAllOperationsAreFinished()
}

func properties(_ ledger: Ledger) {
  let queue = OperationQueue()
  for index in ledger.indices {
    queue.addOperation(
      ResizeOperation(
        id: index, path: "photo.jpg", widths: [64, 256], ticket: ledger.ticket(index))
    )
  }
  queue.waitUntilAllOperationsAreFinished()
}

func named(_ ledger: Ledger) {
  let queue = OperationQueue()
  queue.maxConcurrentOperationCount = 4
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    let operation = BlockOperation { ticket.punch() }
    operation.name = "download \(index)"
    queue.addOperation(operation)
  }
  queue.waitUntilAllOperationsAreFinished()
}

/// Download, parse and save, each on a queue of its own.
func crossQueue(_ ledger: Ledger) {
  let queues = (0..<3).map { _ in OperationQueue() }
  var previous: Operation?
  for index in ledger.indices {
    let (ticket, step) = (ledger.ticket(index), index % queues.count)
    let operation = BlockOperation { ticket.punch() }
    if step > 0, let previous { operation.addDependency(previous) }
    queues[step].addOperation(operation)
    previous = operation
  }
  for queue in queues { queue.waitUntilAllOperationsAreFinished() }
}

func serialQueues(_ ledger: Ledger) {
  let queues = (0..<Workload.serialQueueCount).map { _ in
    let queue = OperationQueue()
    queue.maxConcurrentOperationCount = 1
    return queue
  }
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    queues[index % queues.count].addOperation { ticket.punch() }
  }
  for queue in queues { queue.waitUntilAllOperationsAreFinished() }
}

func queuePerBatch(_ ledger: Ledger) {
  for first in stride(from: 0, to: ledger.indices.count, by: Workload.batchSize) {
    let queue = OperationQueue()
    for index in ledger.indices.dropFirst(first).prefix(Workload.batchSize) {
      let ticket = ledger.ticket(index)
      queue.addOperation { ticket.punch() }
    }
    queue.waitUntilAllOperationsAreFinished()
  }
}

func stateEnum(_ ledger: Ledger) {
  let queue = OperationQueue()
  for index in ledger.indices { queue.addOperation(FetchOperation(ledger.ticket(index))) }
  queue.waitUntilAllOperationsAreFinished()
}

func completions(_ ledger: Ledger) {
  let (queue, completed) = (OperationQueue(), DispatchGroup())
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    let operation = BlockOperation { ticket.punch(step: 0) }
    completed.enter()
    operation.completionBlock = {
      ticket.punch(step: 1)
      completed.leave()
    }
    queue.addOperation(operation)
  }
  completed.wait()
}

func alternatingQoS(_ ledger: Ledger) {
  let queue = OperationQueue()
  queue.maxConcurrentOperationCount = 1
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    let operation = BlockOperation { ticket.punch() }
    operation.qualityOfService = index.isMultiple(of: 2) ? .userInitiated : .utility
    queue.addOperation(operation)
  }
  queue.waitUntilAllOperationsAreFinished()
}

func mixedQoS(_ ledger: Ledger) {
  let qualities: [QualityOfService] = [
    .default, .userInitiated, .utility, .userInteractive, .background,
  ]
  let queues = qualities.prefix(3).map { quality in
    let queue = OperationQueue()
    queue.qualityOfService = quality
    return queue
  }
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    let operation = BlockOperation { ticket.punch() }
    operation.qualityOfService = qualities[index % qualities.count]
    queues[index % queues.count].addOperation(operation)
  }
  for queue in queues { queue.waitUntilAllOperationsAreFinished() }
}

/// Unchecked because only `main()` touches the variables while the operation runs.
private final class ResizeOperation: Operation, @unchecked Sendable {
  let id: Int
  let path: String
  let widths: [Int]
  let ticket: Ticket
  var attempts = 0
  var result: Result<Int, any Error>?

  init(id: Int, path: String, widths: [Int], ticket: Ticket) {
    self.id = id
    self.path = path
    self.widths = widths
    self.ticket = ticket
    super.init()
  }

  override func main() {
    guard !isCancelled else { return }
    attempts += 1
    let pixels = widths.reduce(0, +)
    result = .success(pixels)
    ticket.punch(checking: pixels == 320 && attempts == 1)
  }
}

/// The base class that tutorials teach, with two of their races mended: `lock` guards the state,
/// which is why it is unchecked, and it is executing before `main()` can finish it.
private class AsyncOperation: Operation, @unchecked Sendable {
  enum State: String {
    case ready = "isReady"
    case executing = "isExecuting"
    case finished = "isFinished"
  }

  private let lock = NSLock()
  private var storedState = State.ready

  var state: State {
    get { lock.withLock { storedState } }
    set {
      let oldValue = state
      willChangeValue(forKey: newValue.rawValue)
      willChangeValue(forKey: oldValue.rawValue)
      lock.withLock { storedState = newValue }
      didChangeValue(forKey: oldValue.rawValue)
      didChangeValue(forKey: newValue.rawValue)
    }
  }

  override var isAsynchronous: Bool { true }
  override var isReady: Bool { super.isReady && state == .ready }
  override var isExecuting: Bool { state == .executing }
  override var isFinished: Bool { state == .finished }

  override func start() {
    guard !isCancelled else {
      state = .finished
      return
    }
    state = .executing
    main()
  }
}

/// Unchecked only because its superclass is: it adds nothing mutable.
private final class FetchOperation: AsyncOperation, @unchecked Sendable {
  private let ticket: Ticket

  init(_ ticket: Ticket) {
    self.ticket = ticket
    super.init()
  }

  override func main() {
    DispatchQueue.global().async {
      self.ticket.punch()
      self.state = .finished
    }
  }
}
