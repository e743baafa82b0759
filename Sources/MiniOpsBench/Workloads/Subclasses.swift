import BenchKit
import Foundation

/// Unchecked only because its superclass is: it adds nothing mutable.
final class PlainOperation: Operation, @unchecked Sendable {
  private let ticket: Ticket

  init(_ ticket: Ticket) {
    self.ticket = ticket
    super.init()
  }

  override func main() {
    ticket.punch()
  }
}

/// The usual asynchronous subclass. Unchecked because `lock` guards `state`.
final class CallbackOperation: Operation, @unchecked Sendable {
  private enum State { case waiting, executing, finished }

  private let ticket: Ticket
  private let lock = NSLock()
  private var state = State.waiting

  init(_ ticket: Ticket) {
    self.ticket = ticket
    super.init()
  }

  override var isAsynchronous: Bool { true }
  override var isExecuting: Bool { lock.withLock { state == .executing } }
  override var isFinished: Bool { lock.withLock { state == .finished } }

  override func start() {
    guard !isCancelled else { return finish() }
    willChangeValue(forKey: "isExecuting")
    lock.withLock { state = .executing }
    didChangeValue(forKey: "isExecuting")
    DispatchQueue.global().async {
      self.ticket.punch()
      self.finish()
    }
  }

  private func finish() {
    willChangeValue(forKey: "isExecuting")
    willChangeValue(forKey: "isFinished")
    lock.withLock { state = .finished }
    didChangeValue(forKey: "isExecuting")
    didChangeValue(forKey: "isFinished")
  }
}
