import ProgramModel

/// A model of how Foundation gets its threads from Dispatch on Linux. It shares no code with the
/// policy that it judges.
struct FoundationPool: SimulatedPool {
  struct Variant {
    /// When the monitor first looks. That depends on what else the process has asked of Dispatch.
    var firstTick: VirtualTime = .second
    /// Which is first to run, of threads of different qualities that start at the same instant.
    var startsHighestFirst: Bool = false
    /// Whether queues take turns at the threads. On Foundation the oldest work goes first.
    var takesTurns: Bool = false
    /// Whether all work gets a thread at once.
    var isUnbounded: Bool = false
  }

  /// The threads of one quality of service, and the one line of work that they serve.
  private struct RootQueue {
    var work: Backlog
    var running: Set<TaskID> = []
    /// The most threads that it may have. They start on demand.
    var size: Int
    var peak: Int = 0
    /// When each sleeping thread fell idle. The one that has slept longest is woken first.
    var idleSince = Line<VirtualTime>()
  }

  /// Dispatch adds a thread within a second, if it ever will.
  static let patience: VirtualTime = 2 * .second
  private static let rootOfCompletions: Int = BlockingProgram.Quality.default.rawValue
  /// On Linux, user-interactive work shares these threads.
  private static let highestRoot: Int = BlockingProgram.Quality.userInitiated.rawValue
  private static let mostThreads: Int = 255
  private static let idleTime: VirtualTime = 5 * .second

  var process: VirtualProcess
  private(set) var nextTimer: VirtualTime?
  private let cores: Int
  private let variant: Variant
  private var roots: [RootQueue]

  init(_ program: CompiledProgram, as variant: Variant = Variant()) {
    self.variant = variant
    let cores = program.machine.cores
    self.cores = cores
    process = VirtualProcess(program)
    roots = BlockingProgram.Quality.allCases.map { _ in
      RootQueue(
        work: Backlog(takesTurns: variant.takesTurns), size: variant.isUnbounded ? .max : cores)
    }
  }

  mutating func handle(_ event: VirtualProcess.Event) {
    switch event {
    case .becameStartable(let task):
      roots[root(of: task)].work.append(task, from: process.tasks[task].queue)
      nextTimer = nextTimer ?? process.now + variant.firstTick
    case .bodyEnded(let task):
      if process.tasks[task].completion != nil {
        roots[Self.rootOfCompletions].work.append(task, from: -1)
      }
      freeThread(of: task, in: root(of: task))
    case .completionEnded(let task): freeThread(of: task, in: Self.rootOfCompletions)
    case .beganWait, .endedWait: break
    }
  }

  mutating func startTasks() {
    for index in roots.indices {
      let root = variant.startsHighestFirst ? roots.count - 1 - index : index
      guard !roots[root].work.isEmpty else { continue }
      retireIdleThreads(of: root)
      while roots[root].running.count < roots[root].size, startNextTask(of: root) {
        roots[root].idleSince.popFirst()
      }
    }
  }

  /// Dispatch's monitor, which looks at the threads once a second.
  mutating func fireTimer() {
    // A real thread takes a moment to start, so a sleep of whole seconds ends just after a look.
    nextTimer = process.now + .second - 1_000
    for root in roots.indices where !roots[root].work.isEmpty {
      let runnable = roots[root].running.count { process.tasks[$0].activity == .runnable }
      let most = runnable == 0 ? Self.mostThreads : runnable < cores ? 2 * cores : 0
      if roots[root].size < min(most, Self.mostThreads) { roots[root].size += 1 }
    }
  }

  /// What the heaviest tasks of each quality hold, as many of them as have had threads at once. Any
  /// pool owes them one a core, though they may have come too slowly here to use those.
  var possiblePeak: Holdings {
    // By the quality of their queue, and then by their own.
    var tasks = roots.map { _ in roots.map { _ in [Holdings]() } }
    for (id, task) in process.tasks.enumerated().dropFirst() {
      let own = process.program.queues[task.queue].qualityOfOperations.rawValue
      tasks[quality(of: id)][own].append(task.body.holdings)
      guard let block = task.completion else { continue }
      tasks[Self.rootOfCompletions][Self.rootOfCompletions].append(block.holdings)
    }
    let widths = tasks.indices.map { max(roots[min($0, Self.highestRoot)].peak, cores) }
    func most(_ resource: (Holdings) -> Int) -> Int {
      zip(tasks, widths).flatMap { kinds, width in
        kinds.flatMap { $0.map(resource).sorted().suffix(width) }
      }.reduce(0, +)
    }
    return Holdings(megabytes: most(\.megabytes), descriptors: most(\.descriptors))
  }

  private func root(of task: TaskID) -> Int { min(quality(of: task), Self.highestRoot) }

  private func quality(of task: TaskID) -> Int {
    process.program.queues[process.tasks[task].queue].quality.rawValue
  }

  private mutating func startNextTask(of root: Int) -> Bool {
    guard let task = roots[root].work.popFirst() else { return false }
    roots[root].running.insert(task)
    roots[root].peak = max(roots[root].peak, roots[root].running.count)
    process.start(task)
    return true
  }

  private mutating func freeThread(of task: TaskID, in root: Int) {
    roots[root].running.remove(task)
    if !startNextTask(of: root) { roots[root].idleSince.append(process.now) }
  }

  private mutating func retireIdleThreads(of root: Int) {
    while let time = roots[root].idleSince.first, process.now - time >= Self.idleTime {
      roots[root].idleSince.popFirst()
      roots[root].size = max(cores, roots[root].size - 1)
    }
  }
}

/// The work that waits for the threads of one quality of service.
private struct Backlog {
  let takesTurns: Bool
  private var lines: [Int: Line<TaskID>] = [:]
  private var turns = Line<Int>()

  init(takesTurns: Bool) {
    self.takesTurns = takesTurns
  }

  var isEmpty: Bool { turns.isEmpty }

  mutating func append(_ task: TaskID, from queue: Int) {
    let line = takesTurns ? queue : 0
    if lines[line]?.isEmpty != false { turns.append(line) }
    lines[line, default: Line()].append(task)
  }

  mutating func popFirst() -> TaskID? {
    guard let line = turns.popFirst() else { return nil }
    defer { if lines[line]?.isEmpty == false { turns.append(line) } }
    return lines[line]?.popFirst()
  }
}
