import MiniOpsCore

/// One value for the real world and one for each simulation, so that what one seed leaves cannot
/// change another's history.
///
/// Sendable because `lock` guards `entries`.
final class PerSimulation<Value: Sendable>: @unchecked Sendable {
  private struct Entry {
    weak var simulator: (any Simulator)?
    let value: Value
  }

  let real: Value
  private let makeValue: @Sendable ((any Simulator)?) -> Value
  private let lock = Lock()
  private var entries: [Entry] = []

  init(_ makeValue: @escaping @Sendable ((any Simulator)?) -> Value) {
    (real, self.makeValue) = (makeValue(nil), makeValue)
  }

  var callersValue: Value { Simulated.current.map(value(in:)) ?? real }

  /// The caller is inside `simulator`, which runs one step at a time.
  private func value(in simulator: any Simulator) -> Value {
    let seen = lock.withLock { entries }
    if let known = seen.first(where: { $0.simulator === simulator }) { return known.value }
    let entry = Entry(simulator: simulator, value: makeValue(simulator))
    // Held past the lock, as releasing a simulation or its value can free a user's object.
    let earlier = lock.withLock {
      defer { entries = entries.filter { $0.simulator != nil } + [entry] }
      return (entries, entries.map(\.simulator))
    }
    withExtendedLifetime(earlier) {}
    return entry.value
  }
}
