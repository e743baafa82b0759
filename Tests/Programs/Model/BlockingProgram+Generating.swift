extension BlockingProgram {
  /// The program for `seed`: a few shapes that are hard on a pool, one after another or interleaved.
  public init(seed: Int) {
    var generator = BlockingProgramGenerator(seed: seed)
    let main = generator.mainSteps()
    if generator.random.oneIn(4) { generator.setQualitiesOfOperations() }
    self.init(machine: generator.machine, groups: generator.groups, main: main)
  }
}

/// Draws the parts that the shapes are made of.
struct BlockingProgramGenerator {
  typealias Step = BlockingProgram.Step
  typealias Batch = BlockingProgram.Batch

  var random: SeededRandom
  let machine: BlockingProgram.Machine
  private(set) var groups: [BlockingProgram.QueueGroup] = []
  /// Classes compete only with themselves, so most of a program's queues are of one.
  private let usualQuality: BlockingProgram.Quality
  private var nameCount = 0

  init(seed: Int) {
    var random = SeededRandom(seed: seed)
    let cores = random.pick([1, 1, 2, 2, 2, 3, 4, 4, 4, 8, 8, 16, 16, 32, 64, 256])
    let quota = cores > 1 && random.oneIn(4) ? 1 + random.below(min(cores - 1, 4)) : nil
    machine = .init(cores: cores, quota: quota, descriptorLimit: random.pick([256, 1_024, 1_024]))
    usualQuality = random.pick([.default, .default, .utility, .userInitiated])
    self.random = random
  }

  mutating func mainSteps() -> [Step] {
    var shapes = (0..<random.pick([1, 1, 2, 2, 3])).map { _ in shape()[...] }
    let interleaves = random.oneIn(2)
    var steps: [Step] = []
    while !shapes.isEmpty {
      let index = interleaves ? random.below(shapes.count) : 0
      steps.append(shapes[index].removeFirst())
      if shapes[index].isEmpty { shapes.remove(at: index) }
      if random.oneIn(6) { steps.append(.sleep(random.oneIn(8) ? 7_000_000 : longTime())) }
    }
    return steps
  }

  // MARK: Queues

  /// A group that is new, or now and then one that another shape uses.
  mutating func group() -> Int {
    if !groups.isEmpty && random.oneIn(5) { return random.below(groups.count) }
    let limit = random.oneIn(3) ? random.pick([1, 2, 3, 4, 8, 32, 100]) : nil
    return newGroup(count: random.oneIn(8) ? random.pick([2, 5, 40, 300]) : 1, limit: limit)
  }

  mutating func newGroup(count: Int = 1, limit: Int?) -> Int {
    let quality = random.oneIn(3) ? random.pick(BlockingProgram.Quality.allCases) : usualQuality
    groups.append(.init(count: count, limit: limit, quality: quality))
    return groups.count - 1
  }

  /// Work that shares threads on Foundation then competes with other work here, and the reverse.
  mutating func setQualitiesOfOperations() {
    for index in groups.indices where random.oneIn(2) {
      var qualities = (groups[index].quality, random.pick(BlockingProgram.Quality.allCases))
      if random.oneIn(2) { qualities = (qualities.1, qualities.0) }
      // To set the default is to set none.
      guard qualities.1 != .default else { continue }
      (groups[index].quality, groups[index].qualityOfOperations) = qualities
    }
  }

  // MARK: Numbers

  /// For a lock, a rendezvous, a flag or a semaphore.
  mutating func newName() -> Int {
    defer { nameCount += 1 }
    return nameCount
  }

  /// A number of operations. Most are small, so that a seed is cheap.
  mutating func count() -> Int {
    switch random.below(40) {
    case 0: 300 + random.below(301)
    case 1..<6: 20 + random.below(100)
    case 6..<14: min(machine.cores, 32) * (1 + random.below(2)) + random.below(3)
    default: 1 + random.below(12)
    }
  }

  mutating func shortTime() -> Int { random.pick([5, 50, 300, 1_000, 4_000]) }
  mutating func longTime() -> Int { 1_000 * random.pick([10, 30, 100, 300, 700, 2_000]) }
  mutating func time() -> Int { random.oneIn(3) ? longTime() : shortTime() }

  // MARK: Steps

  /// A step that ends by itself.
  mutating func work() -> Step {
    switch random.below(8) {
    case 0..<3: .compute(shortTime())
    case 3: .compute(time())
    case 4..<7: .sleep(time())
    default: .runChild(time())
    }
  }

  mutating func holding() -> Step {
    random.oneIn(3)
      ? .hold(megabytes: random.below(2), descriptors: random.pick([1, 4, 16]))
      : .hold(megabytes: random.pick([1, 10, 10, 50, 300]), descriptors: 0)
  }

  /// The steps, perhaps with other work and resources around them.
  mutating func padded(_ steps: Step...) -> [Step] {
    var padded = steps
    if random.oneIn(5) { padded.insert(holding(), at: 0) }
    if random.oneIn(4) {
      padded.insert(work(), at: random.oneIn(2) ? 0 : padded.count - steps.count)
    }
    if random.oneIn(4) { padded.append(work()) }
    return padded
  }

  /// Adds operations, which now and then have a completion block.
  mutating func add(_ count: Int, to group: Int, _ body: [Step]) -> Step {
    .add(Batch(count, to: group, body: body, completion: random.oneIn(8) ? [work()] : nil))
  }

  mutating func inEitherOrder(_ first: Step, _ second: Step) -> [Step] {
    random.oneIn(3) ? [second, first] : [first, second]
  }
}
