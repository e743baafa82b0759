import Synchronization
import TestSupport
import Testing

@testable import MiniOpsCore

@Suite(.blocking) struct DroppedDependentTests {
  /// Sendable because it adds no state.
  private final class Holdup: Operation, @unchecked Sendable {
    deinit { stateLock.unlock() }
  }

  /// The finishing thread is held at the dependent's lock, which only its `deinit` opens. Had that
  /// thread retained the dependent, dropping it here would not bring on `deinit`.
  @Test func aDependentMayBeDroppedWhileItsDependencyFinishes() throws {
    let dependency = Operation()
    var dependent: Holdup? = Holdup()
    dependent?.addDependency(dependency)
    dependent?.lifeStatus.mark(.watched)
    dependent?.stateLock.lock()

    let finisher = Background { dependency.start() }
    try eventually { dependent?.unmetDependencyCount.load(ordering: .relaxed) == 0 }
    dependent = nil
    try finisher.join()
    #expect(dependency.isFinished && dependency.dependentEdges.isEmpty)
  }
}
