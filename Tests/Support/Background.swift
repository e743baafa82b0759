import Foundation
import Testing

/// A call that runs on a new thread, so that a test can race with it or give up on it.
public final class Background<Value: Sendable>: Sendable {
  private let outcome = Locked<Value?>(nil)

  /// Starts `body` at once, on a stack of `stackSize` bytes if one is given.
  @discardableResult
  public init(stackSize: Int? = nil, _ body: @escaping @Sendable () -> Value) {
    let thread = Thread { [outcome] in outcome.value = .some(body()) }
    if let stackSize { thread.stackSize = stackSize }
    thread.start()
  }

  /// Blocks until the call returns, and throws if that takes longer than `limit` seconds.
  public func join(
    within limit: TimeInterval = Patience.long, sourceLocation: SourceLocation = #_sourceLocation
  ) throws -> Value {
    guard outcome.satisfies(within: limit, { $0 != nil }), let value = outcome.value else {
      throw TimedOut(detail: "the call did not return", location: sourceLocation)
    }
    return value
  }

  /// Whether the call has not returned, and does not for a brief while.
  public func staysBlocked() -> Bool {
    !outcome.satisfies(within: Patience.brief) { $0 != nil }
  }
}

/// Makes a call that might never return, and throws if it does not.
public func withDeadline<Value: Sendable>(
  sourceLocation: SourceLocation = #_sourceLocation, _ body: @escaping @Sendable () -> Value
) throws -> Value {
  try Background(body).join(sourceLocation: sourceLocation)
}
