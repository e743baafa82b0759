import MiniOpsExtras

/// Limits how many calls run at once for each key. Copies share their limits.
public struct KeyedLimit<Key: Hashable & Sendable>: Sendable {
  private let limit: Int
  private let semaphores = PerSimulation { _ in KeyTable<Key, AsyncSemaphore>() }

  /// Creates a policy that lets `limit` calls run for each key. It traps if that is less than 1.
  public init(_ limit: Int) {
    requireArgument("limit", limit, of: "KeyedLimit", limit > 0, use: "1 or more")
    self.limit = limit
  }

  /// Waits behind earlier callers of `key` for a place, and runs `body` in the calling task.
  ///
  /// A call nested in another for the same key needs a second place.
  ///
  /// - Throws: What `body` throws, or `CancellationError` as soon as the caller is cancelled before
  ///   `body` begins.
  public func run<Value>(
    _ key: Key, isolation: isolated (any Actor)? = #isolation, _ body: () async throws -> Value
  ) async throws -> Value {
    let semaphores = semaphores.callersValue
    let (entry, _) = semaphores.join(key) { AsyncSemaphore(limit: limit) { "key \"\(key)\"" } }
    defer { semaphores.leave(entry) }
    return try await entry.value.run(isolation: isolation, body)
  }
}
