import Foundation

// Apple platforms have their own, in AppleProgress.swift.
#if !canImport(ObjectiveC)
  extension QueueProgress {
    /// A progress to make current, which passes on pauses and cancellation, and adds nothing to this.
    func makeRelay() -> Progress { ProgressRelay(of: self) }
  }

  /// It is no part of Foundation's tree, in which children that count on several threads would race.
  ///
  /// Sendable because only the thread on which it is current changes its counts.
  private final class ProgressRelay: Progress, @unchecked Sendable {
    private let source: QueueProgress

    init(of source: QueueProgress) {
      self.source = source
      super.init(parent: nil, userInfo: nil)
      totalUnitCount = 1
    }

    override var isCancelled: Bool {
      get { super.isCancelled || source.isCancelled }
      set { super.isCancelled = newValue }
    }

    override var isPaused: Bool {
      get { super.isPaused || source.isPaused }
      set { super.isPaused = newValue }
    }

    /// The child may outlive this, so the source tells it directly.
    override func addChild(_ child: Progress, withPendingUnitCount count: Int64) {
      source.passChanges(to: child)
      super.addChild(child, withPendingUnitCount: count)
    }
  }
#endif
