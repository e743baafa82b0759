import MiniOpsCore
import MiniOpsExtras

/// Runs work once for all who ask for the same key at the same time. It caches nothing.
///
/// Copies share their work.
public struct SharedWork<Key: Hashable & Sendable, Value: Sendable>: Sendable {
  private let flights = PerSimulation { _ in KeyTable<Key, Flight<Value>>() }

  /// Creates a policy with no work in flight.
  public init() {}

  /// Waits for the work that is in flight for `key`, or else starts `body` as that work.
  ///
  /// The work may outlast the caller that began it. So it runs in a detached task, at the highest
  /// priority of its callers, and is cancelled only when every caller has been.
  ///
  /// - Throws: What the work throws, or `CancellationError` as soon as the caller is cancelled.
  public func run(
    _ key: Key, isolation: isolated (any Actor)? = #isolation,
    _ body: @escaping @Sendable () async throws -> Value
  ) async throws -> Value {
    if Task.isCancelled { try await Simulated.throwCancellation() }
    let flights = flights.callersValue
    let (entry, isFirst) = flights.join(key) { Flight { "key \"\(key)\"" } }
    if isFirst {
      entry.value.start(body) { flights.close(entry) }
    }
    // Those who stay for the result need not leave, as the entry is closed by then.
    return try await entry.value.value(isolation: isolation) { flights.leave(entry) }
  }
}

/// One run of shared work, and those who wait for it.
///
/// Sendable because `lock` guards every variable.
private final class Flight<Value: Sendable>: @unchecked Sendable {
  private typealias Outcome = Result<Value, any Error>

  private let work = Work()
  private let resource: SharedResource
  private let lock = Lock()
  private var outcome: Outcome?
  /// A promise itself fails only if its caller is cancelled.
  private var waiters = LinkedList<Promise<Outcome>>()

  /// `name` is what a diagnosis calls the key.
  init(name: @escaping @Sendable () -> String) {
    resource = SharedResource(sharedWorkFor: name)
  }

  /// Calls `close` before anyone hears the result, so that nobody who has can join again.
  func start(
    _ body: @escaping @Sendable () async throws -> Value, close: @escaping @Sendable () -> Void
  ) {
    work.start { priority in
      Simulated.detachedTask(priority: priority) { [self] in
        let result: Outcome
        do { result = .success(try await resource.whileHeld(body)) } catch {
          result = .failure(error)
        }
        close()
        lock.withLock { outcome = result }
        while let waiter = lock.withLock({ waiters.popFirst() }) {
          waiter.resolve(.success(result))
        }
      }
    }
  }

  /// `leave` is called if the caller is cancelled, and returns whether it was the last.
  func value(isolation: isolated (any Actor)?, leave: @Sendable () -> Bool) async throws -> Value {
    let promise = Promise<Outcome>()
    let (place, known) = lock.withLock { (waiters.append(promise), outcome) }
    defer { lock.withLock { _ = waiters.remove(place) } }
    if let known { return try known.get() }

    let canceller = Canceller { [work] in work.cancel() }
    let result: Outcome
    do {
      result = try await work.lendingPriority {
        try await promise.value(awaiting: .resource(resource), isolation: isolation) {
          if lock.withLock({ waiters.remove(place) }) && leave() { canceller.begin() }
        }
      }
    } catch {
      if canceller.hasBegun { await canceller.finishOrMoveOn() }
      throw error
    }
    return try result.get()
  }
}
