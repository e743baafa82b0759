import MiniOpsExtras

extension Lesson {
  static let priority = Lesson(
    "priority", title: "Priority and limits, and why limit 1 is not first in, first out",
    scene: Scene.priority
  ) {
    let serial = runByPriority()
    show("Limit 1. urgent and blocked have high priority, and blocked depends on second.", serial)
    let paired = runInPairs()
    show("Limit 2, with four operations that are all ready.", paired)

    return [
      Claim(
        """
        Limit 1 means one at a time, not first in, first out. urgent was last in its
        batch and started first, because the ready operation of highest priority goes next.
        A batch is ranked as a whole. Added one by one, first would have taken the free slot.
        """,
        check: serial.summary().peakConcurrency == 1 && serial.records.last?.name == "urgent"
          && serial.startOrder.first == "urgent"),
      Claim(
        "Equal priorities keep the order in which they were added: first, second, third.",
        check: inOrder(serial["first"].started, serial["second"].started, serial["third"].started)),
      Claim(
        """
        Priority ranks only what is ready. blocked let first and second pass, and then
        overtook third. To promise an order, use a dependency.
        """,
        check: serial.startOrder == ["urgent", "first", "second", "blocked", "third"]),
      Claim(
        "Under limit 2, two ran at once and never more. The others were ready and waited.",
        check: paired.summary().peakConcurrency == 2),
    ]
  }
}

private func runByPriority() -> OperationTrace {
  let queue = OperationQueue()
  queue.maxConcurrentOperationCount = 1
  let recorder = TraceRecorder(queues: [queue])

  let (blocked, second, urgent) = (step("blocked"), step("second"), step("urgent"))
  blocked.queuePriority = .high
  blocked.addDependency(second)
  urgent.queuePriority = .high
  queue.addOperations(
    [blocked, step("first"), second, step("third"), urgent], waitUntilFinished: true)
  return recorder.stop()
}

private func runInPairs() -> OperationTrace {
  let queue = OperationQueue()
  queue.maxConcurrentOperationCount = 2
  let recorder = TraceRecorder(queues: [queue])

  for names in [["a", "b"], ["c", "d"]] {
    let pair = Cue(count: 2)
    for name in names {
      queue.addOperation(
        step(name) {
          pair.meet()
          work()
        })
    }
  }
  queue.waitUntilAllOperationsAreFinished()
  return recorder.stop()
}
