import MiniOps
import MiniOpsExtras

extension Scenario {
  /// The async extras, and their short cuts past the workers.
  static let tasks: [Scenario] = [
    Scenario("async-run-run") {
      let (queue, section) = (OperationQueue(limit: 1), Section())
      for _ in 0..<2 { Task.detached { try? await queue.run { section.pass() } } }
      race()
      expect(section.passes == 2 && queue.operationCount == 0, "A call did not run.")
    },
    Scenario("async-run-operation") {
      let (queue, section) = (OperationQueue(limit: 1), Section())
      Task.detached { try? await queue.run { section.pass() } }
      race({ queue.addOperation { section.pass() } })
      expect(section.passes == 2 && queue.operationCount == 0, "Some work did not run.")
    },
    Scenario("async-run-cancel") {
      let queue = OperationQueue(limit: 1)
      let (running, outcome) = (queue.addAndStart(Callback()), Shared<Bool?>(nil))
      let task = Task.detached {
        outcome.set((try? await queue.run { running.isFinished }) ?? true)
      }
      settle()
      race({ running.finish() }, { task.cancelInOneStep() })
      expect(outcome.get() == true, "The call did not return, or ran without a slot.")
      expect(queue.addAndStart(Probe()).hasRunOnce, "The call kept its slot.")
    },
    Scenario("async-run-cancel-then-free") {
      let (queue, section) = (OperationQueue(limit: 1), Section())
      let running = queue.addAndStart(Callback())
      let task = Task.detached { _ = try? await queue.run { section.pass() } }
      race({
        task.cancelInOneStep()
        running.finish()
      })
      expect(section.passes == 0, "The call was cancelled before it had a slot, and still ran.")
      expect(queue.operationCount == 0, "The call is stuck.")
    },
    Scenario("async-run-cancel-all") {
      let (queue, hasReturned) = (OperationQueue(limit: 1), Shared(false))
      Task.detached {
        try? await queue.run {}
        hasReturned.set(true)
      }
      race({ queue.cancelAllOperations() })
      expect(hasReturned.get() && queue.operationCount == 0, "The call is stuck.")
    },
    Scenario("async-task-serial") {
      let (queue, log) = (OperationQueue(limit: 1), Log([]))
      let operations = [1, 2].map { number in TaskOperation { log.update { $0.append(number) } } }
      queue.addOperation(operations[0])
      race({ queue.addOperation(operations[1]) })
      expect(log.get() == [1, 2] && queue.operationCount == 0, "The order was \(log.get()).")
    },
    Scenario("async-task-cancel") {
      let (queue, runs) = (OperationQueue(), Shared(0))
      let operation = TaskOperation { runs.update { $0 += 1 } }
      queue.addOperation(operation)
      race({ operation.cancel() })
      let hasValue = (try? operation.result?.get()) != nil
      expect(operation.result != nil && queue.operationCount == 0, "It is stuck.")
      expect(runs.get() == (hasValue ? 1 : 0), "The result and the closure disagree.")
    },
    Scenario("async-task-value") {
      let (queue, operation, value) = (OperationQueue(), TaskOperation { 1 }, Shared<Int?>(nil))
      queue.addOperation(operation)
      Task.detached { value.set(try? await operation.value) }
      race()
      expect(value.get() == 1, "The value did not arrive.")
    },
    Scenario("async-task-input") {
      let (queue, input) = (OperationQueue(limit: 1), TaskOperation { 1 })
      let sum = TaskOperation(after: [input]) { $0[0] + 1 }
      queue.addOperation(input)
      race({ queue.addOperation(sum) })
      expect(
        (try? sum.result?.get()) == 2 && queue.operationCount == 0, "The input did not arrive.")
    },
    Scenario("async-until-idle") {
      let (queue, count) = (OperationQueue(), Shared<Int?>(nil))
      queue.addOperation(Probe())
      Task.detached {
        await queue.untilIdle()
        count.set(queue.operationCount)
      }
      race()
      expect(count.get() == 0, "The wait ended early, or never.")
    },
  ]
}

/// Work that must not overlap with itself.
private struct Section {
  private let edgeCount = Shared(0)

  var passes: Int { edgeCount.get() / 2 }

  func pass() {
    expect(edgeCount.get().isMultiple(of: 2), "The limit was exceeded.")
    edgeCount.update { $0 += 1 }
    edgeCount.update { $0 += 1 }
  }
}
