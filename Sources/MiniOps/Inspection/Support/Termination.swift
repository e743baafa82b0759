import Foundation
import Synchronization

/// Does one last job when `exit`, SIGINT or SIGTERM is about to end the process, and holds the
/// program still meanwhile.
///
/// A handler may have interrupted `malloc` or a lock's holder. So it only wakes two threads and
/// suspends the rest. One does the job. The other supervises: it resumes the program while the job
/// waits for a lock. Neither is woken through a descriptor, which the program could close and reuse.
final class Termination: Sendable {
  private typealias Handler = @convention(c) (Int32, UnsafeRawPointer?, UnsafeRawPointer?) -> Void

  /// Retained for good, and set before the handler is installed.
  private static let installed = Atomic<Unmanaged<Termination>?>(nil)

  private let owner = getpid()
  private let takesInterrupt = wouldEndProcess(SIGINT)
  private let takesTerminate = wouldEndProcess(SIGTERM)
  /// The first signal that was caught, or 0.
  private let caught = Atomic<Int32>(0)
  private let isExiting = Atomic<Bool>(false)
  private let hasBegun = Atomic<Bool>(false)
  private let isJobDone = Atomic<Bool>(false)
  private let wakeUp = DispatchSemaphore(value: 0)
  private let exitMayGoOn = DispatchSemaphore(value: 0)
  private let suspension: ThreadSuspension
  private let probe = LockWaitProbe()

  private init(suspension: ThreadSuspension) {
    self.suspension = suspension
  }

  private static var current: Termination? {
    installed.load(ordering: .acquiring)?.takeUnretainedValue()
  }

  /// Runs `lastJob` once, on a thread that takes no signal. It may be called only once.
  static func intercept(
    suspending suspension: ThreadSuspension, lastJob: @escaping @Sendable () -> Void
  ) {
    let termination = Termination(suspension: suspension)
    installed.store(.passRetained(termination), ordering: .releasing)
    termination.startThread(termination.supervise)
    termination.startThread {
      termination.probe.attachToCallingThread()
      lastJob()
      termination.isJobDone.store(true, ordering: .sequentiallyConsistent)
      termination.endIfSignalled()
      termination.exitMayGoOn.signal()
    }
    installExitHandler()
    if termination.takesInterrupt { installHandler(for: SIGINT) }
    if termination.takesTerminate { installHandler(for: SIGTERM) }
  }

  /// One that is handled or ignored would not end the process. Nor would any end process 1.
  private static func wouldEndProcess(_ number: Int32) -> Bool {
    currentAction(of: number).handlerAddress == 0 && getpid() != 1
  }

  private func beginJob() {
    Self.installHandler(for: ThreadSuspension.signalNumber)
    guard !hasBegun.exchange(true, ordering: .sequentiallyConsistent) else { return }
    suspension.suspend()
    wakeUp.signal()
    wakeUp.signal()
  }

  // MARK: The threads

  /// Runs `body` when the end comes. It waits until the thread is up, since getting there takes locks.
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
    while !isJobDone.load(ordering: .sequentiallyConsistent) {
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
    // The rest of an exit is usually over at once. If not, the program's exit handlers may need its threads.
    for tenths in 1... {
      usleep(100_000)
      suspension.resume()
      if tenths == 10 { suspension.end() }
    }
  }

  // MARK: Exiting

  private static func installExitHandler() {
    atexit { Termination.current?.handleExit() }
  }

  private func handleExit() {
    // A forked child inherits the handler, but not the threads.
    guard getpid() == owner, !isJobDone.load(ordering: .sequentiallyConsistent) else { return }
    // Each handler runs once, so a second thread's `exit` would otherwise end the process with its own status.
    Self.installExitHandler()
    if isExiting.exchange(true, ordering: .sequentiallyConsistent) {
      return suspension.waitForEnd()
    }
    Self.changeMask(SIG_BLOCK, ThreadSuspension.signalNumber)
    beginJob()
    exitMayGoOn.wait()
  }

  // MARK: The signal handler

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
    guard getpid() == owner else { return Self.end(by: number) }

    // `signal` puts a handler back without its mask. This thread could then suspend itself before it has
    // woken the others. Returning from the handler restores the thread's own mask.
    var everySignal = sigset_t()
    sigfillset(&everySignal)
    pthread_sigmask(SIG_BLOCK, &everySignal, nil)

    if number != ThreadSuspension.signalNumber {
      _ = caught.compareExchange(expected: 0, desired: number, ordering: .sequentiallyConsistent)
      if isJobDone.load(ordering: .sequentiallyConsistent) { endIfSignalled() }
      beginJob()
    }
    // There is no context if the program has put the handler back with `signal`.
    suspension.holdCallingThread(interruptedAt: action.sa_flags & SA_SIGINFO == 0 ? nil : context)
  }

  // MARK: Ending

  private func endIfSignalled() {
    let number = caught.load(ordering: .sequentiallyConsistent)
    if number != 0 { Self.end(by: number) }
  }

  /// Drops the signal if it is pending, and lets the next one end the process through this thread.
  private static func restoreDefault(of number: Int32) {
    signal(number, SIG_IGN)
    signal(number, SIG_DFL)
    changeMask(SIG_UNBLOCK, number)
  }

  private static func end(by number: Int32) {
    signal(number, SIG_DFL)
    changeMask(SIG_UNBLOCK, number)
    raise(number)
    // The supervisor ignores the signal for one instant, which may have been that one.
    signal(number, SIG_DFL)
    raise(number)
  }

  /// Blocks or unblocks one signal for the calling thread.
  private static func changeMask(_ how: Int32, _ number: Int32) {
    var signals = sigset_t()
    sigemptyset(&signals)
    sigaddset(&signals, number)
    pthread_sigmask(how, &signals, nil)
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
