#if os(Linux)
  import Foundation
  import TestSupport
  import Testing

  @Suite(.spawning) struct SignalTests {
    @Test func aBrokenPipeThatTheProgramHasBlockedDoesNotEndIt() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          var (blocked, ends) = (sigset_t(), [Int32](repeating: 0, count: 2))
          sigaddset(&blocked, SIGPIPE)
          pthread_sigmask(SIG_BLOCK, &blocked, nil)
          signal(SIGPIPE, SIG_DFL)
          try #require(pipe(&ends) == 0 && close(ends[0]) == 0)
          // On Foundation, this quality has no thread yet that the test's runner has started.
          let (queue, error) = (OperationQueue(), Locked<Int32>(0))
          queue.qualityOfService = .background
          queue.addOperation { [end = ends[1]] in
            if write(end, "x", 1) < 0 { error.value = errno }
          }
          try queue.drain()
          #expect(error.value == EPIPE)
        }
      }
    }
  }
#endif
