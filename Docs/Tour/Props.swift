import Foundation
import MiniOpsExtras

// What the lessons share. Sleeping only gives the bars a length. Wherever a claim rests on an order
// that the queue does not promise, a lesson uses a `Cue`, so that it holds on any machine.

/// Stands in for real work.
func work(milliseconds: Double = 20) {
  Thread.sleep(forTimeInterval: milliseconds / 1_000)
}

/// Returns a named operation that runs `body`.
func step(_ name: String, _ body: @escaping @Sendable () -> Void = { work() }) -> Operation {
  let operation = BlockOperation(block: body)
  operation.name = name
  return operation
}

/// Holds threads until it has been given `count` times.
final class Cue: Sendable {
  private let group = DispatchGroup()

  init(count: Int = 1) {
    for _ in 0..<count { group.enter() }
  }

  func give() { group.leave() }
  func wait() { group.wait() }

  /// Gives the cue and waits for the others, which proves that all are running at once.
  func meet() {
    give()
    wait()
  }
}

/// Prints a timeline under a heading.
func show(_ heading: String, _ trace: OperationTrace) {
  print("\(heading)\n\n\(trace.timeline())\n")
}

extension OperationTrace {
  /// The record of the operation with this name.
  subscript(name: String) -> Record {
    guard let record = records.first(where: { $0.name == name }) else {
      fail("no operation named \(name.debugDescription) was recorded.")
    }
    return record
  }

  /// The names of the operations that started, in the order that they did.
  var startOrder: [String] {
    records.compactMap { record in record.started.map { ($0, record.name) } }
      .sorted { $0.0 < $1.0 }.map(\.1)
  }
}

extension OperationTrace.Record {
  var runningTime: Duration {
    guard let started, let finished else { return .zero }
    return finished - started
  }
}

/// Whether all these things happened, and in this order.
func inOrder(_ times: Duration?...) -> Bool {
  let known = times.compactMap { $0 }
  return known.count == times.count && known == known.sorted()
}
