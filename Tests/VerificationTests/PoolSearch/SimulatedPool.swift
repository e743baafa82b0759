/// A thread pool in virtual time, with the process that it serves.
protocol SimulatedPool: ~Copyable {
  var process: VirtualProcess { get set }
  /// When it next does something unprompted.
  var nextTimer: VirtualTime? { get }
  /// How long it may leave a blocked program as it is, and yet free it in the end.
  static var patience: VirtualTime { get }

  mutating func handle(_ event: VirtualProcess.Event)
  mutating func fireTimer()
  /// Starts all that may have a thread now.
  mutating func startTasks()
}

extension SimulatedPool where Self: ~Copyable {
  /// Runs the program until it finishes or hangs.
  mutating func run() -> Outcome {
    while process.outcome.finishTime == nil && step() {}
    return process.outcome
  }

  /// Lets one task or timer run, or else time pass. Returns false if the program has hung.
  mutating func step() -> Bool {
    if process.runNextTask() {
      while let event = process.nextEvent() { handle(event) }
      startTasks()
      return true
    }
    let timer = nextTimer ?? .max
    if timer <= process.now {
      fireTimer()
      startTasks()
      return true
    }
    let nextEnd = process.clock.nextEnd
    guard nextEnd != nil || timer - process.lastProgress <= Self.patience else { return false }
    process.advance(to: min(timer, nextEnd ?? .max))
    return true
  }
}
