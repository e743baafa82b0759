import Foundation
import Synchronization

/// Counts the signs that one test is getting somewhere. While they come, its deadlines move, so
/// that it fails for lack of progress and not because the machine is slow.
///
/// A wait that succeeds is such a sign, and so is a change in a value that is being waited on. A
/// long loop with neither calls ``beat()``.
public final class Heartbeat: Sendable {
  /// That of the running test, also inside a `Background`. A queue's threads belong to no test, so
  /// an operation must capture it.
  @TaskLocal public static var current = Heartbeat()

  private let beats = Atomic(0)

  /// Creates a heartbeat that belongs to no test.
  public init() {}

  /// Notes progress. It takes no lock, so it never blocks or orders threads.
  public func beat() { beats.add(1, ordering: .relaxed) }

  var count: Int { beats.load(ordering: .relaxed) }

  /// Repeats `attempt`, which waits for up to the seconds that it is given, until it succeeds or
  /// `limit` seconds pass with neither a beat nor a change in `progress`.
  func keepTrying(
    stallingAtMost limit: TimeInterval, progress: () -> Int, _ attempt: (TimeInterval) -> Bool
  ) -> Bool {
    var deadline = MovingDeadline(limit: limit, for: self)
    var lastProgress = progress()
    while !attempt(deadline.checkInterval) {
      let newProgress = progress()
      if newProgress != lastProgress { beat() }
      lastProgress = newProgress
      if deadline.check() { return false }
    }
    beat()
    return true
  }
}
