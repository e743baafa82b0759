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

    @Test(.disabled(if: hasSanitizer, "Foundation cannot name a thread under every sanitizer."))
    func theFirstUsersNameIsNotThatOfLaterWork() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          try useFirstQueue(addingWork: true) {
            Thread.current.name = "writer"
            return Thread.current.name == "writer"
          }
          #expect(try askLaterWork { Thread.current.name } == "MiniOps")
        }
      }
    }

    @Test(.disabled(if: hasSanitizer, "It must give up root."), arguments: [false, true])
    func theFirstUsersNiceValueIsNotThatOfLaterWork(addsWork: Bool) async {
      await #expect(processExitsWith: .success) { [addsWork = addsWork as Bool] in
        try await onOwnThread {
          // Without privilege, no thread can lower the nice value that it inherits.
          try #require(ProcessProbe.setLimit(__RLIMIT_NICE, to: 0))
          try #require(getuid() != 0 || setuid(61_235) == 0)
          let usual = max(0, ProcessProbe.niceness)
          try useFirstQueue(addingWork: addsWork) { setpriority(0, 0, usual + 10) == 0 }
          #expect(try askLaterWork { ProcessProbe.niceness } <= usual)
        }
      }
    }

    @Test(.enabled(if: Affinity.current.coreCount > 1), arguments: [false, true])
    func theFirstUsersAffinityIsNotThatOfLaterWork(addsWork: Bool) async {
      await #expect(processExitsWith: .success) { [addsWork = addsWork as Bool] in
        try await onOwnThread {
          let usual = Affinity.current
          try useFirstQueue(addingWork: addsWork) { usual.firstCore.apply() }
          #expect(try askLaterWork { Affinity.current.coreCount } == usual.coreCount)
        }
      }
    }
  }

  /// Makes the process's first queue on a new thread, which `prepare` has changed.
  private func useFirstQueue(addingWork: Bool, prepare: @escaping @Sendable () -> Bool) throws {
    let wasPrepared = try withDeadline {
      guard prepare() else { return false }
      let queue = makeQueue(at: .background)
      if addingWork { queue.addOperations([Operation()], waitUntilFinished: true) }
      return true
    }
    try #require(wasPrepared)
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
