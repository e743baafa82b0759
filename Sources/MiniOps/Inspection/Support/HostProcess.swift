import Foundation

/// What the tools that are switched on by a variable need of the process.
enum HostProcess {
  /// The value of an environment variable, unless it is unset or empty.
  static func setting(_ name: String) -> String? {
    let value = getenv(name).map { String(cString: $0) }
    return value == "" ? nil : value
  }

  /// Prints one line, which may quote the user's text.
  static func warn(_ message: String) {
    print(message.withVisibleControls)
  }

  /// Prints text that is safe for a terminal to standard error.
  static func print(_ text: String) {
    try? FileHandle.standardError.write(contentsOf: Data("MiniOps: \(text)\n".utf8))
  }

  /// Runs `body` on a thread that belongs to no pool, so that a hung program cannot hold it up.
  ///
  /// The thread takes no signal. So it steals none from a program that waits for them, and its
  /// writing to a closed pipe does not end the process. The exception, if it `isSuspendable`, is
  /// the signal of ``ThreadSuspension``.
  static func startThread(isSuspendable: Bool = true, _ body: @escaping @Sendable () -> Void) {
    var (all, original) = (sigset_t(), sigset_t())
    sigfillset(&all)
    if isSuspendable { sigdelset(&all, ThreadSuspension.signal.number) }
    // A new thread inherits the mask.
    pthread_sigmask(SIG_SETMASK, &all, &original)
    Thread.detachNewThread(body)
    pthread_sigmask(SIG_SETMASK, &original, nil)
  }
}
