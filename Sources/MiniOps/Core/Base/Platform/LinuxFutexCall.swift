#if os(Linux) && !MINIOPS_INTERLEAVINGS
  import Foundation

  /// The call of `futex` that a thread is asleep in, as it is on a lock, a semaphore or a condition.
  struct FutexCall {
    #if arch(x86_64)
      private static let number: Substring? = "202"
    #elseif arch(arm64)
      private static let number: Substring? = "98"
    #else
      private static let number: Substring? = nil
    #endif

    let address: UInt
    let hasTimeLimit: Bool
    /// Whether it is how glibc waits for a mutex: `FUTEX_WAIT_PRIVATE`, while the word says contended.
    let isForMutex: Bool

    /// Nil if the thread is in no such call, or the system does not tell.
    init?(ofThreadWith clock: clockid_t) {
      // The line holds the call's number, and then its arguments in hexadecimal.
      let line = Platform.contents(ofSystemFile: "\(Platform.folder(ofThreadWith: clock))/syscall")
      guard let fields = line?.split(separator: " "), fields.count > 4, fields[0] == Self.number,
        let address = UInt(fields[1].dropFirst(2), radix: 16)
      else { return nil }
      self.address = address
      isForMutex = fields[2] == "0x80" && fields[3] == "0x2"
      hasTimeLimit = fields[4] != "0x0"
    }
  }

  extension Platform {
    /// Swift does not import `gettid`. But the kernel makes a thread's clock from the complement of its
    /// id, above three bits of type.
    static func folder(ofThreadWith clock: clockid_t) -> String {
      "/proc/self/task/\(~(clock >> 3))"
    }
  }
#endif
