import Foundation
import TestSupport
import Testing

/// Makes `isExecuting` and `isFinished` settable, and runs `main()` on a private Dispatch queue.
///
/// Sendable because `lock` guards the flags, and `data` is read only after it has finished.
private final class Stage: Operation, @unchecked Sendable {
  private let lock = NSLock()
  private let queue = DispatchQueue(label: "stage")
  private var (executing, finished) = (false, false)
  private let transform: @Sendable (String) -> String
  private(set) var data: String?

  init(after inputs: Stage..., transform: @escaping @Sendable (String) -> String) {
    self.transform = transform
    super.init()
    inputs.forEach(addDependency)
  }

  override var isAsynchronous: Bool { true }

  override private(set) var isExecuting: Bool {
    get { lock.withLock { executing } }
    set { notifying("isExecuting") { lock.withLock { executing = newValue } } }
  }

  override private(set) var isFinished: Bool {
    get { lock.withLock { finished } }
    set { notifying("isFinished") { lock.withLock { finished = newValue } } }
  }

  override func start() {
    isFinished = false
    isExecuting = true
    queue.async { self.main() }
  }

  override func main() {
    if !isCancelled { data = transform(dependencies.compactMap { ($0 as? Stage)?.data }.joined()) }
    isExecuting = false
    isFinished = true
  }
}

@Suite(.blocking) struct LockedSettersTests {
  @Test(arguments: [-1, 1])
  func dataFlowsThroughDependencies(limit: Int) throws {
    let load = Stage { _ in "ab" }
    let shout = Stage(after: load) { $0.uppercased() }
    let mirror = Stage(after: load) { String($0.reversed()) }
    let skipped = Stage { _ in "never" }
    let join = Stage(after: shout, skipped, mirror) { "<\($0)>" }
    skipped.cancel()
    let queue = OperationQueue.make(limit: limit)
    try withDeadline {
      queue.addOperations([join, mirror, shout, skipped, load], waitUntilFinished: true)
    }
    #expect(join.data == "<ABba>")
  }
}
