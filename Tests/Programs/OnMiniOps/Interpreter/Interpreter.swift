import Foundation
import ProgramModel

/// Runs `program` on whichever `OperationQueue` this module was built with.
public func transcript(of program: Program) -> Transcript {
  Interpreter(program).run()
}

/// Sendable because a program's steps never overlap, and `lock` guards the log, to which the
/// operations of a concurrent queue do write at once.
private final class Interpreter: @unchecked Sendable {
  private let program: Program
  private let queue = OperationQueue()
  private var operations: [Operation] = []
  /// Operations that were added or started by hand.
  private var spent: Set<Int> = []
  private var started: Set<Int> = []
  private var isWindingUp = false

  private let lock = NSLock()
  private var events: [String] = []
  private var completions: [Int] = []
  private let unfinished = DispatchGroup()

  init(_ program: Program) {
    self.program = program
    operations = program.styles.indices.map(makeOperation)
  }

  private var isSerial: Bool { program.limit == 1 }

  func run() -> Transcript {
    queue.maxConcurrentOperationCount = program.limit
    queue.isSuspended = true
    for step in program.scripts[operations.count] { take(step) }
    if isSerial {
      let last = BlockOperation { self.windUp() }
      last.queuePriority = .veryLow
      queue.addOperation(last)
    } else {
      windUp()
    }
    queue.isSuspended = false

    let hasEnded = unfinished.wait(timeout: .now() + 10) == .success
    if hasEnded { queue.waitUntilAllOperationsAreFinished() }
    return lock.withLock {
      let states = operations.indices.map { index in
        let edges = operations[index].dependencies.compactMap { operations.firstIndex(of: $0) }
        return "\(state(of: index)) after \(edges), completed \(completions.count { $0 == index })"
      }
      return Transcript(
        events: isSerial ? events : events.sorted(), finalStates: hasEnded ? states : nil)
    }
  }

  private func makeOperation(_ index: Int) -> Operation {
    let body: @Sendable () -> Void = { [unowned self] in runScript(of: index) }
    let operation: Operation =
      switch program.styles[index] {
      case .block: BlockOperation(block: body)
      case .gated: GatedOperation(body)
      case .notifying: SelfFinishingOperation(notifies: true, body)
      case .silent: SelfFinishingOperation(notifies: false, body)
      }
    unfinished.enter()
    operation.completionBlock = { [unowned self, unfinished] in
      lock.withLock { completions.append(index) }
      unfinished.leave()
    }
    return operation
  }

  private func runScript(of index: Int) {
    guard isSerial else { return log("\(index)") }
    started.insert(index)
    let listed = queue.operations.compactMap { operations.firstIndex(of: $0) }
    log("\(index) sees \(operations.indices.map(state)) and \(listed) of \(queue.operationCount)")
    for step in program.scripts[index] { take(step) }
  }

  /// Lets every operation run, so that the program ends.
  private func windUp() {
    isWindingUp = true
    for index in operations.indices { take(.allow(index)) }
    take(.addBatch(Array(operations.indices)))
  }

  private func take(_ step: Program.Step) {
    switch step {
    case .add(let index):
      if spent.insert(index).inserted { queue.addOperation(operations[index]) }
    case .addBatch(let indices):
      let fresh = indices.filter { spent.insert($0).inserted }
      queue.addOperations(fresh.map { operations[$0] }, waitUntilFinished: false)
    case .addClosure:
      unfinished.enter()
      queue.addOperation {
        self.log("closure")
        self.unfinished.leave()
      }
    case .depend(let index, on: let other):
      operations[index].addDependency(operations[other])
    case .dropFinishedDependency(let index, on: let other):
      // Foundation miscounts if the dependency is unfinished or the dependent is cancelled.
      guard operations[other].isFinished, !operations[index].isCancelled else { return }
      operations[index].removeDependency(operations[other])
    case .cancel(let index):
      operations[index].cancel()
    case .prioritize(let index, let rawValue):
      operations[index].queuePriority = Operation.QueuePriority(rawValue: rawValue) ?? .normal
    case .hold(let index):
      if !isWindingUp { (operations[index] as? GatedOperation)?.setHeld(true) }
    case .allow(let index):
      (operations[index] as? GatedOperation)?.setHeld(false)
    case .startByHand(let index):
      // Without a queue, nothing would notice that a silent one has finished.
      guard program.styles[index] != .silent, operations[index].isReady else { return }
      if spent.insert(index).inserted { operations[index].start() }
    case .suspendAndResume:
      guard !queue.isSuspended else { return }
      queue.isSuspended = true
      queue.isSuspended = false
    }
  }

  private func state(of index: Int) -> String {
    let operation = operations[index]
    // Readiness means nothing once an operation has started.
    let isWaiting = !operation.isFinished && !started.contains(index)
    let flags = [
      (isWaiting && operation.isReady, "r"), (operation.isExecuting, "x"),
      (operation.isCancelled, "c"), (operation.isFinished, "f"),
    ]
    return flags.filter(\.0).map(\.1).joined() + "\(operation.queuePriority.rawValue)"
  }

  private func log(_ event: String) {
    lock.withLock { events.append(event) }
  }
}
