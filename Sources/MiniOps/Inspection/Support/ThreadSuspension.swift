import Foundation
import Synchronization

/// Holds the threads of a process that is about to end, each inside a signal handler.
///
/// A thread may be stopped while it holds a lock, such as one of `malloc`'s, that the last job
/// needs. So the threads can be let go for a moment, which to the program is as if the signal had
/// come that much later. That is not true of a thread whose sleep the signal has cut short, so such
/// a thread is let go only by ``end()``.
///
/// Every method but the initializer is async-signal-safe: it takes no lock and allocates nothing.
/// A Dispatch semaphore is an atomic count around a semaphore of the system.
final class ThreadSuspension: Sendable {
  /// Dispatch's threads and MiniOps' block nearly every other signal.
  static var signal: Signal { Signal(number: SIGPROF) }

  private let isOn = Atomic<Bool>(false)
  private let heldCount = Atomic<Int>(0)
  private let gate = DispatchSemaphore(value: 0)
  private let closedGate = DispatchSemaphore(value: 0)
  private let isNapping: @Sendable () -> Bool

  /// `isNapping` says whether the calling thread is in a sleep of MiniOps' own. Such a sleep may
  /// end early, and the thread may hold a lock.
  init(isNapping: @escaping @Sendable () -> Bool) {
    self.isNapping = isNapping
  }

  /// The handler of ``signal`` must call ``holdCallingThread(interruptedAt:)``.
  func suspend() {
    if !isOn.exchange(true, ordering: .sequentiallyConsistent) { signalNextThread() }
  }

  /// A thread that was just being held may be missed, and is let go by the next call.
  func resume() {
    isOn.store(false, ordering: .sequentiallyConsistent)
    var count = heldCount.exchange(0, ordering: .sequentiallyConsistent)
    while count > 0 {
      gate.signal()
      count -= 1
    }
  }

  /// Lets go of the threads that ``resume()`` leaves, now and from now on.
  func end() { closedGate.signal() }

  func waitForEnd() {
    closedGate.wait()
    closedGate.signal()
  }

  /// Called from a signal handler. `context` is its `ucontext_t`, if it was given one.
  func holdCallingThread(interruptedAt context: UnsafeRawPointer?) {
    let isSuspended = isOn.load(ordering: .sequentiallyConsistent)
    if isSuspended { signalNextThread() }
    if let context, wasWokenEarly(at: context) { waitForEnd() }
    guard isSuspended else { return }
    heldCount.add(1, ordering: .sequentiallyConsistent)
    gate.wait()
  }

  /// The kernel picks a thread that is not held, since those block the signal. If there is none,
  /// the signal stays pending for any thread that is just starting.
  private func signalNextThread() {
    if resultOffset > 0 { kill(getpid(), Self.signal.number) }
  }

  private func wasWokenEarly(at context: UnsafeRawPointer) -> Bool {
    // The context is valid during the handler, and the offset is that of a register in it.
    resultOffset > 0 && (context + resultOffset).assumingMemoryBound(to: Int.self).pointee == -EINTR
      && !isNapping()
  }

  /// Where a context has the result of a system call, or 0 if that is not known. Other threads are
  /// then left alone, since one that was woken early could not be told from the rest.
  private var resultOffset: Int {
    #if os(Linux) && arch(x86_64)
      // The kernel's registers begin at byte 40, and `rax` is the fourteenth.
      40 + 13 * 8
    #elseif os(Linux) && arch(arm64)
      // The kernel's registers begin at byte 176, and `x0` follows the fault address.
      176 + 8
    #else
      0
    #endif
  }
}
