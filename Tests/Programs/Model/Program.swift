/// A use of a queue that has one right answer.
///
/// Steps run while the queue is suspended, or from inside an operation of a serial queue, so they
/// never race with the scheduler. A step that would be misuse at its turn is skipped, which keeps
/// every program legal however it is shrunk.
public struct Program: Sendable, Equatable {
  /// How an operation is written.
  public enum Style: CaseIterable, Sendable {
    /// A `BlockOperation`.
    case block
    /// Overrides `main()` and `isReady`.
    case gated
    /// Overrides `start()`, and notifies when it has finished.
    case notifying
    /// Overrides `start()`, and is finished when that returns, without notifying.
    case silent
  }

  /// One call to make. Numbers are indices of operations, unless they are labelled.
  public enum Step: Sendable, Equatable {
    case add(Int)
    case addBatch([Int])
    case addClosure
    case depend(Int, on: Int)
    case dropFinishedDependency(Int, on: Int)
    case cancel(Int)
    case prioritize(Int, rawValue: Int)
    case hold(Int)
    case allow(Int)
    case startByHand(Int)
    case suspendAndResume
  }

  /// The queue's limit. Unless it is 1, operations take no steps and their order is not compared.
  public var limit: Int
  /// One style for each operation.
  public var styles: [Style]
  /// The steps that each operation takes when it runs, and last the steps that set up the queue.
  public var scripts: [[Step]]

  /// The program for `seed`.
  public init(seed: Int) {
    var random = SeededRandom(seed: seed)
    let count = 2 + random.below(11)
    let limit = random.pick([1, 1, 1, 1, 1, 1, 3, -1])
    self.limit = limit
    styles = (0..<count).map { _ in random.pick(Style.allCases) }
    scripts = (0...count).map { index in
      let length = index == count ? count * 3 : limit == 1 ? random.below(4) : 0
      return (0..<length).map { _ in Self.step(among: count, &random) }
    }
  }

  private static func step(among count: Int, _ random: inout SeededRandom) -> Step {
    let target = random.below(count)
    // Edges point at lower indices, so there is no cycle.
    let later = 1 + random.below(count - 1)
    return switch random.below(20) {
    case 0..<5: .add(target)
    case 5: .addBatch((0..<3).map { _ in random.below(count) })
    case 6: .addClosure
    case 7..<11: .depend(later, on: random.below(later))
    case 11: .dropFinishedDependency(later, on: random.below(later))
    case 12: .cancel(target)
    case 13..<16: .prioritize(target, rawValue: random.below(5) * 4 - 8)
    case 16: .hold(target)
    case 17: .allow(target)
    case 18: .startByHand(target)
    default: .suspendAndResume
    }
  }

  /// The smallest program, reached by dropping steps and simplifying styles, that still `fails`.
  public func shrunken(while fails: (Program) -> Bool) -> Program {
    var smallest = self
    while let smaller = smallest.simplifications.first(where: fails) { smallest = smaller }
    return smallest
  }

  private var simplifications: [Program] {
    var programs: [Program] = []
    for script in scripts.indices {
      for step in scripts[script].indices {
        programs.append(self)
        programs[programs.count - 1].scripts[script].remove(at: step)
      }
    }
    for index in styles.indices where styles[index] != .block {
      programs.append(self)
      programs[programs.count - 1].styles[index] = .block
    }
    return programs
  }
}

extension Program: CustomStringConvertible {
  /// The program as lines of text.
  public var description: String {
    let list = { (steps: [Step]) in steps.map { "\($0)" }.joined(separator: ", ") }
    let operations = styles.indices.map { "\($0) is \(styles[$0]): \(list(scripts[$0]))" }
    return (["limit \(limit)", "set up: \(list(scripts[styles.count]))"] + operations)
      .joined(separator: "\n")
  }
}

/// All that a program can see of its own run.
public struct Transcript: Sendable, Equatable {
  /// What ran, with the state of the queue and of every operation at that moment.
  public var events: [String]
  /// Each operation's state at the end, or nil if the program hung.
  public var finalStates: [String]?

  /// Creates a transcript.
  public init(events: [String], finalStates: [String]?) {
    self.events = events
    self.finalStates = finalStates
  }
}
