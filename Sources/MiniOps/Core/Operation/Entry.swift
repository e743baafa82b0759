/// A handle on an operation that does no reference counting of its own.
///
/// Copying one is free, where a retain and a release cost a tenth of an empty operation. Dropping
/// one can never run a user's `deinit` under a lock. It is valid only while something else retains
/// the operation: its queue, from adding until it is settled and its worker has left; an edge; a
/// list of releases; or the caller.
struct Entry: Hashable, Sendable {
  private let reference: Unmanaged<Operation>

  @inline(__always)
  init(_ operation: Operation) {
    reference = .passUnretained(operation)
  }

  /// Creates a handle that must be balanced by ``release()``.
  @inline(__always)
  init(retaining operation: borrowing Operation) {
    reference = .passRetained(copy operation)
  }

  /// An ordinary, retained reference.
  @inline(__always)
  var operation: Operation { reference.takeUnretainedValue() }

  /// Lends the operation to `body` without retaining it.
  @inline(__always)
  func lend<Result>(_ body: (Operation) -> Result) -> Result {
    reference._withUnsafeGuaranteedRef(body)
  }

  /// Reached by address, which is stable for a final stored property.
  @inline(__always)
  var seat: Seat {
    unsafeAddress { UnsafePointer(seatAddress) }
    nonmutating unsafeMutableAddress { seatAddress }
  }

  @inline(__always)
  private var seatAddress: UnsafeMutablePointer<Seat> {
    lend { withUnsafeMutablePointer(to: &$0.seat) { $0 } }
  }

  /// It may be the last release, so no lock may be held.
  @inline(__always)
  func release() { reference.release() }

  static func == (lhs: Entry, rhs: Entry) -> Bool {
    lhs.reference.toOpaque() == rhs.reference.toOpaque()
  }

  func hash(into hasher: inout Hasher) { hasher.combine(reference.toOpaque()) }
}
