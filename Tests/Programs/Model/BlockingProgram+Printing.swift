extension BlockingProgram: CustomStringConvertible {
  /// The program as lines of text.
  public var description: String {
    let quota = machine.quota.map { ", quota \($0)" } ?? ""
    let heading = "cores \(machine.cores)\(quota), descriptors \(machine.descriptorLimit)"
    let queues = groups.enumerated().map { index, group in
      let limit = group.limit.map { ", limit \($0)" } ?? ""
      let count = group.count == 1 ? "" : ", \(group.count) queues"
      let own = group.qualityOfOperations.map { ", operations \($0)" } ?? ""
      return "q\(index): \(group.quality)\(own)\(limit)\(count)"
    }
    return ([heading] + queues + main.map(\.description)).joined(separator: "\n")
  }
}

extension BlockingProgram.Batch: CustomStringConvertible {
  /// The batch on one line.
  public var description: String {
    "\(count) to q\(group) \(braced(body))" + (completion.map { " completion \(braced($0))" } ?? "")
  }
}

extension BlockingProgram.Step: CustomStringConvertible {
  /// The step on one line.
  public var description: String {
    switch self {
    case .compute(let time): "compute \(spelled(time))"
    case .sleep(let time): "sleep \(spelled(time))"
    case .hold(let megabytes, let descriptors): "hold \(megabytes) MB and \(descriptors) fds"
    case .withLock(let lock, let steps): "with lock\(lock) \(braced(steps))"
    case .meet(let rendezvous, let parties): "meet \(parties) at rendezvous\(rendezvous)"
    case .set(let flag): "set flag\(flag)"
    case .waitFor(let flag): "wait for flag\(flag)"
    case .spinOn(let flag): "spin on flag\(flag)"
    case .signal(let semaphore): "signal semaphore\(semaphore)"
    case .take(let semaphore): "take semaphore\(semaphore)"
    case .add(let batch): "add \(batch)"
    case .addAndWait(let batch): "add and wait for \(batch)"
    case .runChild(let time): "run a child for \(spelled(time))"
    case .park: "park"
    }
  }
}

private func braced(_ steps: [BlockingProgram.Step]) -> String {
  steps.isEmpty ? "{}" : "{ \(steps.map(\.description).joined(separator: "; ")) }"
}

private func spelled(_ microseconds: Int) -> String {
  microseconds.isMultiple(of: 1_000) ? "\(microseconds / 1_000) ms" : "\(microseconds) µs"
}
