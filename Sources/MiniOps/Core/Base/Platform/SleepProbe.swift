import Foundation

#if os(Linux) && !MINIOPS_INTERLEAVINGS
  /// Tells whether the thread that made it is asleep on a lock, a semaphore or a condition, with no
  /// time limit. Unlike a sleep or a read, only another thread of the program can end that.
  struct SleepProbe {
    /// The tasks of one priority that Swift runs at once. Its runtime asks Dispatch for one for each
    /// logical processor, whether or not the process may use it.
    static var swiftPoolWidth: Int { sysconf(Int32(_SC_NPROCESSORS_CONF)) }

    private var clock = clockid_t()

    init() {
      pthread_getcpuclockid(pthread_self(), &clock)
    }

    var isAsleep: Bool { FutexCall(ofThreadWith: clock)?.hasTimeLimit == false }
  }
#else
  /// Nothing says what a thread is asleep in here, so none is taken to be asleep.
  struct SleepProbe {
    static var swiftPoolWidth: Int { Platform.coreCount }

    var isAsleep: Bool { false }
  }
#endif
