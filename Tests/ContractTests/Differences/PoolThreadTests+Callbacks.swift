#if os(Linux) && !MINIOPS_DISPATCH_WORKERS
  import CDispatch
  import Foundation
  import TestSupport
  import Testing

  // The one thread that the pool borrows from Dispatch while callbacks come quickly.
  extension PoolThreadTests {
    private static var canBorrow: ConditionTrait {
      .enabled(if: Affinity.current.coreCount > 1 && !hasSanitizer, "It needs quick callbacks.")
    }

    @Test(canBorrow, arguments: [false, true])
    func blockedWorkAfterQuickCallbacksTakesOnlyOneOfDispatchsThreads(inTasks: Bool) async {
      await #expect(processExitsWith: .success) { [inTasks = inTasks as Bool] in
        try await onOwnThread {
          let (queue, release, places) = (OperationQueue.make(limit: 1), Gate(), Locked<[Bool]>([]))
          @Sendable func block() {
            places.update { $0.append(isOnGlobalQueue) }
            release.pass()
          }
          Relay.begin(in: queue, finishingInTasks: inTasks) { operation in
            queue.maxConcurrentOperationCount = 21
            for _ in 0..<20 { queue.addOperation(block) }
            block()
            operation.finish()
          }
          try places.wait { $0.count == 21 }
          #expect(places.value.count { $0 } == 1)
          let ran = Gate()
          DispatchQueue.global().async { ran.open() }
          try ran.wait()
          release.open()
          try queue.drain()
        }
      }
    }

    @Test(canBorrow) func aCallbackThatUsesUpDispatchsThreadsDoesNotStopTheNextOperation() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, ran) = (OperationQueue.make(limit: 1), Gate())
          // Dispatch adds a thread a second, so these outlast the wait below.
          let count = Affinity.current.coreCount + Int(Patience.long) + 10
          Relay.begin(in: queue) { operation in
            queue.addOperation { ran.open() }
            DispatchQueue.global().async {
              for _ in 0..<count { DispatchQueue.global().async { ran.pass() } }
              operation.finish()
              ran.pass()
            }
          }
          try ran.wait()
        }
      }
    }

    @Test(canBorrow) func aCompletionBlockTakesNoThreadOfAnotherQualityThanTheDefault() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, label) = (makeQueue(at: .userInitiated, limit: 1), Locked<String?>(nil))
          Relay.begin(in: queue) { operation in
            operation.completionBlock = { label.value = currentLabel }
            operation.finish()
          }
          try label.wait { $0 != nil }
          #expect(label.value != DispatchQueue.global(qos: .userInitiated).label)
        }
      }
    }

    @Test func tasksOfAnotherPriorityBorrowNoThread() async {
      await #expect(processExitsWith: .success) {
        try await onOwnThread {
          let (queue, borrowed) = (OperationQueue.make(limit: 1), Locked(false))
          for _ in 0..<2_000 {
            queue.addOperation(
              Relay { operation in
                if isOnGlobalQueue { borrowed.value = true }
                Task(priority: .high) { operation.finish() }
              })
          }
          try queue.drain()
          #expect(!borrowed.value)
        }
      }
    }

    @Test(arguments: [true, false])
    func callbacksOnOtherDispatchQueuesBorrowNoThread(isPrivate: Bool) async {
      await #expect(processExitsWith: .success) { [isPrivate = isPrivate as Bool] in
        try await onOwnThread {
          let queue = makeQueue(at: isPrivate ? .default : .utility, limit: 1)
          let (callbacks, labels) = (
            isPrivate ? DispatchQueue(label: "private") : .global(), Locked<Set<String>>([])
          )
          for _ in 0..<2_000 {
            queue.addOperation(
              Relay { operation in
                labels.update { _ = $0.insert(currentLabel) }
                callbacks.async { operation.finish() }
              })
          }
          try queue.drain()
          #expect(labels.value == [try withDeadline { currentLabel }])
        }
      }
    }
  }

  private var currentLabel: String { String(cString: dispatch_queue_get_label(nil)) }
  private var isOnGlobalQueue: Bool { currentLabel == DispatchQueue.global().label }

  /// A callback operation whose `start()` is a closure.
  private final class Relay: HeldOperation, @unchecked Sendable {
    private let body: @Sendable (Relay) -> Void

    init(_ body: @escaping @Sendable (Relay) -> Void) { self.body = body }

    override func start() { body(self) }

    /// Runs one quick callback after another, until one starts on Dispatch. That one runs `body`.
    static func begin(
      in queue: OperationQueue, finishingInTasks inTasks: Bool = false,
      then body: @escaping @Sendable (Relay) -> Void
    ) {
      let global = DispatchQueue.global(
        qos: queue.qualityOfService == .default ? .default : .userInitiated)
      queue.addOperation(
        Relay { operation in
          if currentLabel == global.label { return body(operation) }
          begin(in: queue, finishingInTasks: inTasks, then: body)
          if inTasks {
            Task { operation.finish() }
          } else {
            global.async { operation.finish() }
          }
        })
    }
  }
#endif
