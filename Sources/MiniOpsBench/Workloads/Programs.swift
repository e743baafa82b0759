// Workloads that do what real programs do: they block, share locks and wait for each other.
// A sleep stands for a disk or a server.

import BenchKit
import Foundation

func sleepingIO(_ ledger: Ledger) {
  runJobs(ledger) { ticket in
    Thread.sleep(forTimeInterval: 0.010)
    ticket.punch()
  }
}

/// More threads cannot make this faster, and each one holds its data while it waits.
func lockConvoy(_ ledger: Ledger) {
  let database = DispatchQueue(label: "database")
  runJobs(ledger) { ticket in
    let record = filledData(kilobytes: 2_000)
    database.sync { save(record, taking: 0.002) }
    ticket.punch()
  }
}

/// If the jobs take every thread, none is left for the writer that they wait for.
func serialWriter(_ ledger: Ledger) {
  let writer = makeQueue(.userInitiated)
  writer.maxConcurrentOperationCount = 1
  runJobs(ledger, on: makeQueue(.utility)) { ticket in
    for step in 0..<2 {
      let write = BlockOperation {
        ledger.expectAtMost(1) { Thread.sleep(forTimeInterval: 0.00025) }
        ticket.punch(step: step)
      }
      writer.addOperations([write], waitUntilFinished: true)
    }
    ticket.punch(step: 2)
  }
}

/// If the operations run ahead of their completion blocks, their results pile up.
func slowCompletions(_ ledger: Ledger) {
  let queue = OperationQueue()
  queue.maxConcurrentOperationCount = 2
  let completions = DispatchGroup()
  for index in ledger.indices {
    let (ticket, result) = (ledger.ticket(index), Handover())
    let operation = BlockOperation {
      ledger.expectAtMost(2) { result.put(filledData(kilobytes: 256)) }
      ticket.punch(step: 0)
    }
    completions.enter()
    operation.completionBlock = {
      save(result.take(), taking: 0.003)
      ticket.punch(step: 1)
      completions.leave()
    }
    queue.addOperation(operation)
  }
  completions.wait()
}

/// Half of the operations wait for others, which is more than can each have a thread.
func forkJoin(_ ledger: Ledger) {
  let queue = OperationQueue()
  @Sendable func operation(_ index: Int) -> Operation {
    let ticket = ledger.ticket(index)
    return BlockOperation {
      let children = ledger.plan.children(of: index).map(operation)
      if !children.isEmpty { queue.addOperations(children, waitUntilFinished: true) }
      ticket.punch()
    }
  }
  queue.addOperations([operation(0)], waitUntilFinished: true)
}

/// The backlog stays blocked until the urgent operation has started, so it never frees a thread.
func urgent(_ ledger: Ledger) {
  let (background, interactive) = (makeQueue(.background), makeQueue(.userInteractive))
  let server = DispatchGroup()
  server.enter()
  for index in ledger.indices.dropFirst() {
    let ticket = ledger.ticket(index)
    background.addOperation {
      server.wait()
      ticket.punch()
    }
  }
  // Time for the backlog to take as many threads as it is given.
  Thread.sleep(forTimeInterval: 0.6)

  let (ticket, added) = (ledger.ticket(0), Meter.now)
  interactive.addOperation {
    ledger.note([Double(Meter.now - added)])
    ticket.punch()
    server.leave()
  }
  server.wait()
  background.waitUntilAllOperationsAreFinished()
}

private func runJobs(
  _ ledger: Ledger, on queue: OperationQueue = OperationQueue(),
  job: @escaping @Sendable (Ticket) -> Void
) {
  for index in ledger.indices {
    let ticket = ledger.ticket(index)
    queue.addOperation { job(ticket) }
  }
  queue.waitUntilAllOperationsAreFinished()
}

private func makeQueue(_ qualityOfService: QualityOfService) -> OperationQueue {
  let queue = OperationQueue()
  queue.qualityOfService = qualityOfService
  return queue
}

/// Not zeros, which the kernel can supply without giving the process any memory.
private func filledData(kilobytes: Int) -> Data {
  Data(repeating: 1, count: kilobytes * 1_000)
}

private func save(_ data: Data?, taking seconds: TimeInterval) {
  withExtendedLifetime(data) { Thread.sleep(forTimeInterval: seconds) }
}

/// Passes data from an operation to its completion block. Unchecked because `lock` guards `data`.
private final class Handover: @unchecked Sendable {
  private let lock = NSLock()
  private var data: Data?

  func put(_ data: Data) { lock.withLock { self.data = data } }
  func take() -> Data? { lock.withLock { data.take() } }
}
