import Foundation
import Synchronization

/// Does one last job when SIGINT or SIGTERM is about to end the process, and holds the program
/// still meanwhile.
///
/// A handler may have interrupted `malloc` or a lock's holder. So it only wakes two threads and
/// suspends the rest. One does the job. The other supervises: it resumes the program while the job
/// waits for a lock. Neither is woken through a descriptor, which the program could close and reuse.
final class Termination: Sendable {
  private typealias Handler = @convention(c) (Int32, UnsafeRawPointer?, UnsafeRawPointer?) -> Void

  /// Retained for good, and set before the handler is installed.
  private static let installed = Atomic<Unmanaged<Termination>?>(nil)

  private let owner = getpid()
  private let takesInterrupt = currentAction(of: SIGINT).handlerAddress == 0
  private let takesTerminate = currentAction(of: SIGTERM).handlerAddress == 0
  /// The first signal that was caught, or 0.
  private let caught = Atomic<Int32>(0)
  private let wakeUp = DispatchSemaphore(value: 0)
  private let suspension: ThreadSuspension
  private let probe = LockWaitProbe()

  private init(suspension: ThreadSuspension) {
    self.suspension = suspension
  }

  private static var current: Termination? {
    installed.load(ordering: .acquiring)?.takeUnretainedValue()
  }

  /// Runs `lastJob` before either signal ends the process. It may be called only once.
  static func intercept(
    suspending suspension: ThreadSuspension, lastJob: @escaping @Sendable () -> Void
  ) {
    let termination = Termination(suspension: suspension)
    // One that is handled or ignored would not end the process. Nor would either end process 1.
    guard termination.takesInterrupt || termination.takesTerminate, termination.owner != 1 else {
      return
    }
    installed.store(.passRetained(termination), ordering: .releasing)
    termination.startThread(termination.supervise)
    termination.startThread {
      termination.probe.attachToCallingThread()
      lastJob()
      endIfSignalled()
    }
    if termination.takesInterrupt { installHandler(for: SIGINT) }
    if termination.takesTerminate { installHandler(for: SIGTERM) }
  }

  /// Ends the process by the signal that was caught, if any was.
  ///
  /// A program that is resumed for a moment must not get to exit as if nothing had happened.
  static func endIfSignalled() {
    let number = current?.caught.load(ordering: .sequentiallyConsistent) ?? 0
    if number != 0 { end(by: number) }
  }

  // MARK: The threads

  /// Runs `body` after a signal. It waits until the thread is up, since getting there takes locks.
  private func startThread(_ body: @escaping @Sendable () -> Void) {
    let isUp = DispatchSemaphore(value: 0)
    HostProcess.startThread(isSuspendable: false) { [wakeUp] in
      isUp.signal()
      wakeUp.wait()
      body()
    }
    isUp.wait()
  }

  /// It never returns. Like a handler, it must take no lock.
  @Sendable private func supervise() {
    let began = DispatchTime.now().uptimeNanoseconds
    var isEchoOver = false
    while true {
      usleep(200)
      let seconds = (DispatchTime.now().uptimeNanoseconds - began) / 1_000_000_000
      // Until then a second signal is taken for an echo: `timeout` and shells often send two.
      if seconds >= 2 && !isEchoOver {
        isEchoOver = true
        if takesInterrupt { Self.restoreDefault(of: SIGINT) }
        if takesTerminate { Self.restoreDefault(of: SIGTERM) }
      }
      // The job may be waiting in a way that cannot be seen, such as by spinning.
      let isOverdue = seconds >= (probe.isAttached ? 30 : 2)
      if isOverdue || probe.isWaiting { suspension.resume() } else { suspension.suspend() }
    }
  }

  // MARK: The handler

  private static let handler: Handler = { number, _, context in
    let interruptedError = errno
    Termination.current?.handle(number, context: context)
    errno = interruptedError
  }

  private static func installHandler(for number: Int32) {
    var action = sigaction()
    action.handlerAddress = unsafeBitCast(handler, to: Int.self)
    action.sa_flags = SA_SIGINFO | SA_RESTART
    // The program's own handlers must not run on a thread that is held.
    sigfillset(&action.sa_mask)
    sigaction(number, &action, nil)
  }

  private func handle(_ number: Int32, context: UnsafeRawPointer?) {
    let action = currentAction(of: number)
    // The program has since installed a handler, which calls the one before it.
    guard action.handlerAddress == unsafeBitCast(Self.handler, to: Int.self) else { return }
    // A forked child inherits the handler, but not the threads.
    guard getpid() == owner else { return Self.end(by: number) }

    // `signal` puts a handler back without its mask. This thread could then suspend itself before it has
    // woken the others. Returning from the handler restores the thread's own mask.
    var everySignal = sigset_t()
    sigfillset(&everySignal)
    pthread_sigmask(SIG_BLOCK, &everySignal, nil)

    if number != ThreadSuspension.signalNumber {
      Self.installHandler(for: ThreadSuspension.signalNumber)
      if caught.compareExchange(expected: 0, desired: number, ordering: .sequentiallyConsistent).0 {
        suspension.suspend()
        wakeUp.signal()
        wakeUp.signal()
      }
    }
    // There is no context if the program has put the handler back with `signal`.
    suspension.holdCallingThread(interruptedAt: action.sa_flags & SA_SIGINFO == 0 ? nil : context)
  }

  // MARK: Ending

  /// Drops the signal if it is pending, and lets the next one end the process through this thread.
  private static func restoreDefault(of number: Int32) {
    signal(number, SIG_IGN)
    signal(number, SIG_DFL)
    unblock(number)
  }

  private static func end(by number: Int32) {
    signal(number, SIG_DFL)
    unblock(number)
    raise(number)
    // The supervisor ignores the signal for one instant, which may have been that one.
    signal(number, SIG_DFL)
    raise(number)
  }

  private static func unblock(_ number: Int32) {
    var signals = sigset_t()
    sigemptyset(&signals)
    sigaddset(&signals, number)
    pthread_sigmask(SIG_UNBLOCK, &signals, nil)
  }
}

private func currentAction(of number: Int32) -> sigaction {
  var action = sigaction()
  sigaction(number, nil, &action)
  return action
}

extension sigaction {
  /// It is 0 for the default action. Each C library has its own name for the union that holds it.
  fileprivate var handlerAddress: Int {
    get {
      #if os(Android)
        unsafeBitCast(sa_handler, to: Int.self)
      #elseif canImport(Musl)
        unsafeBitCast(__sa_handler, to: Int.self)
      #elseif os(Linux)
        unsafeBitCast(__sigaction_handler, to: Int.self)
      #else
        unsafeBitCast(__sigaction_u, to: Int.self)
      #endif
    }
    set {
      #if os(Android)
        sa_handler = unsafeBitCast(newValue, to: type(of: sa_handler))
      #elseif canImport(Musl)
        __sa_handler = unsafeBitCast(newValue, to: type(of: __sa_handler))
      #elseif os(Linux)
        __sigaction_handler = unsafeBitCast(newValue, to: type(of: __sigaction_handler))
      #else
        __sigaction_u = unsafeBitCast(newValue, to: type(of: __sigaction_u))
      #endif
    }
  }
}
