#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  // What extra threads cost.
  extension PoolProgramTests {
    @Test(.disabled(if: hasSanitizer, "Sanitizers map far more than the limit."))
    func stacksLeaveTheProgramRoomUnderALimitOnData() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let status = try String(contentsOfFile: "/proc/self/status", encoding: .utf8)
          let used = try #require(status.firstMatch(of: /VmData:\s*(\d+)/).flatMap { Int($0.1) })
          let (queue, gauge) = (OperationQueue(), Gauge())
          // Each thread's stack takes 8 MB of that.
          let left = (400 + 16 * ProcessProbe.usableCores) << 20
          try #require(ProcessProbe.setLimit(RLIMIT_DATA, to: used << 10 + left))
          let floor = Floor()
          for _ in 0..<100 { queue.addOperation { gauge.measure { usleep(50_000) } } }
          try queue.drain()
          #expect(
            gauge.peak <= floor.threads + 26 + ProcessProbe.usableCores, "\(gauge.peak) at once")
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers multiply the memory."))
    func operationsThatHoldMemoryStayWithinTheBudget() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, lock, gauge, floor) = (OperationQueue(), NSLock(), Gauge(), Floor())
          let size = 10 << 20
          lock.withLock {
            for _ in 0..<100 {
              queue.addOperation {
                gauge.measure {
                  // Unlike `malloc`, this gives the pages back at once and is never optimized out.
                  let pages = mmap(
                    nil, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)!
                  memset(pages, 1, size)
                  lock.withLock {}
                  munmap(pages, size)
                }
              }
            }
            // A slow machine can only hide a fault.
            usleep(1_500_000)
          }
          try queue.drain()
          // The budget is about 200 MB.
          #expect(gauge.peak <= floor.threads + 25, "\(gauge.peak) at once")
        }
      }
    }

    /// Descriptors that are already open make counting slow, so that the pool does it less often.
    @Test(
      .disabled(if: hasSanitizer, "Sanitizers need descriptors of their own."), arguments: [0, 500])
    func operationsThatHoldPipesLeaveTheProgramDescriptors(alreadyOpen: Int) async {
      await #expect(processExitsWith: .success) { [alreadyOpen = alreadyOpen as Int] in
        try await onOwnThread {
          let (queue, gauge, floor) = (OperationQueue(), Gauge(), Floor())
          let (toolsEnd, refusals) = (Gate(), Locked(0))
          // Half of these are for extra threads, and the other half is ample for the floor.
          let left = 256 + 16 * Affinity.current.coreCount
          for _ in 0..<alreadyOpen { try #require(dup(STDERR_FILENO) >= 0) }
          let open = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count
          try #require(ProcessProbe.setLimit(RLIMIT_NOFILE, to: open + left))
          for _ in 0..<300 {
            queue.addOperation {
              gauge.measure {
                var (output, errors): ([Int32], [Int32]) = ([-1, -1], [-1, -1])
                if pipe(&output) != 0 || pipe(&errors) != 0 { refusals.increment() }
                toolsEnd.pass()
                for end in output + errors where end >= 0 { close(end) }
              }
            }
          }
          // This is how long the tools run. A slow machine can only hide a fault.
          _ = refusals.satisfies(within: 1.5) { $0 > 0 }
          toolsEnd.open()
          try queue.drain()
          #expect(refusals.value == 0)
          // Each holds four, and the budget is about half.
          #expect(gauge.peak <= floor.threads + left * 5 / 8 / 4, "\(gauge.peak) at once")
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers need descriptors of their own."))
    func burstsThatFillAConnectionPoolLeaveTheProgramDescriptors() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, idle, refusals) = (OperationQueue(), Locked(0), Locked(0))
          let open = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count
          let left = 300 + 24 * Affinity.current.coreCount
          try #require(ProcessProbe.setLimit(RLIMIT_NOFILE, to: open + left))
          for _ in 0..<25 {
            for _ in 0..<100 {
              queue.addOperation {
                let isNew = idle.update { count in
                  defer { count = max(0, count - 1) }
                  return count == 0
                }
                for _ in 0..<8 where isNew && dup(STDERR_FILENO) < 0 { refusals.increment() }
                usleep(10_000)
                idle.increment()
              }
            }
            try queue.drain()
            usleep(40_000)
          }
          #expect(refusals.value == 0)
        }
      }
    }

    @Test(
      .enabled(if: getuid() == 0 && !hasSanitizer, "Other processes would count against the limit.")
    )
    func threadsThatOperationsStartCountAgainstTheBudget() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, gauge, floor, end) = (OperationQueue(), Gauge(), Floor(), Gate())
          // Root is not held to the limit, so the test counts instead.
          try #require(ProcessProbe.setLimit(__RLIMIT_NPROC, to: ProcessProbe.threadCount + 200))
          for _ in 0..<60 {
            queue.addOperation {
              gauge.measure {
                for _ in 0..<9 { Thread.detachNewThread { end.pass() } }
                end.pass()
              }
            }
          }
          // A slow machine can only hide a fault.
          usleep(1_000_000)
          let peak = gauge.peak
          queue.cancelAllOperations()
          end.open()
          try queue.drain()
          #expect(peak <= floor.threads + 13, "\(peak) at once")
        }
      }
    }

    @Test func operationsWhoseChildProcessesComputeStayNarrow() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, gauge, floor) = (OperationQueue(), Gauge(), Floor())
          let (cores, succeeded) = (ProcessProbe.usableCores, Locked(0))
          let count = 30 + 10 * cores
          for _ in 0..<count {
            queue.addOperation {
              gauge.measure {
                let status = runShell("i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done")
                if status == 0 { succeeded.increment() }
              }
            }
          }
          try succeeded.wait { $0 == count }
          // A child that is starting or ending can pass for a blocked one.
          #expect(gauge.peak <= floor.threads + 2 * cores + 4, "\(gauge.peak) at once")
        }
      }
    }
  }
#endif
