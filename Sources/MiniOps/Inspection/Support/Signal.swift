import Foundation

/// One of the process's signals. Every member is async-signal-safe.
struct Signal: Equatable {
  typealias Handler = @convention(c) (Int32, UnsafeRawPointer?, UnsafeRawPointer?) -> Void

  static var interrupt: Signal { Signal(number: SIGINT) }
  static var terminate: Signal { Signal(number: SIGTERM) }

  let number: Int32

  private var action: sigaction {
    var action = sigaction()
    sigaction(number, nil, &action)
    return action
  }

  /// One that is handled or ignored would not end the process. Nor would any end process 1.
  var wouldEndProcess: Bool { action.handlerAddress == 0 && getpid() != 1 }

  /// False if the program has put the handler back with `signal`.
  var passesContext: Bool { action.sa_flags & SA_SIGINFO != 0 }

  func isHandled(by handler: Handler) -> Bool {
    action.handlerAddress == unsafeBitCast(handler, to: Int.self)
  }

  /// No other handler runs on a thread while this one does.
  func install(_ handler: Handler) {
    var action = sigaction()
    action.handlerAddress = unsafeBitCast(handler, to: Int.self)
    action.sa_flags = SA_SIGINFO | SA_RESTART
    sigfillset(&action.sa_mask)
    sigaction(number, &action, nil)
  }

  /// Drops the signal if it is pending, and lets the next one end the process through this thread.
  func restoreDefault() {
    signal(number, SIG_IGN)
    signal(number, SIG_DFL)
    changeMask(SIG_UNBLOCK)
  }

  func endProcess() {
    signal(number, SIG_DFL)
    changeMask(SIG_UNBLOCK)
    raise(number)
    // Another thread's `restoreDefault()` ignores the signal for an instant, which may have been that one.
    signal(number, SIG_DFL)
    raise(number)
  }

  /// Blocks or unblocks it for the calling thread.
  func changeMask(_ how: Int32) {
    var signals = sigset_t()
    sigemptyset(&signals)
    sigaddset(&signals, number)
    pthread_sigmask(how, &signals, nil)
  }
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
