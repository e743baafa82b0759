import Synchronization

/// The recorders that are running in this process.
///
/// Sendable because `lock` guards `recorders`.
final class Tracing: @unchecked Sendable {
  /// Names one operation or queue for the life of the process. It is never 0.
  typealias Serial = UInt64

  /// Created with the first queue or recorder, which is when the environment is read.
  static let shared: Tracing = {
    let tracing = Tracing()
    if let file = TraceFile.requested { tracing.add(file.recorder) }
    return tracing
  }()

  private let hasRecorders = Atomic<Bool>(false)
  /// Keeps the writes of a thread that creates queues away from the flag that every add reads.
  private let gap = CacheLineGap()
  private let lastSerial = Atomic<Serial>(0)
  private let lock = Lock()
  private var recorders: [Recorder] = []

  /// All that adding an operation pays while nothing is recording.
  @inline(__always)
  var isOn: Bool { hasRecorders.load(ordering: .relaxed) }

  func nextSerial() -> Serial {
    lastSerial.add(1, ordering: .relaxed).newValue
  }

  func add(_ recorder: Recorder) {
    lock.withLock {
      recorders.append(recorder)
      hasRecorders.store(true, ordering: .relaxed)
    }
  }

  func remove(_ recorder: Recorder) {
    lock.withLock {
      recorders.removeAll { $0 === recorder }
      hasRecorders.store(!recorders.isEmpty, ordering: .relaxed)
    }
  }

  /// Offers an operation that is being added to every recorder.
  @inline(never)
  func follow(_ operation: Operation, joining queue: OperationQueue) {
    for recorder in lock.withLock({ recorders }) where recorder.covers(queue) {
      recorder.follow(operation, joining: queue)
    }
  }
}
