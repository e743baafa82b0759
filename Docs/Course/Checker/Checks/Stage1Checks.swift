let serialChecks: [Check] = [
  Check("a job runs", hint: "add must store the job, and see that a worker comes for it.") {
    scene in
    let queue = JobQueue()
    scene.expectLocking(in: "add") { queue.add(scene.job("A")) }
    scene.expectStarted("A")
  },
  Check(
    "jobs run one at a time, in the order added",
    hint: "The worker must take the oldest job, and go on until none is left."
  ) { scene in
    let queue = JobQueue()
    queue.add(scene.heldJob("A"))
    for name in ["B", "C"] { queue.add(scene.job(name)) }
    scene.expectStarted("A")
    scene.release("A")
    scene.expectStarted("A", "B", "C", inOrder: true)
  },
  Check(
    "a job added as the worker leaves still runs",
    hint: """
      This is a lost wake-up: add counted on a worker that had already looked for the last time.
      Find that there is no job, and record that the worker leaves, in one hold of the lock.
      """
  ) { scene in
    let queue = JobQueue()
    for name in ["A", "B", "C", "D"] { queue.add(scene.job(name)) }
    scene.expectStarted("A", "B", "C", "D", inOrder: true)
  },
  Check(
    "jobs can be added from two threads, and from a job",
    hint: "Another add can come between any two holds of the lock."
  ) { scene in
    let queue = JobQueue()
    scene.onSecondThread { queue.add(scene.job("A")) }
    queue.add(scene.job("B") { queue.add(scene.job("C")) })
    scene.expectStarted("A", "B", "C")
  },
  Check(
    "waitUntilIdle returns when the last job has finished",
    hint: """
      Test the condition under the lock, in a while loop around wait(). A running job counts.
      Whoever makes the queue idle must wake every waiter, with broadcast().
      """
  ) { scene in
    let queue = JobQueue()
    scene.wait(on: queue)
    for name in ["A", "B"] { queue.add(scene.job(name)) }
    scene.wait(on: queue, for: "A", "B")
  },
  Check("every waiter wakes", hint: "signal() wakes one waiter, and broadcast() wakes them all.") {
    scene in
    let queue = JobQueue()
    queue.add(scene.job("A"))
    scene.onSecondThread { scene.wait(on: queue, for: "A") }
    scene.wait(on: queue, for: "A")
  },
  Check("a waiter sleeps", hint: "It must call wait(), and not look again and again.") { scene in
    let queue = JobQueue()
    queue.add(scene.heldJob("A"))
    scene.onSecondThread { scene.wait(on: queue, for: "A") }
    scene.expectStarted("A")
    scene.release("A")
  },
]
