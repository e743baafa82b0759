import ProgramModel

@testable import MiniOpsCore

/// A promise that MiniOps makes for every program that finishes on Foundation.
enum PoolPromise: CaseIterable {
  case finishes
  case finishesInTime
  case staysWithinMemory
  case staysWithinDescriptors
  case finishesWithoutExtraThreads
  case waitsCheaply
}

/// Runs programs on the model of Foundation's pool and on MiniOps' policy, and compares the two.
struct PoolComparison {
  var hasFloor: Bool = true

  /// None, if the program hangs on Foundation.
  func promisesBroken(by source: BlockingProgram, among promises: [PoolPromise]) -> [PoolPromise] {
    let program = CompiledProgram(source)
    let theirs = runOnFoundation(program)
    guard theirs.finishTime != nil else { return [] }
    var usual: Outcome?
    return promises.filter { promise in
      let isUsual = promise != .finishesWithoutExtraThreads
      let ours = (isUsual ? usual : nil) ?? runOnMiniOps(program, for: promise)
      if isUsual { usual = ours }
      return !keeps(promise, ours: ours, theirs: theirs, in: program)
        && !isExcused(from: promise, ours: ours, in: program)
    }
  }

  /// Whether Foundation does better only by luck, or by being unfair.
  private func isExcused(from promise: PoolPromise, ours: Outcome, in program: CompiledProgram)
    -> Bool
  {
    // The phase of Dispatch's timer decides what it sees.
    let otherPhases = [171, 437, 803].map {
      runOnFoundation(program, as: .init(firstTick: $0 * .millisecond + 517_000))
    }
    // Threads that start together race, and some programs hang if the other wins.
    let otherOrder = runOnFoundation(program, as: .init(startsHighestFirst: true))
    let isLucky =
      otherOrder.finishTime == nil
      || otherPhases.contains {
        $0.finishTime == nil || keeps(promise, ours: ours, theirs: $0, in: program)
      }
    // Operations that wait for others can fill their own queue's limit, if they all get threads.
    let needsScarcity = runOnFoundation(program, as: .init(isUnbounded: true)).finishTime == nil
    // Where an old backlog leads to what later work spins or waits for, any fair pool is slower.
    let fair = runOnFoundation(program, as: .init(takesTurns: true))
    let needsUnfairness =
      promise == .finishesInTime && fair.finishTime != nil
      && keeps(promise, ours: ours, theirs: fair, in: program)
    // A body that spins, or never returns, starts sooner and shares a core with the work that counts.
    var halved = ours
    halved.finishTime = ours.finishTime.map { $0 / 2 }
    let spinsInVain =
      promise == .finishesInTime && program.computesInVain
      && keeps(promise, ours: halved, theirs: runOnFoundation(program), in: program)
    return isLucky || needsScarcity || needsUnfairness || spinsInVain
  }

  /// The smallest form of the seed's program that breaks the promise, and how it does.
  func report(on seed: Int, breaking promise: PoolPromise) -> String {
    let smallest = BlockingProgram(seed: seed).shrunken {
      !promisesBroken(by: $0, among: [promise]).isEmpty
    }
    let program = CompiledProgram(smallest)
    return """
      MINIOPS_SEED=\(seed) breaks \(promise). Shrunken:
      \(smallest)
      Foundation: \(runOnFoundation(program))
      MiniOps:    \(runOnMiniOps(program, for: promise))
      """
  }

  func runOnFoundation(_ program: CompiledProgram, as variant: FoundationPool.Variant = .init())
    -> Outcome
  {
    var pool = FoundationPool(program, as: variant)
    var outcome = pool.run()
    outcome.possiblePeak = pool.possiblePeak
    return outcome
  }

  private func runOnMiniOps(_ program: CompiledProgram, for promise: PoolPromise) -> Outcome {
    var pool = MiniOpsPool(program) { limits in
      if !hasFloor { limits.largestFloor = 0 }
      if promise == .finishesWithoutExtraThreads { limits.mostExtras = 0 }
    }
    return pool.run()
  }

  private func keeps(
    _ promise: PoolPromise, ours: Outcome, theirs: Outcome, in program: CompiledProgram
  ) -> Bool {
    // What an operation holds shows only once it has started, so a budget can be one too late.
    var allowed = theirs.possiblePeak
    allowed.add(program.largestHoldings)
    let descriptorsLeft = max(0, program.machine.descriptorLimit - theirs.peak.descriptors)
    return switch promise {
    case .finishes, .finishesWithoutExtraThreads: ours.finishTime != nil
    case .finishesInTime: ours.finishTime ?? 0 <= (theirs.finishTime ?? 0) * 11 / 10 + .second
    case .waitsCheaply:
      ours.reviewTime <= VirtualTime(ours.eventCount) * .millisecond + (ours.finishTime ?? .max)
        / 100
    case .staysWithinMemory: ours.budgetedPeak.megabytes <= allowed.megabytes + 200
    case .staysWithinDescriptors:
      ours.budgetedPeak.descriptors <= allowed.descriptors + descriptorsLeft / 2
    }
  }
}
