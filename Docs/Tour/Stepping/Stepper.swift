import Foundation
import MiniOpsTesting

/// Plays events on a simulated queue, and shows the scheduler's state after each.
///
/// Its operations run until they are told to finish. So every change has one cause, and a reader
/// who knows the rules can predict it.
final class Stepper {
  enum Mode {
    /// One line for each event.
    case brief
    /// The whole state after each event.
    case detailed
    /// The same, once the reader has made a prediction.
    case asking

    /// What `--step` does. Questions need someone to read and answer them.
    static var stepping: Mode { isatty(0) == 1 && isatty(1) == 1 ? .asking : .detailed }
  }

  let queue: OperationQueue
  private let simulation = Simulation(seed: 0)
  private var mode: Mode
  private var operations: [Operation] = []
  private var eventCount = 0

  init(_ heading: String, limit: Int, mode: Mode) {
    self.mode = mode
    queue = simulation.makeQueue()
    queue.maxConcurrentOperationCount = limit
    print("Limit \(limit). \(heading)\n")
  }

  /// Causes an event, and lets the queue do all that follows from it.
  @discardableResult
  func event(_ text: String, _ cause: () -> Void) -> Board {
    eventCount += 1
    let title = "\(eventCount). \(text)"
    if mode != .brief { print(title) }
    let prediction = askForPrediction()
    cause()
    simulation.runUntilStalled()

    let board = Board(of: operations, in: queue)
    let running = board.running.isEmpty ? "none" : board.running.joined(separator: ", ")
    if let prediction {
      print(prediction == Set(board.running) ? "   Right." : "   No. Running: \(running).")
    }
    print(mode == .brief ? "  \(title.padded(to: 62))running: \(running)" : "\n\(board.text)\n")
    return board
  }

  /// Adds operations in one batch. The event's text gives their priorities and dependencies.
  @discardableResult
  func add(_ batch: Operation...) -> Board {
    let names = batch.map(\.introduction).joined(separator: ", ")
    return event(batch.count == 1 ? "Add \(names)." : "Add a batch: \(names).") {
      operations += batch
      queue.addOperations(batch, waitUntilFinished: false)
    }
  }

  @discardableResult
  func finish(_ operation: AsyncOperation) -> Board {
    event("\(operation.name ?? "") finishes.", operation.finish)
  }

  /// Finishes whatever is running, oldest first, until nothing is.
  ///
  /// - Returns: The names, in the order that they finished.
  @discardableResult
  func finishTheRest() -> [String] {
    var names: [String] = []
    while let next = operations.first(where: \.isExecuting) as? AsyncOperation {
      finish(next)
      names.append(next.name ?? "")
    }
    if mode == .brief { print() }
    return names
  }

  /// Returns nil if the reader gives no answer.
  private func askForPrediction() -> Set<String>? {
    guard mode == .asking else { return nil }
    print("   Which will be running then? Type names or none, or Return to see: ", terminator: "")
    fflush(nil)
    guard let line = readLine() else {
      mode = .detailed
      return nil
    }
    let words = line.lowercased().replacing(/\s+(?=\d)/, with: "")
      .split { !$0.isLetter && !$0.isNumber }.map(String.init)
    return words.isEmpty ? nil : Set(words).subtracting(["none", "nothing", "and"])
  }
}

/// Returns an operation that runs until it is told to finish. Its name is one lowercase word.
func job(
  _ name: String, priority: Operation.QueuePriority = .normal, after dependencies: Operation...
) -> AsyncOperation {
  let operation = AsyncOperation()
  operation.name = name
  operation.queuePriority = priority
  for dependency in dependencies { operation.addDependency(dependency) }
  return operation
}

extension Operation {
  fileprivate var introduction: String {
    var notes = queuePriority == .normal ? [] : [queuePriority.rawValue > 0 ? "high" : "low"]
    if !dependencies.isEmpty {
      notes.append("needs " + dependencies.compactMap(\.name).joined(separator: " and "))
    }
    return (name ?? "") + (notes.isEmpty ? "" : " (\(notes.joined(separator: ", ")))")
  }
}

extension String {
  func padded(to width: Int) -> String {
    self + String(repeating: " ", count: max(1, width - count))
  }
}
