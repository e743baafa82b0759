/// A reference to an operation that does no counting of its own.
///
/// Copying one is free, and dropping one can never run a user's `deinit` under a lock. It is valid
/// only while something that cannot let go meanwhile holds the operation: the caller, a queue whose
/// lock is held, an edge, or a ``ReleasedDependents``.
struct UnownedOperation: TrustedKey, Sendable {
  private let reference: Unmanaged<Operation>

  @inline(__always)
  init(_ operation: Operation) {
    reference = .passUnretained(operation)
  }

  /// Takes a reference that must be given up by ``release()`` or ``takeRetained()``.
  @inline(__always)
  init(retaining operation: borrowing Operation) {
    reference = .passRetained(copy operation)
  }

  @inline(__always)
  var address: UnsafeMutableRawPointer { reference.toOpaque() }

  /// An ordinary, counted reference.
  @inline(__always)
  var strong: Operation { reference.takeUnretainedValue() }

  /// Passes the operation to `body` without counting, so it must stay valid until `body` returns.
  @inline(__always)
  func withObject<Result>(_ body: (Operation) -> Result) -> Result {
    reference.whileKeptAlive(body)
  }

  /// The caller holds the lock of the operation's queue.
  @inline(__always)
  var record: SchedulingRecord { withObject { $0.schedulingRecord } }

  /// Changes the record in place. Assigning a whole one would write every field.
  @inline(__always)
  func updateRecord(_ change: (inout SchedulingRecord) -> Void) {
    reference.whileKeptAlive { change(&$0.schedulingRecord) }
  }

  @inline(__always)
  func retained() -> UnownedOperation {
    _ = reference.retain()
    return self
  }

  @inline(__always)
  func takeRetained() -> Operation { reference.takeRetainedValue() }

  /// If it could be the last release, no lock may be held.
  @inline(__always)
  func release() { reference.release() }

  static func == (lhs: UnownedOperation, rhs: UnownedOperation) -> Bool {
    lhs.reference.toOpaque() == rhs.reference.toOpaque()
  }

  func hash(into hasher: inout Hasher) { hasher.combine(reference.toOpaque()) }

  var bits: UInt64 { UInt64(UInt(bitPattern: address)) }
}
