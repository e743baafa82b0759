#if os(Linux)
  import Foundation
  import ProgramModel
  import Synchronization

  /// How one run of a blocking program on real threads went.
  public struct BlockingRun: Codable, Sendable {
    /// Memory and descriptors that steps held.
    public struct Holdings: Codable, Sendable {
      /// Memory that was touched.
      public var megabytes: Int = 0
      /// Descriptors that were asked for.
      public var descriptors: Int = 0
    }

    /// Nil if it ran out of time.
    public var seconds: Double?
    /// The bodies that ended.
    public var finishCount: Int = 0
    /// The completion blocks that ended.
    public var completionCount: Int = 0
    /// How often the system refused memory, a descriptor or a child.
    public var refusalCount: Int = 0
    /// The most that was held at once.
    public var peak = Holdings()
    /// The same, without operations that are waited for or whose queue's limit is above the cores.
    public var budgetedPeak = Holdings()

    /// Runs `program` on whichever `OperationQueue` this module was built with.
    ///
    /// It may leave threads parked or spinning, so it needs a process of its own.
    public init(of program: BlockingProgram, within limit: TimeInterval) {
      self = BlockingInterpreter(program).run(within: limit)
    }

    fileprivate init() {}
  }

  private final class BlockingInterpreter: Sendable {
    private typealias Step = BlockingProgram.Step
    private typealias Holdings = BlockingRun.Holdings

    private let program: BlockingProgram
    private let groups: [[OperationQueue]]
    private let gates = Mutex<[Int: Gate]>([:])
    private let tally = Mutex((run: BlockingRun(), held: Holdings(), budgeted: Holdings()))
    private let unfinished = DispatchGroup()

    init(_ program: BlockingProgram) {
      self.program = program
      groups = program.groups.map { group in (0..<group.count).map { _ in makeQueue(in: group) } }
    }

    func run(within limit: TimeInterval) -> BlockingRun {
      let start = ContinuousClock.now
      unfinished.enter()
      // The main thread's steps can hang too.
      Thread.detachNewThread { self.perform(self.program.main, isBudgeted: true) { _ in } }
      let hasFinished = unfinished.wait(timeout: .now() + limit) == .success
      var run = tally.withLock { $0.run }
      if hasFinished { run.seconds = (.now - start) / .seconds(1) }
      return run
    }

    /// Runs a body, a completion block or the main thread's steps, and gives back what they held.
    private func perform(_ steps: [Step], isBudgeted: Bool, count: (inout BlockingRun) -> Void) {
      var held: [Resources] = []
      for step in steps { take(step, holding: &held, isBudgeted: isBudgeted) }
      while let amount = held.popLast()?.amount {
        record(amount, times: -1, isBudgeted: isBudgeted)
      }
      tally.withLock { count(&$0.run) }
      unfinished.leave()
    }

    private func take(_ step: Step, holding held: inout [Resources], isBudgeted: Bool) {
      switch step {
      case .compute(let time): compute(microseconds: time)
      case .sleep(let time): usleep(useconds_t(time))
      case .hold(let megabytes, let descriptors):
        let resources = Resources(Holdings(megabytes: megabytes, descriptors: descriptors))
        if !resources.isComplete { recordRefusal() }
        record(resources.amount, times: 1, isBudgeted: isBudgeted)
        held.append(resources)
      case .withLock(let name, let steps):
        gate(name).lock.withLock {
          for step in steps { take(step, holding: &held, isBudgeted: isBudgeted) }
        }
      case .meet(let name, let parties):
        gate(name).arrive(opensAt: parties)
        gate(name).wait()
      case .set(let name): gate(name).arrive(opensAt: 1)
      case .waitFor(let name): gate(name).wait()
      case .spinOn(let name): gate(name).spin()
      case .signal(let name): gate(name).semaphore.signal()
      case .take(let name): gate(name).semaphore.wait()
      case .add(let batch): add(batch, waits: false)
      case .addAndWait(let batch): add(batch, waits: true)
      case .runChild(let time): if !computeInChild(microseconds: time) { recordRefusal() }
      case .park: while true { pause() }
      }
    }

    private func add(_ batch: BlockingProgram.Batch, waits: Bool) {
      let queues = groups[batch.group]
      let isBudgeted = !waits && program.groups[batch.group].limit ?? 0 <= program.machine.cores
      let operations = (0..<batch.count).map { _ in makeOperation(batch, isBudgeted: isBudgeted) }
      if waits && queues.count == 1 {
        return queues[0].addOperations(operations, waitUntilFinished: true)
      }
      for (index, operation) in operations.enumerated() {
        queues[index % queues.count].addOperation(operation)
      }
      for operation in operations where waits { operation.waitUntilFinished() }
    }

    private func makeOperation(_ batch: BlockingProgram.Batch, isBudgeted: Bool) -> Operation {
      let operation = BlockOperation {
        self.perform(batch.body, isBudgeted: isBudgeted) { $0.finishCount += 1 }
      }
      if let quality = program.groups[batch.group].qualityOfOperations {
        operation.qualityOfService = qualityOfService(for: quality)
      }
      if batch.body.parks { return operation }
      unfinished.enter()
      guard let steps = batch.completion else { return operation }
      if !steps.parks { unfinished.enter() }
      operation.completionBlock = {
        self.perform(steps, isBudgeted: true) { $0.completionCount += 1 }
      }
      return operation
    }

    private func gate(_ name: Int) -> Gate {
      gates.withLock { gates in
        if let gate = gates[name] { return gate }
        let gate = Gate()
        gates[name] = gate
        return gate
      }
    }

    private func record(_ amount: Holdings, times: Int, isBudgeted: Bool) {
      func add(to held: Holdings, peak: inout Holdings) -> Holdings {
        let sum = Holdings(
          megabytes: held.megabytes + amount.megabytes * times,
          descriptors: held.descriptors + amount.descriptors * times)
        peak.megabytes = max(peak.megabytes, sum.megabytes)
        peak.descriptors = max(peak.descriptors, sum.descriptors)
        return sum
      }
      tally.withLock {
        $0.held = add(to: $0.held, peak: &$0.run.peak)
        if isBudgeted { $0.budgeted = add(to: $0.budgeted, peak: &$0.run.budgetedPeak) }
      }
    }

    private func recordRefusal() {
      tally.withLock { $0.run.refusalCount += 1 }
    }
  }

  private func makeQueue(in group: BlockingProgram.QueueGroup) -> OperationQueue {
    let queue = OperationQueue()
    if let limit = group.limit { queue.maxConcurrentOperationCount = limit }
    if group.quality != .default { queue.qualityOfService = qualityOfService(for: group.quality) }
    return queue
  }

  private func qualityOfService(for quality: BlockingProgram.Quality) -> QualityOfService {
    switch quality {
    case .background: .background
    case .utility: .utility
    case .default: .default
    case .userInitiated: .userInitiated
    case .userInteractive: .userInteractive
    }
  }
#endif
