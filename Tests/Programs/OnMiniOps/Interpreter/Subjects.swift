import Foundation
import Synchronization

/// Sendable because its one variable is atomic.
final class GatedOperation: Operation, @unchecked Sendable {
  private let isHeld = Atomic<Bool>(false)
  private let body: @Sendable () -> Void

  init(_ body: @escaping @Sendable () -> Void) {
    self.body = body
  }

  override var isReady: Bool { super.isReady && !isHeld.load(ordering: .sequentiallyConsistent) }

  override func main() { body() }

  func setHeld(_ held: Bool) {
    willChangeValue(forKey: "isReady")
    isHeld.store(held, ordering: .sequentiallyConsistent)
    didChangeValue(forKey: "isReady")
  }
}

/// Sendable because its one variable is atomic.
final class SelfFinishingOperation: Operation, @unchecked Sendable {
  private let isDone = Atomic<Bool>(false)
  private let notifies: Bool
  private let body: @Sendable () -> Void

  init(notifies: Bool, _ body: @escaping @Sendable () -> Void) {
    self.notifies = notifies
    self.body = body
  }

  override var isFinished: Bool { isDone.load(ordering: .sequentiallyConsistent) }

  override func start() {
    if !isCancelled { body() }
    isDone.store(true, ordering: .sequentiallyConsistent)
    if notifies { didChangeValue(for: \.isFinished) }
  }
}
