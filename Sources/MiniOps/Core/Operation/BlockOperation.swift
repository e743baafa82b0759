/// An operation that runs closures, one after another in the order added.
open class BlockOperation: Operation, @unchecked Sendable {
  // Sendable because `stateLock` guards the blocks. The first is kept out of the annex, so that
  // the usual operation is a single allocation.
  @exclusivity(unchecked) private final var firstBlock: (@Sendable () -> Void)?

  /// Creates an operation with no blocks.
  public override init() {
    super.init()
  }

  /// Creates an operation that runs `block`.
  public convenience init(block: @escaping @Sendable () -> Void) {
    self.init()
    append(block)
  }

  deinit {
    // Blocks often capture a dependency. Dropping them first leaves the last reference with the
    // edge, which is freed without recursion.
    firstBlock = nil
  }

  /// Adds a block to run after the others. It traps once the operation has started.
  open func addExecutionBlock(_ block: @escaping @Sendable () -> Void) {
    if isExecuting || isFinished { Misuse.addedBlockLate(to: self) }
    append(block)
  }

  /// The blocks, in the order added. They are kept after they have run.
  open var executionBlocks: [@Sendable () -> Void] {
    stateLock.withLock { firstBlock.map { [$0] + (annex?.laterBlocks ?? []) } ?? [] }
  }

  /// Runs the blocks.
  open override func main() {
    stateLock.lock()
    let first = firstBlock
    let later = annex?.laterBlocks
    stateLock.unlock()

    first?()
    guard let later else { return }
    for block in later { block() }
  }

  private final func append(_ block: @escaping @Sendable () -> Void) {
    stateLock.lock()
    if firstBlock == nil {
      firstBlock = block
    } else {
      requireAnnex().laterBlocks.append(block)
    }
    stateLock.unlock()
  }
}

/// The operation behind `addBarrierBlock`. Users never see it.
///
/// Sendable because it adds only a constant.
final class Barrier: Operation, @unchecked Sendable {
  private let block: @Sendable () -> Void

  init(_ block: @escaping @Sendable () -> Void) {
    self.block = block
    super.init()
    seat.isBarrier = true
  }

  override func main() {
    block()
  }
}
