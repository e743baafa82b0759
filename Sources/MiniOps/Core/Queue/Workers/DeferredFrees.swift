/// Keeps the memory of operations that a worker has run, to free it in runs.
///
/// A subclass with fields soon passes 120 bytes, which glibc frees under the lock that the adding
/// thread needs to allocate the next. An unowned reference keeps only the bytes: `deinit` runs, and
/// all that the operation holds is released, at the usual time.
struct DeferredFrees: Sendable {
  private struct Memory {
    unowned let operation: Operation
  }

  private static var runLength: Int { 128 }

  private var kept: [Memory] = []
  /// A short visit gains less than the array would cost.
  private var leftToSkip = 8

  @inline(__always)
  mutating func keepMemory(of operation: Operation) {
    guard type(of: operation) != BlockOperation.self, operation.hasFinishedForGood else { return }
    guard leftToSkip == 0 else {
      leftToSkip -= 1
      return
    }
    if kept.count == Self.runLength { kept.removeAll(keepingCapacity: true) }
    kept.append(Memory(operation: operation))
  }
}
