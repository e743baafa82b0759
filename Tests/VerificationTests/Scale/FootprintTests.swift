#if os(Linux)
  import Foundation
  import MiniOps
  import TestSupport
  import Testing

  /// Each runs in a process of its own. Sanitizers hold on to freed memory, so they are left out.
  @Suite(.serialized, .disabled(if: hasSanitizer)) struct FootprintTests {
    @Test func memoryStaysFlatWhileTenMillionStreamThrough() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread(within: Settings.timeLimit) {
          let queue = OperationQueue()
          // One that never leaves, so that the queue cannot rely on ever being empty.
          let lodger = Operation()
          let never = Operation()
          lodger.addDependency(never)
          queue.addOperation(lodger)

          func stream(_ count: Int) {
            for _ in 0..<count / 1_000 {
              queue.addOperations((0..<1_000).map { _ in Operation() }, waitUntilFinished: true)
            }
          }
          stream(100_000)
          let before = residentBytes()
          stream(Settings.million * 10)
          #expect(residentBytes() - before < 2_000_000)
          #expect(queue.operations == [lodger])
        }
      }
    }

    @Test func aQueueGivesBackTheBuffersOfABurst() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread(within: Settings.timeLimit) {
          let queue = OperationQueue()
          func burst(_ count: Int) {
            queue.isSuspended = true
            let never = Operation()
            let operations = (0..<count).map { _ in Operation() }
            let latecomers = operations.prefix(count / 2)
            for operation in latecomers { operation.addDependency(never) }
            queue.addOperations(operations, waitUntilFinished: false)
            // These become ready out of order, which fills the heap as well as the lines.
            never.start()
            queue.maxConcurrentOperationCount = count
            queue.isSuspended = false
            queue.waitUntilAllOperationsAreFinished()
          }
          burst(1_000)
          let before = residentBytes()
          burst(Settings.million)
          try eventually { residentBytes() - before < 2_000_000 }
          withExtendedLifetime(queue) {}
        }
      }
    }
  }

  /// The memory in use, after the allocator has returned what is free.
  private func residentBytes() -> Int {
    // glibc declares `int malloc_trim(size_t)`, which Swift does not import.
    typealias Trim = @convention(c) (Int) -> Int32
    if let symbol = dlsym(nil, "malloc_trim") { _ = unsafeBitCast(symbol, to: Trim.self)(0) }
    let fields = try! String(contentsOfFile: "/proc/self/statm", encoding: .utf8).split(
      separator: " ")
    return Int(fields[1])! * sysconf(Int32(_SC_PAGESIZE))
  }
#endif
