#if os(Linux)
  import Foundation

  /// What the kernel says about this process. Counts mean little outside an exit test, because
  /// parallel tests share the process.
  public enum ProcessProbe {
    private static var threads: [String] {
      get throws { try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task") }
    }

    /// The threads that exist now.
    public static var threadCount: Int { get throws { try threads.count } }

    /// The threads that are on a core or waiting for one, the caller included.
    public static var runnableThreadCount: Int {
      ((try? threads) ?? []).count { thread in
        // The thread may be gone. This runs just before a leak check, so that must throw no error.
        let file = open("/proc/self/task/\(thread)/stat", O_RDONLY)
        guard file >= 0 else { return false }
        defer { close(file) }
        let line = String(unsafeUninitializedCapacity: 128) {
          max(0, read(file, $0.baseAddress, 128))
        }
        // The line reads "id (name) state ...", and a name may hold parentheses.
        return line.split(separator: ")").last?.hasPrefix(" R") == true
      }
    }

    /// The cores that the process may run on, which is fewer than the machine's when it is pinned.
    public static var usableCores: Int {
      let status = (try? String(contentsOfFile: "/proc/self/status", encoding: .utf8)) ?? ""
      let mask = status.split(separator: "\n").first { $0.hasPrefix("Cpus_allowed:") }?
        .split(separator: ":").last
      let allowed = (mask ?? "1").compactMap(\.hexDigitValue).reduce(0) { $0 + $1.nonzeroBitCount }
      return min(allowed, ProcessInfo.processInfo.activeProcessorCount)
    }

    /// How often any thread has gone to sleep so far.
    public static var sleepCount: Int {
      var usage = rusage()
      getrusage(RUSAGE_SELF.rawValue, &usage)
      return usage.ru_nvcsw
    }

    /// The processor time that all threads have used so far, in seconds.
    public static var processorTime: TimeInterval { Double(clock()) / 1_000_000 }

    /// Sets the soft limit on a resource, and returns whether that worked.
    public static func setLimit(_ resource: __rlimit_resource, to value: Int) -> Bool {
      var limit = rlimit()
      getrlimit(__rlimit_resource_t(resource.rawValue), &limit)
      limit.rlim_cur = rlim_t(value)
      return setrlimit(__rlimit_resource_t(resource.rawValue), &limit) == 0
    }

    /// The calling thread's nice value, which is how Dispatch applies a quality of service here.
    public static var niceness: Int32 { getpriority(Int32(PRIO_PROCESS.rawValue), 0) }
  }
#endif
