import Foundation
import Synchronization

/// Records what the bodies of a run did, so that it can be checked once the clock has stopped.
///
/// Each body writes to a cache line of its own and reads those of its predecessors. A shared
/// counter or a timestamp would cost a good part of what is being measured.
///
/// Unchecked because of its pointers, which are fixed after `init` and lead only to atomics and
/// constants. A ledger must outlive every call of its tickets.
package final class Ledger: @unchecked Sendable {
  package let plan: Plan
  package let indices: Range<Int>

  private static let cacheLine = 64
  private let slots: UnsafeMutableRawPointer
  private let links: UnsafeMutablePointer<UnsafeMutablePointer<Slot>>
  fileprivate let liveWitnesses = Atomic(0)
  private let noted = Mutex<[Double]>([])

  package init(_ plan: Plan) {
    self.plan = plan
    indices = 0..<plan.count
    slots = .allocate(byteCount: plan.count * Self.cacheLine, alignment: Self.cacheLine)
    links = .allocate(capacity: plan.edges.count)

    let edges = plan.edges.sorted { $0.to < $1.to }
    var next = 0
    for index in indices {
      let first = next
      while next < edges.count, edges[next].to == index {
        (links + next).initialize(to: slot(edges[next].from))
        next += 1
      }
      (slots + index * Self.cacheLine).bindMemory(to: Slot.self, capacity: 1)
        .initialize(to: Slot(predecessors: .init(start: links + first, count: next - first)))
    }
  }

  deinit {
    slots.deallocate()
    links.deallocate()
  }

  /// What the body of operation `index` holds and punches.
  package func ticket(_ index: Int) -> Ticket {
    // Watching a few is enough to tell when freeing is over, and costs next to nothing.
    let isWatched = index % 256 == 0 || index == indices.upperBound - 1
    return Ticket(slot: slot(index), witness: isWatched ? Witness(self) : nil)
  }

  /// A closure that punches the ticket of operation `index` and does nothing else.
  package func body(_ index: Int) -> @Sendable () -> Void {
    let ticket = ticket(index)
    return { ticket.punch() }
  }

  /// Hands over what a trial measured for itself: latencies, or a number of bytes.
  package func note(_ readings: [Double]) {
    noted.withLock { $0 = readings }
  }

  var readings: [Double] { noted.withLock { $0 } }

  func reset() {
    note([])
    for index in indices {
      slot(index).pointee.runs.store(0, ordering: .relaxed)
      slot(index).pointee.ranEarly.store(false, ordering: .relaxed)
    }
  }

  /// Returns once the operations are freed. A worker can hold the last one of a graph, and so all
  /// of it, after the wait for them has returned.
  func waitUntilFreed(patience: Int) throws(FailedCheck) {
    var lastSeen = (live: 0, at: 0)
    while case let live = liveWitnesses.load(ordering: .acquiring), live > 0 {
      if live != lastSeen.live { lastSeen = (live, Meter.now) }
      if Meter.now - lastSeen.at > patience { throw FailedCheck("operations were never freed") }
      sched_yield()
    }
  }

  func verify() throws(FailedCheck) {
    for index in indices {
      let runs = slot(index).pointee.runs.load(ordering: .relaxed)
      if runs != plan.expectedRuns {
        throw FailedCheck("runs of body \(index): \(runs), expected \(plan.expectedRuns)")
      }
      if slot(index).pointee.ranEarly.load(ordering: .relaxed) {
        throw FailedCheck("body \(index) ran before one that must precede it")
      }
    }
  }

  private func slot(_ index: Int) -> UnsafeMutablePointer<Slot> {
    precondition(indices.contains(index))
    return (slots + index * Self.cacheLine).assumingMemoryBound(to: Slot.self)
  }
}

/// One operation's entry in a ledger.
///
/// Unchecked because `slot` points into the ledger, which only `punch()` writes to during a run.
package struct Ticket: @unchecked Sendable {
  fileprivate let slot: UnsafeMutablePointer<Slot>
  fileprivate let witness: Witness?

  /// Records that the body ran.
  // Inlined, it would let the optimizer drop the unused witness from a closure's captures.
  @inline(never)
  package func punch() {
    withExtendedLifetime(witness) {
      for other in slot.pointee.predecessors where other.pointee.runs.load(ordering: .relaxed) == 0
      {
        slot.pointee.ranEarly.store(true, ordering: .relaxed)
      }
      slot.pointee.runs.wrappingAdd(1, ordering: .relaxed)
    }
  }
}

/// A rival did the work wrongly, so its time means nothing.
package struct FailedCheck: Error, Equatable {
  package let message: String

  package init(_ message: String) {
    self.message = message
  }
}

private struct Slot: ~Copyable {
  let runs = Atomic(0)
  let ranEarly = Atomic(false)
  let predecessors: UnsafeBufferPointer<UnsafeMutablePointer<Slot>>
}

/// Lives as long as the operation that holds its ticket.
private final class Witness {
  private let ledger: Ledger

  init(_ ledger: Ledger) {
    self.ledger = ledger
    ledger.liveWitnesses.add(1, ordering: .relaxed)
  }

  deinit {
    ledger.liveWitnesses.subtract(1, ordering: .releasing)
  }
}
