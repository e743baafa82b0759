import Synchronization

/// Counts how many threads are inside a piece of code. It takes no lock, so it never blocks one.
public final class Gauge: Sendable {
  private let inside = Atomic(0)
  private let highest = Atomic(0)

  /// Creates a gauge at zero.
  public init() {}

  /// The most that were ever inside at once.
  public var peak: Int { highest.load(ordering: .relaxed) }

  /// Counts the calling thread for as long as `body` runs.
  public func measure(_ body: () -> Void) {
    highest.max(inside.add(1, ordering: .relaxed).newValue, ordering: .relaxed)
    body()
    inside.subtract(1, ordering: .relaxed)
  }
}

/// Keeps a core busy for `duration` without ever sleeping.
public func compute(for duration: Duration) {
  let end = ContinuousClock.now + duration
  while ContinuousClock.now < end {}
}
