import Foundation
import Synchronization

/// Does one last job when `exit`, SIGINT or SIGTERM is about to end the process, and holds the
/// program still meanwhile.
///
/// A handler may have interrupted `malloc` or a lock's holder. So it only wakes two threads and
/// suspends the rest. One does the job. The other supervises: it resumes the program while the job
/// waits for a lock. Neither is woken through a descriptor, which the program could close and reuse.
final class Termination: Sendable {
  /// Retained for good, and set before the handler is installed.
  private static let installed = Atomic<Unmanaged<Termination>?>(nil)

  private let owner = getpid()
  /// The first signal that was caught, or 0.
  private let caught = Atomic<Int32>(0)
  private let isExiting = Atomic<Bool>(false)
  private let hasBegun = Atomic<Bool>(false)
  private let isJobDone = Atomic<Bool>(false)
  private let wakeUp = DispatchSemaphore(value: 0)
  private let exitMayGoOn = DispatchSemaphore(value: 0)
  private let suspension: ThreadSuspension
  private let warningIfStuck: StaticString
  private let probe = LockWaitProbe()

  private init(suspension: ThreadSuspension, warningIfStuck: StaticString) {
    self.suspension = suspension
    self.warningIfStuck = warningIfStuck
  }

  private static var current: Termination? {
    installed.load(ordering: .acquiring)?.takeUnretainedValue()
  }

  /// Runs `lastJob` once, on a thread that takes no signal. It may be called only once.
  static func intercept(
    suspending suspension: ThreadSuspension, warningIfStuck: StaticString,
    lastJob: @escaping @Sendable () -> Void
  ) {
    let termination = Termination(suspension: suspension, warningIfStuck: warningIfStuck)
    installed.store(.passRetained(termination), ordering: .releasing)
    termination.startThread(termination.supervise)
    termination.startThread {
      termination.probe.attachToCallingThread()
      lastJob()
      termination.endJob()
    }
    // Each runs once, and several threads may call `exit` before the first has installed another.
    for _ in 0..<8 { installExitHandler() }
    for signal in [Signal.interrupt, .terminate] where signal.wouldEndProcess {
      signal.install(handler)
    }
  }

  private func beginJob() {
    ThreadSuspension.signal.install(Self.handler)
    guard !hasBegun.exchange(true, ordering: .sequentiallyConsistent) else { return }
    suspension.suspend()
    wakeUp.signal()
    wakeUp.signal()
  }

  private func endJob() {
    isJobDone.store(true, ordering: .sequentiallyConsistent)
    endIfSignalled()
    exitMayGoOn.signal()
  }

  /// An `exit` from one of the program's signal handlers may hold the lock that the job waits for.
  private func abandonJob() {
    write(STDERR_FILENO, warningIfStuck.utf8Start, warningIfStuck.utf8CodeUnitCount)
    endJob()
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
    var (isEchoOver, lastProgress) = (false, began)
    while !isJobDone.load(ordering: .sequentiallyConsistent) {
      usleep(200)
      let (now, isWaiting) = (DispatchTime.now().uptimeNanoseconds, probe.isWaiting)
      let seconds = (now - began) / 1_000_000_000
      // Until then a second signal is taken for an echo: `timeout` and shells often send two.
      if seconds >= 2 && !isEchoOver {
        isEchoOver = true
        if Signal.interrupt.isHandled(by: Self.handler) { Signal.interrupt.restoreDefault() }
        if Signal.terminate.isHandled(by: Self.handler) { Signal.terminate.restoreDefault() }
      }
      // The job may be waiting in a way that cannot be seen, such as by spinning.
      let isOverdue = seconds >= (probe.isAttached ? 30 : 2)
      if isOverdue || isWaiting { suspension.resume() } else { suspension.suspend() }
      if !isWaiting || Self.isOutputFull { lastProgress = now }
      if now - lastProgress > 3_000_000_000 && isExiting.load(ordering: .sequentiallyConsistent) {
        abandonJob()
      }
    }
    // The rest of an exit is usually over at once. If not, the program's exit handlers may need its threads.
    for tenths in 1... {
      usleep(100_000)
      suspension.resume()
      if tenths == 10 { suspension.end() }
    }
  }

  /// If so, the lock that the job waits for may be that of a `print` which waits for a slow reader.
  private static var isOutputFull: Bool {
    var room = pollfd(fd: STDOUT_FILENO, events: Int16(POLLOUT), revents: 0)
    return poll(&room, 1, 0) == 0
  }

  // MARK: Exiting

  private static func installExitHandler() {
    atexit { Termination.current?.handleExit() }
  }

  private func handleExit() {
    // A forked child inherits the handler, but not the threads.
    guard getpid() == owner, !isJobDone.load(ordering: .sequentiallyConsistent) else { return }
    // A later `exit` that found no handler would end the process with its own status.
    Self.installExitHandler()
    if isExiting.exchange(true, ordering: .sequentiallyConsistent) {
      return suspension.waitForEnd()
    }
    ThreadSuspension.signal.changeMask(SIG_BLOCK)
    beginJob()
    exitMayGoOn.wait()
  }

  // MARK: The signal handler

  private static let handler: Signal.Handler = { number, _, context in
    let interruptedError = errno
    Termination.current?.handle(Signal(number: number), context: context)
    errno = interruptedError
  }

  private func handle(_ signal: Signal, context: UnsafeRawPointer?) {
    let context = signal.passesContext ? context : nil
    // The program has since installed a handler, which calls the one before it.
    guard signal.isHandled(by: Self.handler) else { return }
    guard getpid() == owner else { return signal.endProcess() }

    // C's `signal` puts a handler back without its mask. This thread could then suspend itself before it has
    // woken the others. Returning from the handler restores the thread's own mask.
    var everySignal = sigset_t()
    sigfillset(&everySignal)
    pthread_sigmask(SIG_BLOCK, &everySignal, nil)

    if signal != ThreadSuspension.signal {
      _ = caught.compareExchange(
        expected: 0, desired: signal.number, ordering: .sequentiallyConsistent)
      if isJobDone.load(ordering: .sequentiallyConsistent) { endIfSignalled() }
      beginJob()
    }
    suspension.holdCallingThread(interruptedAt: context)
  }

  private func endIfSignalled() {
    let number = caught.load(ordering: .sequentiallyConsistent)
    if number != 0 { Signal(number: number).endProcess() }
  }
}
