/// The operations and completion blocks that wait for a slot or a thread, kept apart by quality of
/// service. Each quality has threads of its own, so its work must not be hidden behind another's.
///
/// The lists of the default quality hold the operations that take the queue's.
struct WorkLists: ~Copyable {
  private struct Lists: ~Copyable {
    var ready = ReadyQueue()
    var scheduled = IndexedDeque()
    /// Finished operations, each retained.
    var completions = IndexedDeque()
  }

  /// Owned, with an initialised element for each quality from the first insertion on. An `Array`
  /// cannot hold them.
  private var storage: UnsafeMutablePointer<Lists>!

  // The qualities whose list is not empty.
  private(set) var withReady = QoSSet()
  private(set) var withScheduled = QoSSet()
  private(set) var withCompletions = QoSSet()

  private(set) var readyCount = 0
  /// Those of the ready whose priority is not normal.
  private(set) var prioritizedCount = 0
  private(set) var scheduledCount = 0

  deinit {
    storage?.deinitialize(count: QoS.count)
    storage?.deallocate()
  }

  // MARK: Changing

  @inline(__always)
  mutating func insertReady(_ operation: UnownedOperation, at qos: QoS) {
    if storage == nil { allocate() }
    storage[qos.index].ready.insert(operation)
    withReady.insert(qos)
    readyCount &+= 1
    if operation.record.rank.level != Rank.normalLevel { prioritizedCount &+= 1 }
  }

  @inline(__always)
  mutating func removeReady(_ operation: UnownedOperation, at qos: QoS) {
    storage[qos.index].ready.remove(operation)
    if storage[qos.index].ready.isEmpty { withReady.remove(qos) }
    readyCount &-= 1
    if operation.record.rank.level != Rank.normalLevel { prioritizedCount &-= 1 }
  }

  /// The operation has been ready, so `storage` exists.
  @inline(__always)
  mutating func appendScheduled(_ operation: UnownedOperation, at qos: QoS) {
    storage[qos.index].scheduled.append(operation)
    withScheduled.insert(qos)
    scheduledCount &+= 1
  }

  @inline(__always)
  mutating func removeScheduled(_ operation: UnownedOperation, at qos: QoS) {
    storage[qos.index].scheduled.remove(operation)
    if storage[qos.index].scheduled.isEmpty { withScheduled.remove(qos) }
    scheduledCount &-= 1
  }

  mutating func appendCompletion(of operation: UnownedOperation, at qos: QoS) {
    if storage == nil { allocate() }
    storage[qos.index].completions.append(operation.retained())
    withCompletions.insert(qos)
  }

  /// Takes the operation whose completion block is next.
  mutating func takeCompletion(at qos: QoS) -> Operation? {
    guard withCompletions.contains(qos), let operation = storage[qos.index].completions.first else {
      return nil
    }
    storage[qos.index].completions.remove(operation)
    if storage[qos.index].completions.isEmpty { withCompletions.remove(qos) }
    return operation.takeRetained()
  }

  // MARK: Reading

  @inline(__always)
  func readyCount(among qualities: QoSSet) -> Int {
    qualities == .all
      ? readyCount
      : withReady.intersection(qualities).reduce(0) { $0 + storage[$1.index].ready.count }
  }

  @inline(__always)
  func scheduledCount(among qualities: QoSSet) -> Int {
    qualities == .all
      ? scheduledCount
      : withScheduled.intersection(qualities).reduce(0) { $0 + storage[$1.index].scheduled.count }
  }

  @inline(__always)
  func firstReady(among qualities: QoSSet = .all) -> UnownedOperation? {
    lowestRank(among: withReady.intersection(qualities)) { storage[$0.index].ready.first }
  }

  func firstReady(atLevel level: Int, among qualities: QoSSet) -> UnownedOperation? {
    lowestRank(among: withReady.intersection(qualities)) {
      storage[$0.index].ready.first(atLevel: level)
    }
  }

  func firstInOrder(atLevel level: Int, at qos: QoS) -> UnownedOperation? {
    withReady.contains(qos) ? storage[qos.index].ready.firstInOrder(atLevel: level) : nil
  }

  @inline(__always)
  func firstScheduled(among qualities: QoSSet) -> UnownedOperation? {
    lowestRank(among: withScheduled.intersection(qualities)) { storage[$0.index].scheduled.first }
  }

  var allScheduled: [UnownedOperation] {
    withScheduled.flatMap { storage[$0.index].scheduled.elements }
  }

  /// Whether anything that is ready is below the normal priority.
  @inline(__always)
  var hasLowPriority: Bool {
    prioritizedCount > 0 && withReady.contains { storage[$0.index].ready.hasLowPriority }
  }

  @inline(__always)
  private func lowestRank(among qualities: QoSSet, _ first: (QoS) -> UnownedOperation?)
    -> UnownedOperation?
  {
    if qualities.isEmpty { return nil }
    // Most queues use no other, and then this is compiled for that constant.
    if qualities == QoSSet(.default) { return first(.default) }
    var best: UnownedOperation?
    for qos in qualities {
      guard let next = first(qos) else { continue }
      if best.map({ $0.record.rank < next.record.rank }) != true { best = next }
    }
    return best
  }

  @inline(never)
  private mutating func allocate() {
    storage = .allocate(capacity: QoS.count)
    for index in 0..<QoS.count { (storage + index).initialize(to: Lists()) }
  }
}
