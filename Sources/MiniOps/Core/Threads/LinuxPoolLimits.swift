#if os(Linux) && !MINIOPS_INTERLEAVINGS
  import Foundation

  extension Platform {
    /// Read afresh each time, as a program may change its own limits.
    static func poolLimits(programThreads: Int = 0) -> PoolLimits {
      let threads = min(resources.threads, softLimit(of: .threads))
      // Stacks count as data too. Not all address space does, so this errs towards fewer threads.
      let addressSpace = min(softLimit(of: .addressSpace), softLimit(of: .data))
      return PoolLimits(
        cores: CoreSet.allowed.count, quota: resources.quota,
        spareThreads: threads - programThreads,
        resources: Resources(
          memory: resources.memory, descriptors: softLimit(of: .descriptors),
          addressSpace: addressSpace, threads: threads))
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
