import ProgramModel

/// A program as one flat list of instructions, so that a task's place in it is a number.
struct CompiledProgram {
  enum Instruction {
    case compute(VirtualTime)
    case sleep(VirtualTime)
    case runChild(VirtualTime)
    case hold(Holdings)
    case lock(Int)
    case signal(Int)
    case take(Int)
    case meet(Int, parties: Int)
    case set(Int)
    case waitFor(Int)
    case spinOn(Int)
    case add(batch: Int, waits: Bool)
    case park
    case end
  }

  /// A body, a completion block or the main thread's steps.
  struct Routine {
    let start: Int
    let parks: Bool
    /// All that it takes.
    let holdings: Holdings
  }

  struct Batch {
    let count: Int
    let queues: Range<Int>
    let body: Routine
    let completion: Routine?
  }

  struct Queue {
    let limit: Int?
    let quality: BlockingProgram.Quality
    let qualityOfOperations: BlockingProgram.Quality
  }

  let machine: BlockingProgram.Machine
  private(set) var queues: [Queue] = []
  private(set) var instructions: [Instruction] = []
  private(set) var batches: [Batch] = []
  private(set) var main = Routine(start: 0, parks: false, holdings: Holdings())
  /// The most that any one routine holds.
  private(set) var largestHoldings = Holdings()
  /// How many locks, semaphores, rendezvous and flags there are.
  private(set) var nameCount: Int = 0
  private var groups: [Range<Int>] = []

  init(_ program: BlockingProgram) {
    machine = program.machine
    for group in program.groups {
      groups.append(queues.count..<queues.count + group.count)
      let queue = Queue(
        limit: group.limit, quality: group.quality,
        qualityOfOperations: group.qualityOfOperations ?? group.quality)
      queues += repeatElement(queue, count: group.count)
    }
    main = routine(for: program.main)
  }

  /// Whether it uses the cores for work that it does not need to finish.
  var computesInVain: Bool {
    instructions.indices.contains { index in
      switch (instructions[index], instructions[min(index + 1, instructions.count - 1)]) {
      case (.spinOn, _), (.compute, .park), (.runChild, .park): true
      default: false
      }
    }
  }

  private mutating func routine(for steps: [BlockingProgram.Step]) -> Routine {
    let code = steps.flatMap { translate($0) } + [.end]
    var holdings = Holdings()
    for case .hold(let more) in code { holdings.add(more) }
    largestHoldings.raise(to: holdings)
    defer { instructions += code }
    return Routine(start: instructions.count, parks: steps.parks, holdings: holdings)
  }

  private mutating func translate(_ step: BlockingProgram.Step) -> [Instruction] {
    switch step {
    case .compute(let time): [.compute(VirtualTime(time) * 1_000)]
    case .sleep(let time): [.sleep(VirtualTime(time) * 1_000)]
    case .runChild(let time): [.runChild(VirtualTime(time) * 1_000)]
    case .hold(let megabytes, let descriptors):
      [.hold(Holdings(megabytes: megabytes, descriptors: descriptors))]
    case .withLock(let lock, let steps):
      [.lock(declare(lock))] + steps.flatMap { translate($0) } + [.signal(lock)]
    case .meet(let name, let parties): [.meet(declare(name), parties: parties)]
    case .set(let flag): [.set(declare(flag))]
    case .waitFor(let flag): [.waitFor(declare(flag))]
    case .spinOn(let flag): [.spinOn(declare(flag))]
    case .signal(let semaphore): [.signal(declare(semaphore))]
    case .take(let semaphore): [.take(declare(semaphore))]
    case .add(let batch): [.add(batch: declare(batch), waits: false)]
    case .addAndWait(let batch): [.add(batch: declare(batch), waits: true)]
    case .park: [.park]
    }
  }

  private mutating func declare(_ name: Int) -> Int {
    nameCount = max(nameCount, name + 1)
    return name
  }

  private mutating func declare(_ batch: BlockingProgram.Batch) -> Int {
    let (body, completion) = (routine(for: batch.body), batch.completion.map { routine(for: $0) })
    batches.append(
      Batch(count: batch.count, queues: groups[batch.group], body: body, completion: completion))
    return batches.count - 1
  }
}
