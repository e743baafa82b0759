import Dispatch
import Synchronization

/// A count that a thread can wait on. A thread that waits is simply not chosen to run.
private struct Permits: ~Copyable {
  private let count: Synchronization.Atomic<Int>
  private let word = Mutex(Word())

  init(_ count: Int) {
    self.count = Synchronization.Atomic(count)
  }

  /// Returns false if the deadline came first.
  @discardableResult
  func acquire(as kind: Step.Kind, until deadline: UInt64? = nil, at site: Step.Site) -> Bool {
    withUnsafePointer(to: count) {
      Step(kind, on: $0, ordering: .acquiring, until: deadline, at: site).take()
    }
    guard count.load(ordering: .relaxed) > 0 else { return false }
    count.subtract(1, ordering: .relaxed)
    synchronize()
    return true
  }

  func release(as kind: Step.Kind, at site: Step.Site) {
    withUnsafePointer(to: count) { Step(kind, on: $0, ordering: .releasing, at: site).take() }
    count.add(1, ordering: .relaxed)
    synchronize()
  }

  private func synchronize() {
    word.withLock { _ = Exploration.controller.perform(.synchronize, on: &$0) }
  }
}

/// Stands in for the real `Lock`.
package struct Lock: ~Copyable, Sendable {
  private let permits = Permits(1)

  package init() {}

  package func lock(file: StaticString = #fileID, line: Int = #line) {
    permits.acquire(as: .lock, at: Step.Site(file, line))
  }

  package func unlock(file: StaticString = #fileID, line: Int = #line) {
    permits.release(as: .unlock, at: Step.Site(file, line))
    Step(.proceed, at: Step.Site(file, line)).take()
  }

  package func withLock<Result>(
    _ body: () -> Result, file: StaticString = #fileID, line: Int = #line
  ) -> Result {
    lock(file: file, line: line)
    defer { unlock(file: file, line: line) }
    return body()
  }
}

typealias DispatchSemaphore = ExploredSemaphore
typealias MonotonicSemaphore = ExploredSemaphore

/// A counting semaphore that stands in for Dispatch's and for the monotonic one.
package final class ExploredSemaphore: Sendable {
  private let permits: Permits

  package init(value: Int = 0) {
    permits = Permits(value)
  }

  package func signal(file: StaticString = #fileID, line: Int = #line) {
    permits.release(as: .signal, at: Step.Site(file, line))
  }

  package func wait(file: StaticString = #fileID, line: Int = #line) {
    let isMonitor = self === ExploredSystem.current.pool?.monitor.wakeUp
    permits.acquire(as: isMonitor ? .idle : .wait, at: Step.Site(file, line))
  }

  /// Returns false if the deadline came before a signal.
  package func wait(until deadline: Nanoseconds, file: StaticString = #fileID, line: Int = #line)
    -> Bool
  {
    permits.acquire(as: .wait, until: UInt64(deadline), at: Step.Site(file, line))
  }
}

typealias NSRecursiveLock = ExploredRecursiveLock

/// A lock that its holder may take again. Sendable because only one thread runs at a time.
package final class ExploredRecursiveLock: @unchecked Sendable {
  private let permits = Permits(1)
  private var holder: Int?

  package init() {}

  package func withLock<Result>(
    _ body: () -> Result, file: StaticString = #fileID, line: Int = #line
  ) -> Result {
    if holder == Exploration.controller.currentThread { return body() }
    permits.acquire(as: .wait, at: Step.Site(file, line))
    holder = Exploration.controller.currentThread
    let result = body()
    holder = nil
    permits.release(as: .signal, at: Step.Site(file, line))
    return result
  }
}
