@testable import MiniOpsCore

/// An operation whose every override reports to the world that it lives in.
///
/// Sendable in name only: a world runs on one thread.
final class Puppet: Operation, @unchecked Sendable {
  private unowned let world: World
  let index: Int
  private let isCallback: Bool
  var answer: Bool?
  private var hasReported = false
  private(set) var startCount = 0

  init(_ index: Int, isCallback: Bool, in world: World) {
    self.index = index
    self.isCallback = isCallback
    self.world = world
  }

  override var isReady: Bool {
    world.userCodeRuns(on: self)
    world.readinessIsAsked(of: index)
    return answer ?? super.isReady
  }

  override var isFinished: Bool {
    world.userCodeRuns(on: self)
    return hasReported || super.isFinished
  }

  override func start() {
    world.userCodeRuns(on: self)
    startCount += 1
    if !isCallback { super.start() }
  }

  override func cancel() {
    world.userCodeRuns(on: self)
    super.cancel()
    world.didCancel(index)
  }

  var isAwaitingCallback: Bool { isCallback && startCount > 0 && !hasReported }

  /// Notifies twice, as many real subclasses do.
  func reportFinished() {
    hasReported = true
    didChangeValue(forKey: "isFinished")
    didChangeValue(forKey: "isFinished")
  }
}

/// Keeps the workers that a queue asks for, to be moved by hand.
///
/// Sendable in name only: a world runs on one thread.
final class ManualExecutor: QueueExecutor, @unchecked Sendable {
  struct Hand {
    var worker: Worker
    /// What it has been given and has yet to carry out.
    var assignment: Assignment?
  }

  let kind: ExecutorKind
  var hands: [Hand] = []

  init(kind: ExecutorKind = .pool) {
    self.kind = kind
  }

  func send(_ request: WorkerRequest) {
    hands.append(Hand(worker: Worker(request)))
  }

  func send(_ request: WorkerRequest, after delay: Nanoseconds) { send(request) }

  var runsInRealTime: Bool { false }
  var processorTime: Nanoseconds { 0 }
}
