import MiniOpsTesting

extension Lesson {
  static let starvation = Lesson(
    simulated: "starvation", title: "Always ready, and never first"
  ) { mode in
    let stepper = Stepper("Requests arrive as fast as they are served.", limit: 1, mode: mode)
    let backup = job("backup", priority: .low)
    let requests = (1...4).map { job("request\($0)") }
    stepper.add(backup, requests[0])
    let rounds = (1...2).map { round in
      stepper.add(requests[round])
      return stepper.finish(requests[round - 1])
    }
    stepper.event("Raise backup to normal priority.") { backup.queuePriority = .normal }
    let aged = stepper.add(requests[3])
    let order = stepper.finishTheRest()

    return [
      Claim(
        """
        backup was the oldest and always ready, and each new request passed it. Priority
        is strict, so that lasts for as long as requests keep coming.
        """,
        check: rounds.map(\.running) == [["request2"], ["request3"]]
          && rounds.allSatisfy { $0.ready == ["backup"] }),
      Claim(
        """
        Raising the priority of what has waited long is called aging. backup went to the back
        of its new priority, as if it had just been added, so no later request could pass it.
        """,
        check: aged.ready == ["backup", "request4"] && order == ["request3", "backup", "request4"]),
    ]
  }
}
