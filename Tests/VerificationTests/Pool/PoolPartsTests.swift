import TestSupport
import Testing

@testable import MiniOpsCore

@Suite(.blocking) struct PoolPartsTests {
  /// Whether a thread that was computing counts as blocked after these many microseconds.
  private func isBlocked(wall: Int, thread: Int, process: Int, isAsleep: Bool?) -> Bool {
    var detector = BlockingDetector(startingAt: .init(wall: 0, thread: 0, process: 0))
    let reading = BlockingDetector.Reading(
      wall: .microseconds(wall), thread: .microseconds(thread), process: .microseconds(process))
    return detector.isBlocked(at: reading, wasBlocked: false) { isAsleep }
  }

  @Test func theKernelSettlesWhatAnIdleThreadIsDoing() {
    #expect(isBlocked(wall: 1_000, thread: 0, process: 0, isAsleep: true))
    #expect(!isBlocked(wall: 900_000, thread: 0, process: 0, isAsleep: false))
    #expect(!isBlocked(wall: 1_000, thread: 900, process: 900, isAsleep: true))
  }

  @Test func withoutTheKernelAThreadThatMayLackACoreIsNotBlocked() {
    #expect(!isBlocked(wall: 1_000, thread: 0, process: 0, isAsleep: nil))
    #expect(!isBlocked(wall: 50_000, thread: 0, process: 50_000, isAsleep: nil))
    #expect(!isBlocked(wall: 50_000, thread: 4_000, process: 4_000, isAsleep: nil))
    #expect(isBlocked(wall: 20_000, thread: 0, process: 100, isAsleep: nil))
    #expect(isBlocked(wall: 300_000, thread: 0, process: 300_000, isAsleep: nil))
  }

  /// The kernel says that it is awake, so only the earlier belief can keep it blocked.
  @Test(arguments: [(10_000, 50, true), (10_000, 150, false), (200, 30, true), (200, 80, false)])
  func aBlockedThreadStaysSoOnlyWhileItUsesNextToNoTime(wall: Int, used: Int, staysBlocked: Bool) {
    var detector = BlockingDetector(startingAt: .init(wall: 0, thread: 0, process: 0))
    let reading = BlockingDetector.Reading(
      wall: .microseconds(wall), thread: .microseconds(used), process: .microseconds(used))
    let isBlocked = detector.isBlocked(at: reading, wasBlocked: true) { false }
    #expect(isBlocked == staysBlocked)
  }

  @Test func askingOverridesAgainKeepsToItsShareOfACore() {
    var (budget, now, spent) = (Polling(), Nanoseconds(0), Nanoseconds(0))
    for cost in (1...1_000).map(Nanoseconds.microseconds) {
      spent += cost
      now += budget.spend(cost, at: now) ?? 0
    }
    #expect(spent * 20 < now)
  }

  #if os(Linux)
    @Test func limitsComeFromTheStrictestVersion2Group() {
      let files = [
        "/sys/fs/cgroup/a/memory.max": "1000000\n", "/sys/fs/cgroup/a/b/memory.max": "max\n",
        "/proc/self/cgroup": "0::/a/b\n",
        "/sys/fs/cgroup/a/cpu.max": "250000 100000\n", "/sys/fs/cgroup/a/pids.max": "max\n",
        "/sys/fs/cgroup/a/b/cpu.max": "max 100000\n", "/sys/fs/cgroup/a/b/pids.max": "64\n",
      ]
      let limits = ResourceLimits { files[$0] }
      #expect(limits.quota == 3 && limits.threads == 64 && limits.memory == 1_000_000)
      #expect(limits.threadCountFile == "/sys/fs/cgroup/a/b/pids.current")
    }

    /// A container sees its own group at the root, under a path that names the host's.
    @Test func limitsComeFromVersion1Groups() {
      let files = [
        "/proc/self/cgroup": "8:pids:/docker/1\n3:cpu,cpuacct:/docker/1\n",
        "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
        "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
        "/sys/fs/cgroup/pids/pids.max": "100\n",
      ]
      let limits = ResourceLimits { files[$0] }
      #expect(limits.quota == 1 && limits.threads == 100)
    }

    @Test func aNewQuotaIsFollowedAndAFailedReadingChangesNothing() {
      let files = ["/proc/self/cgroup": "0::/\n", "/sys/fs/cgroup/cpu.max": "800000 100000\n"]
      var meter = QuotaMeter(quota: 1, at: 0)
      let quotas = [(500, true), (1_000, true), (2_000, false)].map { time, isReadable in
        meter.quota(at: .milliseconds(time)) { isReadable ? files[$0] : nil }
      }
      #expect(quotas == [1, 8, 8])
    }

    @Test func missingFilesLimitNothing() {
      let limits = ResourceLimits { _ in nil }
      #expect([limits.quota, limits.threads, limits.memory] == [.max, .max, .max])
    }
  #endif
}
