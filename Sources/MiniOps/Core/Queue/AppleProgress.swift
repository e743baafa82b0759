#if canImport(ObjectiveC)
  import Foundation
  import Synchronization

  /// A queue's `progress`. It takes no lock, since every change to it runs observers.
  ///
  /// Sendable because `Progress` is on these platforms, and this adds only a constant.
  final class QueueProgress: Progress, @unchecked Sendable {
    private let isEnabled: SharedFlag

    /// Creates a progress that sets `isEnabled` when it is given a total.
    init(enabling isEnabled: SharedFlag) {
      self.isEnabled = isEnabled
      super.init(parent: nil, userInfo: nil)
    }

    override var totalUnitCount: Int64 {
      get { super.totalUnitCount }
      set {
        super.totalUnitCount = newValue
        isEnabled.value.store(true, ordering: .relaxed)
      }
    }

    /// `completedUnitCount += 1` would race. A child that finishes adds its unit in one step.
    func addUnit() { addChildUnit().completedUnitCount = 1 }

    /// Calls `body` with a current progress that hears of pauses and cancellation, and adds nothing to
    /// this.
    func relayChanges(during body: () -> Void) {
      let relay = Progress.discreteProgress(totalUnitCount: 1)
      addChild(relay, withPendingUnitCount: 0)
      relay.becomeCurrent(withPendingUnitCount: 1)
      body()
      relay.resignCurrent()
    }

    func withCountLock<Result>(_ body: () -> Result) -> Result { body() }
  }

  extension Progress {
    /// Adds a child of one unit, which is worth one unit of this.
    final func addChildUnit() -> Progress {
      let unit = Progress.discreteProgress(totalUnitCount: 1)
      addChild(unit, withPendingUnitCount: 1)
      return unit
    }
  }
#endif
