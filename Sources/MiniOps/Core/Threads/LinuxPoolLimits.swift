#if os(Linux) && !MINIOPS_INTERLEAVINGS
  import Foundation

  extension Platform {
    /// Those that a program can change itself are read afresh each time.
    static func poolLimits(programThreads: Int = 0, quota: Int = resources.quota) -> PoolLimits {
      let threads = min(resources.threads, softLimit(of: .threads))
      // Stacks count as data too. Not all address space does, so this errs towards fewer threads.
      let addressSpace = min(softLimit(of: .addressSpace), softLimit(of: .data))
      return PoolLimits(
        cores: CoreSet.allowed.count, quota: quota,
        spareThreads: threads - programThreads,
        resources: Resources(
          memory: resources.memory, descriptors: softLimit(of: .descriptors),
          addressSpace: addressSpace, threads: threads))
    }

    /// The threads of the other processes that share a limit with this one, which has `own`. They are not
    /// counted unless the limit is low enough to matter.
    static func countThreadsOfOtherProcesses(beside own: Int) -> Int {
      let (userLimit, groupLimit) = (softLimit(of: .threads), resources.threads)
      guard min(userLimit, groupLimit) < 4_096 else { return 0 }
      if groupLimit <= userLimit, let file = resources.threadCountFile {
        return max(0, (numbers(inSystemFile: file).first ?? 0) - own)
      }
      // Root is not held to its limit.
      return getuid() == 0 ? 0 : countThreadsOfOtherProcesses(of: getuid())
    }

    private static func countThreadsOfOtherProcesses(of user: uid_t) -> Int {
      let own = Int(getpid())
      var (count, folder) = (0, stat())
      forEachEntry(inSystemFolder: "/proc") { process in
        guard process != own, stat("/proc/\(process)/task", &folder) == 0, folder.st_uid == user
        else { return }
        // The folder has two links, and one more for each thread.
        count += Int(folder.st_nlink) - 2
      }
      return count
    }

    private enum Resource: Int { case threads, descriptors, addressSpace, data }

    private static func softLimit(of resource: Resource) -> Int {
      #if canImport(Glibc)
        let names = [__RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA].map {
          __rlimit_resource_t($0.rawValue)
        }
      #else
        let names = [RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA]
      #endif
      var limit = rlimit()
      return getrlimit(names[resource.rawValue], &limit) == 0 ? Int(clamping: limit.rlim_cur) : .max
    }
  }
#endif
