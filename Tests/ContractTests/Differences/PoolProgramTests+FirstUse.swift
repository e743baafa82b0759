#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  // What the first use of MiniOps in a process leaves behind.
  extension PoolProgramTests {
    @Test(.disabled(if: hasSanitizer, "Sanitizers do not survive a fork."))
    func makingAQueueStartsNoThread() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          // A forked child has one thread, and none of the test runner's come and go in it.
          let threadCount = try exitCodeOfFork {
            let queues = [OperationQueue(), makeQueue(at: .utility, limit: 100), .main]
            return withExtendedLifetime(queues) { Int32((try? ProcessProbe.threadCount) ?? 0) }
          }
          #expect(threadCount == 1)
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers do not survive a fork."))
    func aQueueMadeBeforeAForkWorksInTheChild() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let queue = makeQueue(at: .utility)
          let code = try exitCodeOfFork {
            let ran = Gate()
            queue.addOperation { ran.open() }
            return (try? ran.wait()) == nil ? 1 : 0
          }
          #expect(code == 0)
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Sanitizers do not survive a fork."))
    func aChildThatIsForkedOnceThePoolIsIdleCanUseQueues() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, worker) = (OperationQueue(), Locked(""))
          queue.addOperation {
            let thread = try? FileManager.default.destinationOfSymbolicLink(
              atPath: "/proc/thread-self")
            worker.value = "/proc/\(thread ?? "")"
          }
          try queue.drain()
          try eventually { access(worker.value, F_OK) != 0 }
          let code = try exitCodeOfFork {
            // They all get threads only if the child has a monitor that wakes.
            let crowd = BlockedCrowd()
            crowd.add(20, to: queue)
            return (try? crowd.running.wait { $0 == 20 }) == nil ? 1 : 0
          }
          #expect(code == 0)
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "Foundation cannot name a thread under every sanitizer."))
    func theFirstUsersNameIsNotThatOfLaterWork() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          try FirstUse.add.perform { _ in
            // Foundation's setter does nothing on a new thread that has outrun its own `start()`.
            let name = FileHandle(forWritingAtPath: "/proc/thread-self/comm")
            try? name?.write(contentsOf: Data("writer".utf8))
            return Thread.current.name == "writer"
          }
          #expect(try askLaterWork { Thread.current.name } == "MiniOps")
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "It must give up root."), arguments: FirstUse.allCases)
    func theFirstUsersNiceValueIsNotThatOfLaterWork(use: FirstUse) async {
      await #expect(processExitsWith: .success) { [use = use as FirstUse] in
        try await onOwnThread {
          // Without privilege, no thread can lower the nice value that it inherits.
          try #require(ProcessProbe.setLimit(__RLIMIT_NICE, to: 0))
          let usual = max(0, ProcessProbe.niceness)
          try use.perform { thread in
            // The main thread may stay root's, and so must be changed first.
            setpriority(0, id_t(thread), usual + 10) == 0
              && (thread != 0 || getuid() != 0 || setuid(61_235) == 0)
          }
          #expect(try askLaterWork { ProcessProbe.niceness } <= usual)
        }
      }
    }

    @Test func theFirstUsersSchedulingPolicyIsNotThatOfLaterWork() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (usual, idle): (Int32, Int32) = (sched_getscheduler(0), 5)
          try FirstUse.add.perform { sched_setscheduler($0, idle, [sched_param()]) == 0 }
          #expect(try askLaterWork { sched_getscheduler(0) } == usual)
        }
      }
    }

    @Test(.enabled(if: Affinity.current.coreCount > 1), arguments: FirstUse.allCases)
    func theFirstUsersAffinityIsNotThatOfLaterWork(use: FirstUse) async {
      await #expect(processExitsWith: .success) { [use = use as FirstUse] in
        try await onOwnThread {
          let usual = Affinity.current
          try use.perform { usual.firstCore.apply(to: $0) }
          #expect(try askLaterWork { Affinity.current.coreCount } == usual.coreCount)
        }
      }
    }

    @Test func aTraceCountsOnlyTheCoresThatAffinityAllows() async {
      let result = await #expect(processExitsWith: .success, observing: [\.standardOutputContent]) {
        setenv("MINIOPS_TRACE", "/dev/stdout", 1)
        try await onOwnThread {
          try FirstUse.addLikeMainThread.perform { Affinity.current.firstCore.apply(to: $0) }
        }
        // What is printed after the body has returned is not observed.
        exit(0)
      }
      let trace = String(decoding: result?.standardOutputContent ?? [], as: UTF8.self)
      #expect(trace.contains(#""cores":1,"#))
    }
  }

  /// What a thread does with the process's first queue.
  enum FirstUse: CaseIterable, Codable {
    case make, add
    /// The main thread is changed too, so that it tells nothing of what the process may have.
    case addLikeMainThread

    /// Does it on a new thread. `prepare` changes the thread of a given number, where 0 is the caller.
    fileprivate func perform(preparing prepare: @escaping @Sendable (pid_t) -> Bool) throws {
      let wasPrepared = try withDeadline {
        guard self != .addLikeMainThread || prepare(getpid()), prepare(0) else { return false }
        let queue = makeQueue(at: .background)
        if self != .make { queue.addOperations([Operation()], waitUntilFinished: true) }
        return true
      }
      try #require(wasPrepared)
    }
  }

  /// What `question` returns in an operation of a new user-initiated queue.
  private func askLaterWork<Answer: Sendable>(_ question: @escaping @Sendable () -> Answer) throws
    -> Answer
  {
    let answer = Locked<Answer?>(nil)
    makeQueue(at: .userInitiated).addOperation { answer.value = question() }
    try answer.wait { $0 != nil }
    return try #require(answer.value)
  }
#endif
