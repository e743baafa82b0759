import MiniOpsCore
import MiniOpsExtras

/// Lets only so many calls begin in any stretch of time. Copies share one allowance.
public struct RateLimit: Sendable {
  private let windows: PerSimulation<SlidingWindow>

  /// Creates a policy that lets `count` calls begin in any `period` on `clock`.
  ///
  /// It traps unless both are more than zero. With the default clock, each simulation has an
  /// allowance of its own, in its own time.
  public init(_ count: Int, per period: Duration, clock: any Clock<Duration> = ContinuousClock()) {
    requireArgument("count", count, of: "RateLimit", count > 0, use: "1 or more")
    requireArgument("period", period, of: "RateLimit", period > .zero, use: "more than zero")
    let (period, stopwatch) = (min(period, Stopwatch.longestWait), Stopwatch(clock))
    windows = PerSimulation { SlidingWindow(count, per: period, on: stopwatch.inside($0)) }
  }

  /// Waits behind earlier callers until the rate allows, and runs `body` in the calling task.
  ///
  /// - Throws: What `body` throws, or `CancellationError` as soon as the caller is cancelled before
  ///   `body` begins. Such a call does not count.
  public func run<Value>(
    isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value
  ) async throws -> Value {
    let window = windows.real.stopwatch.followsSimulations ? windows.callersValue : windows.real
    try await window.admitOne(isolation: isolation)
    return try await call(body)
  }
}

/// The times at which recent calls began, and the callers that wait.
///
/// Sendable because only the caller with the line's one permit uses `starts`.
private final class SlidingWindow: @unchecked Sendable {
  let stopwatch: Stopwatch
  private let count: Int
  private let period: Duration
  private let line = WaitingLine(permits: 1)
  /// Oldest first. A slice drops its first element in O(1), and the memory when it next grows.
  private var starts: ArraySlice<Duration> = []

  init(_ count: Int, per period: Duration, on stopwatch: Stopwatch) {
    (self.count, self.period, self.stopwatch) = (count, period, stopwatch)
  }

  func admitOne(isolation: isolated (any Actor)?) async throws {
    var lastSleep: Promise<Void>?
    let reason: () -> DeclaredWait.Target? = { .rateLimit }
    try await line.pass(isolation: isolation, willWait: reason) { retry in
      try lastSleep?.resultSoFar?.get()
      let now = stopwatch.now
      starts = starts.drop { $0 + period <= now }
      guard starts.count == count, let oldest = starts.first else {
        starts.append(now)
        return .passed
      }
      let (alarm, sleep) = (Alarm(), Promise<Void>())
      lastSleep = sleep
      alarm.set(for: oldest + period, on: stopwatch) {
        sleep.resolve($0)
        retry()
      }
      return .refused(cleanUp: alarm.cancel)
    }
  }
}
