let dependencyChecks: [Check] = [
  Check(
    "a job waits for all of its dependencies, and holds no slot meanwhile",
    hint: "C depends on A and B, and D on nothing. Keep a job out of ready until its count is zero."
  ) { scene in
    let queue = scene.makeQueue(limit: 3)
    let (a, b) = (queue.add(scene.heldJob("A")), queue.add(scene.heldJob("B")))
    queue.add(after: [a, b, a], scene.job("C"))
    queue.add(scene.job("D"))
    scene.release("A")
    scene.expectStarted("A", "B", "D")
    scene.release("B")
    scene.wait(on: queue, for: "C")
  },
  Check(
    "a dependency may finish before or while its dependent is added",
    hint: """
      This is a lost wake-up: a finished job never looks at its dependents again.
      Ask whether it has finished, and join its list, in one hold of the lock.
      """
  ) { scene in
    let queue = scene.makeQueue(limit: 2)
    let a = queue.add(scene.job("A"))
    queue.add(after: [a], scene.job("B"))
    scene.expectStarted("A", "B", inOrder: true)
    queue.add(after: [a], scene.job("C"))
    scene.expectStarted("A", "B", "C")
  },
  Check(
    "a dependent keeps its place in the order added",
    hint: """
      B depends on A, so it becomes ready after C, but it was added before C. Rank by the order
      added, not the order of becoming ready, and make dependents ready before filling the slot.
      """
  ) { scene in
    let queue = JobQueue()
    queue.add(after: [queue.add(scene.heldJob("A"))], scene.job("B"))
    queue.add(scene.job("C"))
    scene.release("A")
    scene.expectStarted("A", "B", "C", inOrder: true)
  },
  Check(
    "the dependents of one job are ranked together",
    hint: "B and the more urgent C both depend on A. Make both ready before you fill a slot."
  ) { scene in
    let queue = JobQueue()
    let a = queue.add(scene.heldJob("A"))
    queue.add(after: [a], scene.job("B"))
    queue.add(priority: 1, after: [a], scene.job("C"))
    scene.release("A")
    scene.expectStarted("A", "C", "B", inOrder: true)
  },
  Check(
    "one finish can start several jobs",
    hint: "B, C and D all depend on A. Its worker can run only one, so the others need workers."
  ) { scene in
    let queue = scene.makeQueue(limit: 3)
    let a = queue.add(scene.heldJob("A"))
    for name in ["B", "C", "D"] { queue.add(after: [a], scene.heldJob(name)) }
    scene.release("A")
    scene.expectStarted("A", "B", "C", "D")
  },
  Check(
    "in a random graph, the best ready job always goes next",
    hint: """
      Each name gives the job's priority and what it depends on. A job that becomes ready is ranked
      like any other: by priority, and only among equals by the order added.
      """
  ) { scene in
    let queue = JobQueue()
    var jobs = [(name: "A", priority: 0, needs: -1, job: queue.add(scene.heldJob("A")))]
    for letter in "BCDE" {
      let priority = scene.schedule.random(below: 3)
      let needs = scene.schedule.random(below: jobs.count + 1) - 1
      let name = "\(letter) (\(priority)\(needs < 0 ? "" : " after \(jobs[needs].name.prefix(1))"))"
      let after = needs < 0 ? [] : [jobs[needs].job]
      jobs.append(
        (name, priority, needs, queue.add(priority: priority, after: after, scene.job(name))))
    }
    var order = [0]
    func isReady(_ index: Int) -> Bool {
      !order.contains(index) && (jobs[index].needs < 0 || order.contains(jobs[index].needs))
    }
    while let next = jobs.indices.filter(isReady).min(by: {
      (-jobs[$0].priority, $0) < (-jobs[$1].priority, $1)
    }) {
      order.append(next)
    }
    scene.release("A")
    scene.expectStarted(order.map { jobs[$0].name }, inOrder: true)
  },
]
