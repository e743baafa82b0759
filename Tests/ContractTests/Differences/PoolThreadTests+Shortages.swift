#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  // Programs that are short of threads or descriptors.
  extension PoolThreadTests {
    @Test func aProgramThatHasUsedUpDispatchsThreadsDoesNotStopMiniOps() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (crowd, completed) = (BlockedCrowd(), Gate())
          for _ in 0..<260 {
            DispatchQueue(label: "own").async {
              crowd.running.increment()
              crowd.release.pass()
            }
          }
          try crowd.running.wait { $0 >= 250 }
          let operation = Operation()
          operation.completionBlock = { completed.open() }
          OperationQueue().addOperation(operation)
          try completed.wait()
          crowd.release.open()
        }
      }
    }

    @Test(.enabled(if: getuid() == 0, "A user's other processes would count against the limit."))
    func aLimitOnThreadsLeavesTheProgramHalf() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread { try expectThePoolToTakeHalf(ofThreads: 100) }
      }
    }

    @Test(.enabled(if: getuid() == 0 && !hasSanitizer, "It must become a user with no processes."))
    func theThreadsOfTheUsersOtherProcessesCountAgainstItsLimit() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let taken = 100
          try #require(setuid(61_236) == 0)
          let other = try startProcess(withThreads: taken)
          defer { close(other) }
          try expectThePoolToTakeHalf(ofThreads: 60, beside: taken)
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers do not survive a fork."))
    func descriptorsAreCountedAfterTheMainThreadHasExited() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let left = 256 + 64 * Affinity.current.coreCount
          let code = try exitCodeOfFork {
            Thread.detachNewThread {
              let (queue, refusals, end) = (OperationQueue(), Locked(0), Gate())
              guard (try? eventually { access("/proc/self/fd/2", F_OK) != 0 }) != nil,
                ProcessProbe.setLimit(RLIMIT_NOFILE, to: left)
              else { _exit(2) }
              for _ in 0..<300 {
                queue.addOperation {
                  for _ in 0..<16 where dup(STDERR_FILENO) < 0 { refusals.increment() }
                  end.pass()
                }
              }
              // A slow machine can only hide a fault.
              _exit(refusals.satisfies(within: 1) { $0 > 0 } ? 1 : 0)
            }
            pthread_exit(nil)
          }
          #expect(code == 0)
        }
      }
    }

    @Test(.enabled(if: getuid() == 0 && !hasSanitizer, "It must become a user with no processes."))
    func whenThreadsAreRefusedAddingReturnsAndOnlyAWaiterRunsItsWork() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          // The first add may wait for a thread. Its operation keeps the pool's only one.
          let (first, crowd) = (OperationQueue(), BlockedCrowd())
          crowd.add(1, to: first)
          try crowd.running.wait { $0 == 1 }
          try #require(ProcessProbe.setLimit(__RLIMIT_NPROC, to: 1) && setuid(61_234) == 0)

          let (ran, runner) = (Gate(), Locked<pthread_t?>(nil))
          OperationQueue().addOperation { ran.open() }
          let awaited = BlockOperation { runner.value = pthread_self() }
          OperationQueue().addOperations([awaited], waitUntilFinished: true)
          #expect(runner.value == pthread_self() && ran.staysClosed())
          try #require(ProcessProbe.setLimit(__RLIMIT_NPROC, to: 100))
          try ran.wait()
          crowd.release.open()
          try first.drain()
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers need descriptors of their own."))
    func withNoDescriptorsComputingStaysNarrowAndBlockedWorkGetsThreads() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, gauge, crowd) = (OperationQueue(), Gauge(), BlockedCrowd())
          let cores = ProcessProbe.usableCores
          try #require(ProcessProbe.setLimit(RLIMIT_NOFILE, to: 0))
          defer { _ = ProcessProbe.setLimit(RLIMIT_NOFILE, to: 256) }
          for _ in 0..<100 * cores {
            queue.addOperation { gauge.measure { compute(for: .milliseconds(5)) } }
          }
          try queue.drain()
          // On a loaded machine, a long wait for a core can pass for blocking.
          #expect(gauge.peak <= 8 * cores)
          crowd.add(32, to: queue)
          try crowd.running.wait { $0 == 32 }
          crowd.release.open()
          try queue.drain()
        }
      }
    }
  }

  /// Sets a limit that leaves so many threads beside those `taken` by other processes, and blocks a backlog.
  private func expectThePoolToTakeHalf(ofThreads left: Int, beside taken: Int = 0) throws {
    let (queue, crowd, floor) = (OperationQueue.make(limit: 1_000), BlockedCrowd(), Floor())
    try #require(ProcessProbe.setLimit(__RLIMIT_NPROC, to: ProcessProbe.threadCount + taken + left))
    crowd.add(BlockedCrowd.tooMany, to: queue)
    try crowd.running.wait { $0 >= left / 4 }
    #expect(!crowd.running.satisfies(within: 0.5) { $0 > floor.threads + left / 2 })
    crowd.release.open()
    try queue.drain()
  }
#endif
