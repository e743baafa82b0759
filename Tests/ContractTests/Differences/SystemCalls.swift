#if os(Linux)
  import Foundation
  import Testing

  /// The cores that a thread may run on.
  struct Affinity {
    private typealias Call = @convention(c) (pid_t, Int, UnsafeMutablePointer<UInt8>) -> Int32

    private var mask = [UInt8](repeating: 0, count: 1_024)

    /// The calling thread's.
    static var current: Affinity {
      var affinity = Affinity()
      _ = libc("sched_getaffinity", as: Call.self)(0, affinity.mask.count, &affinity.mask)
      return affinity
    }

    var coreCount: Int { mask.reduce(0) { $0 + $1.nonzeroBitCount } }

    var firstCore: Affinity {
      var one = Affinity()
      if let index = mask.firstIndex(where: { $0 != 0 }) {
        one.mask[index] = 1 << mask[index].trailingZeroBitCount
      }
      return one
    }

    /// Gives it to a thread, by default the caller, and returns whether that worked.
    func apply(to thread: pid_t = 0) -> Bool {
      var mask = mask
      return libc("sched_setaffinity", as: Call.self)(thread, mask.count, &mask) == 0
    }
  }

  /// Runs `script` in a child process, and returns its exit code if it had one.
  func runShell(_ script: String) -> Int32? {
    let arguments = ["sh", "-c", script].map { (word: String) in strdup(word) }
    defer { for argument in arguments { free(argument) } }
    var child = pid_t()
    guard posix_spawn(&child, "/bin/sh", nil, nil, arguments + [nil], [nil]) == 0 else {
      return nil
    }
    return exitCode(of: child)
  }

  /// Runs `body` in a forked child, which exits with what it returns.
  func exitCodeOfFork(_ body: () -> Int32) throws -> Int32? {
    let child = fork()
    if child == 0 {
      // No watchdog survives the fork. The signal may be blocked on this thread.
      var none = sigset_t()
      pthread_sigmask(SIG_SETMASK, &none, nil)
      alarm(60)
      _exit(body())
    }
    try #require(child > 0)
    return exitCode(of: child)
  }

  /// Starts a process of so many idle threads. It ends when the returned descriptor is closed.
  func startProcess(withThreads count: Int) throws -> Int32 {
    var (ends, byte): ([Int32], UInt8) = ([-1, -1], 0)
    try #require(socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &ends) == 0)
    if fork() == 0 {
      close(ends[0])
      for _ in 1..<count { Thread.detachNewThread { pause() } }
      write(ends[1], &byte, 1)
      _exit(Int32(read(ends[1], &byte, 1)))
    }
    close(ends[1])
    try #require(read(ends[0], &byte, 1) == 1)
    return ends[0]
  }

  private func fork() -> pid_t { libc("fork", as: (@convention(c) () -> pid_t).self)() }

  private func exitCode(of child: pid_t) -> Int32? {
    var status: Int32 = 0
    while waitpid(child, &status, 0) < 0 {
      if errno != EINTR { return nil }
    }
    return status & 0x7f == 0 ? status >> 8 : nil
  }

  /// A function that Swift does not import.
  private func libc<Function>(_ name: String, as type: Function.Type) -> Function {
    unsafeBitCast(dlsym(dlopen(nil, RTLD_LAZY), name), to: type)
  }
#endif
