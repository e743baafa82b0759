#if os(Linux)
  /// What the process's control groups allow it. No limit reads as `Int.max`.
  struct ResourceLimits: Equatable {
    /// In cores, rounded up.
    private(set) var quota = Int.max
    private(set) var threads = Int.max
    /// The file that says how many of those are in use, by all processes of the group.
    private(set) var threadCountFile: String?
    /// In bytes.
    private(set) var memory = Int.max

    /// False if `/proc` could not be read, so that nothing is known.
    let isKnown: Bool

    /// `read` returns the contents of a file under `/proc` or `/sys`.
    init(reading read: (String) -> String?) {
      func numbers(in path: String) -> [Int?] {
        (read(path) ?? "").split(whereSeparator: \.isWhitespace).map { Int($0) }
      }
      let membership = read("/proc/self/cgroup")
      isKnown = membership != nil
      for folder in Self.groupFolders(from: membership ?? "") {
        // Version 2 has the quota and its period in one file, and version 1 in two.
        let cpu = ["cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"]
          .flatMap { numbers(in: "\(folder)/\($0)") }
        if cpu.count == 2, let time = cpu[0], let period = cpu[1], time > 0, period > 0 {
          quota = min(quota, (time + period - 1) / period)
        }
        if case let most?? = numbers(in: "\(folder)/pids.max").first, most < threads {
          (threads, threadCountFile) = (most, "\(folder)/pids.current")
        }
        for file in ["memory.max", "memory.limit_in_bytes"] {
          if case let most?? = numbers(in: "\(folder)/\(file)").first { memory = min(memory, most) }
        }
      }
    }

    /// The folders of the process's groups and of their ancestors, whose limits bind it too.
    private static func groupFolders(from membership: String) -> [String] {
      membership.split(separator: "\n").flatMap { line -> [String] in
        // A line reads "id:controllers:path", with no controllers in version 2.
        let fields = line.split(separator: ":", maxSplits: 2, omittingEmptySubsequences: false)
        guard fields.count == 3,
          fields[1].isEmpty
            || fields[1].split(separator: ",").contains(where: {
              ["cpu", "pids", "memory"].contains($0)
            })
        else { return [] }
        let root = fields[1].isEmpty ? "/sys/fs/cgroup" : "/sys/fs/cgroup/\(fields[1])"
        return fields[2].split(separator: "/").reduce([root]) { $0 + ["\($0[$0.count - 1])/\($1)"] }
      }
    }
  }

  /// Follows the CPU quota, since a container can be resized while it runs.
  struct QuotaMeter {
    private static var interval: Nanoseconds { .milliseconds(1_000) }

    private var quota: Int
    private var nextReading: Nanoseconds

    init(quota: Int, at now: Nanoseconds) {
      (self.quota, nextReading) = (quota, now + Self.interval)
    }

    /// It calls `read` at most once a second.
    mutating func quota(at now: Nanoseconds, reading read: (String) -> String?) -> Int {
      guard now >= nextReading else { return quota }
      nextReading = now + Self.interval
      let limits = ResourceLimits(reading: read)
      if limits.isKnown { quota = limits.quota }
      return quota
    }
  }
#endif
