/// An operation that runs closures, one after another in the order added.
open class BlockOperation: Operation, @unchecked Sendable {
  // Sendable because `stateLock` guards the blocks. The first is kept out of the annex, so that
  // the usual operation is a single allocation.
  @exclusivity(unchecked) private final var firstBlock = FirstBlock()

  /// Creates an operation with no blocks.
  public override init() {
    super.init()
  }

  /// Creates an operation that runs `block`.
  public convenience init(block: __owned @escaping @Sendable () -> Void) {
    self.init()
    // Only a subclass's initializer can have added a block, or shown `self` to another thread.
    if type(of: self) == BlockOperation.self {
      firstBlock.body = consume block
    } else {
      append(block)
    }
  }

  deinit {
    // Blocks often capture a dependency. Dropping them first leaves the last reference with the
    // edge, which is freed without recursion.
    firstBlock.body = nil
  }

  /// Adds a block to run after the others. It traps once the operation has started.
  open func addExecutionBlock(_ block: @escaping @Sendable () -> Void) {
    if isExecuting || isFinished { Misuse.addedBlockLate(to: self) }
    append(block)
  }

  /// The blocks, in the order added. They are kept after they have run.
  open var executionBlocks: [@Sendable () -> Void] {
    stateLock.withLock { firstBlock.body.map { [$0] + (annex?.laterBlocks ?? []) } ?? [] }
  }

  /// Runs the blocks.
  open override func main() {
    stateLock.lock()
    let hasFirst = firstBlock.body != nil
    let later = annex?.laterBlocks
    stateLock.unlock()

    // Once set it never changes, so it can be called where it is.
    if hasFirst { firstBlock.run() }
    guard let later else { return }
    for block in later { block() }
  }

  private final func append(_ block: @escaping @Sendable () -> Void) {
    stateLock.lock()
    if firstBlock.body == nil {
      firstBlock.body = block
    } else {
      requireAnnex().laterBlocks.append(block)
    }
    stateLock.unlock()
  }
}

/// Not copyable, so that calling the block does not retain it.
private struct FirstBlock: ~Copyable {
  var body: (@Sendable () -> Void)?

  @inline(never)
  borrowing func run() { body?() }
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
