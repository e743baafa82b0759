#if os(Linux) && !MINIOPS_INTERLEAVINGS
  import Foundation

  // Swift does not import it. It takes only integers and pointers, which Swift and C pass alike, and
  // copies the name.
  @_silgen_name("pthread_setname_np")
  private func setName(_ thread: pthread_t, _ name: UnsafePointer<CChar>) -> Int32

  /// Plain threads, set up as Dispatch sets up its own.
  enum SystemThread {
    private final class Body {
      let run: () -> Void

      init(_ run: @escaping () -> Void) { self.run = run }
    }

    /// Runs `body` on a new thread, or returns false at once if the system refuses one.
    static func start(at qos: QoS, _ body: @escaping @Sendable () -> Void) -> Bool {
      // The new thread takes over this retain.
      let context = Unmanaged.passRetained(
        Body {
          adopt(qos)
          body()
        })
      #if canImport(Glibc)
        var thread = pthread_t()
      #else
        var thread: pthread_t?
      #endif
      let status = pthread_create(
        &thread, nil,
        {
          pthread_detach(pthread_self())
          Unmanaged<Body>.fromOpaque($0!).takeRetainedValue().run()
          return nil
        }, context.toOpaque())
      if status != 0 { context.release() }
      return status == 0
    }

    static var process: Int32 { getpid() }

    /// How much worse a thread would run for being started by this one. It could not lower the nice value
    /// that it inherits, without privileges, nor know of other cores than those that are allowed here.
    static var handicap: Int {
      // Swift does not import `SCHED_IDLE`, which is below every nice value. Higher bits are flags.
      let isIdle = sched_getscheduler(0) & 0xff == 5
      // On Linux each thread has its own, and process 0 is the calling thread.
      let niceness = isIdle ? 20 : max(0, Int(getpriority(0, 0)))
      return niceness << 16 - CoreSet.allowed.count
    }

    /// Gives the calling thread the name, the cores, the priority and the signal mask of a worker.
    private static func adopt(_ qos: QoS) {
      // Logs and debuggers would otherwise show the name of whichever thread added first.
      _ = setName(pthread_self(), "MiniOps")
      CoreSet.unpinCallingThread()

      // A signal for the process must not interrupt an operation, or miss the program's handler.
      // One that the program has blocked stays so, or a write to a closed pipe would end the process.
      var signals = sigset_t()
      sigfillset(&signals)
      for fault in [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS, SIGPIPE, SIGPROF] {
        sigdelset(&signals, fault)
      }
      pthread_sigmask(SIG_BLOCK, &signals, nil)

      let niceness: Int32 =
        switch qos {
        case .background: 10
        case .utility: 2
        case .default: 0
        case .userInitiated, .userInteractive: -2
        }
      // Raising its priority may be refused.
      setpriority(0, 0, niceness)
    }
  }
#endif
