import TestSupport
import Testing

@testable import MiniOpsCore

/// The transitions of an operation's atomic word, as plain values.
@Suite(.blocking) struct LifecycleStateTests {
  private var state = LifecycleState()

  /// Each state that one legal call can lead to from `old`.
  private static func successors(of old: LifecycleState) -> [LifecycleState] {
    let mayEnterMain = old.isStartedByQueue || !old.isAdded
    let calls: [(isLegal: Bool, transition: (inout LifecycleState) -> Void)] = [
      (true, { _ = $0.add() }),
      (old.isAdded && !old.isStartedByQueue, { _ = $0.startByQueue() }),
      (mayEnterMain, { _ = $0.enterMain(isCancelled: false) }),
      (mayEnterMain, { _ = $0.enterMain(isCancelled: true) }),
      (old.hasBaseStartReturned && old.hasStarted && !old.hasExecuted, { _ = $0.undoSkip() }),
      (true, { $0.leaveMain() }),
      (old.hasBaseStartReturned, { $0.awaitOverride() }),
      (true, { _ = $0.reportExecuting() }),
      (old.isStartedByQueue, { $0.leaveWorker() }),
      (true, { _ = $0.cancel(unfinishedAt: old) }),
      (true, { _ = $0.beginFinish() }),
      (old.phase == .finishing, { _ = $0.endFinish() }),
      (true, { _ = $0.addDependent() }),
      (!old.hasColdStorage, { $0.addColdStorage() }),
      (old.hasColdStorage, { _ = $0.addWatcher() }),
    ]
    return calls.filter(\.isLegal).map { call in
      var new = old
      call.transition(&new)
      return new
    }
  }

  @Test func everyReachableStateKeepsTheRules() {
    var (seen, unvisited) = (Set([state]), [state])
    while let old = unvisited.popLast() {
      for new in Self.successors(of: old) {
        #expect(new.phase >= old.phase && !new.phase.isQueued)
        #expect(!(new.isExecuting && new.isFinished))
        #expect(new.hasStarted == (old.hasStarted || new.phase == .running))
        if old.phase >= .finishing {
          #expect(new.isFinished && new.isCancelled == old.isCancelled)
          #expect(new.isStartedByQueue == old.isStartedByQueue && new.isAdded == old.isAdded)
        }
        if seen.insert(new).inserted { unvisited.append(new) }
      }
    }
    #expect(Set(seen.map(\.phase)) == [.created, .running, .finishing, .finished])
  }

  @Test mutating func onlyTheFirstFinisherCarriesItOut() {
    let mustWait = state.addDependent()
    let outcomes = [state.beginFinish(), state.beginFinish()]
    let lateDependentMustWait = state.addDependent()
    #expect(mustWait && !lateDependentMustWait)
    #expect(outcomes == [.begunWithDependents, .alreadyBegun])
  }

  @Test mutating func aWatcherHearsOfTheFinishOrIsToldThatItIsLate() {
    state.addColdStorage()
    _ = state.beginFinish()
    let outcomes = [state.addWatcher(), state.endFinish(), state.addWatcher()]
    #expect(outcomes == [true, true, false])
  }

  @Test mutating func addingNamesTheMistake() {
    var mistakes = [state.add(), state.add()]
    _ = state.reportExecuting()
    mistakes.append(state.add())
    _ = state.beginFinish()
    mistakes.append(state.add())
    #expect(mistakes == [nil, .alreadyQueued, .alreadyExecuting, .alreadyFinished])
  }

  @Test mutating func aCancellationThatTheEndOfMainOvertakesAsksAgain() {
    _ = state.enterMain(isCancelled: false)
    let earlier = state
    state.leaveMain()
    let outcomes = [state.cancel(unfinishedAt: earlier), state.cancel(unfinishedAt: state)]
    #expect(outcomes == [.askAgain, .cancelledWhileRunning])
  }

  @Test mutating func sayingThatItIsExecutingDoesNotStopACancellationFromFreeingIt() {
    _ = (state.add(), state.reportExecuting())
    let outcome = state.cancel(unfinishedAt: state)
    #expect(outcome == .cancelledBeforeStart)
  }

  @Test mutating func itCountsForProgressFromTheStepThatMakesItExecuting() {
    _ = (state.add(), state.startByQueue())
    #expect(!state.countsForProgress)
    _ = state.enterMain(isCancelled: false, reportingProgress: true)
    #expect(state.isExecuting && state.countsForProgress)
  }

  @Test(arguments: [true, false]) mutating func aSkipIsUndoneOnlyForAnOverride(isBase: Bool) {
    if isBase { _ = state.cancel(unfinishedAt: state) }
    let outcome = state.enterMain(isCancelled: true, reportingProgress: true)
    let runs = state.undoSkip(reportingProgress: true)
    #expect(outcome == .skip && runs == !isBase)
    #expect(state.isExecuting == runs && state.countsForProgress == runs)
  }
}
