import Testing

/// A wrong solution, made by one replacement in ours, and the words that its report must contain.
struct Mistake: CustomTestStringConvertible {
  let testDescription: String
  let stage: Int
  let right: String
  let wrong: String
  let words: [String]

  init(_ name: String, stage: Int, replacing right: String, with wrong: String, says: String...) {
    testDescription = name
    self.stage = stage
    self.right = right
    self.wrong = wrong
    words = says
  }

  static let all = ofThreads + ofRules + ofOtherKinds

  private static let ofThreads = [
    Mistake(
      "the worker leaves in a second hold of the lock", stage: 1, replacing: "  hasWorker = false",
      with: "lock.unlock(); lock.lock(); hasWorker = false", says: "lost wake-up"),
    Mistake(
      "a job runs under the lock", stage: 1, replacing: "{ body() }",
      with: "{ lock.withLock(body) }", says: "Job A ran while its thread held the lock"),
    Mistake(
      "add takes no lock", stage: 1, replacing: "needsWorker = lock.withLock {",
      with: "needsWorker = withExtendedLifetime(0) {", says: "add never took the lock"),
    Mistake(
      "the worker takes no lock", stage: 1, replacing: "lock.withLock {\n      if !pending",
      with: "do {\n      if !pending", says: "without taking the lock"),
    Mistake(
      "add runs the job itself", stage: 1, replacing: "Thread.detachNewThread { self.work() }",
      with: "work()", says: "on the caller's thread"),
    Mistake(
      "a wait is not in a loop", stage: 1, replacing: "while hasWorker", with: "if hasWorker",
      says: "waitUntilIdle returned before", "while loop"),
    Mistake(
      "a waiter spins", stage: 1, replacing: "lock.wait()", with: "lock.unlock(); lock.lock()",
      says: "a waiter sleeps", "never come to rest"),
    Mistake(
      "nobody is woken", stage: 1, replacing: "lock.broadcast()", with: "",
      says: "Deadlock", "caller waits for a signal, at line"),
    Mistake(
      "only one waiter is woken", stage: 1, replacing: "lock.broadcast()", with: "lock.signal()",
      says: "Deadlock", "signal() wakes one"),
    Mistake(
      "the lock is taken twice", stage: 2, replacing: "runningCount += started.count",
      with: "lock.withLock { runningCount += started.count }", says: "already holds"),
    Mistake(
      "the worker is claimed in a second hold", stage: 1, replacing: "hasWorker = true",
      with: "lock.unlock(); lock.lock(); hasWorker = true", says: "is exceeded"),
    Mistake(
      "a dependency is joined in a second hold", stage: 4,
      replacing: "dependency.dependents.append(job)",
      with: "lock.unlock(); lock.lock(); dependency.dependents.append(job)", says: "lost wake-up"),
    Mistake(
      "extra dependents get no worker", stage: 4,
      replacing: "startWorkers(for: started.dropFirst())", with: "", says: "others need workers"),
    Mistake(
      "a closure is freed under the lock", stage: 5, replacing: "defer { job.body = nil }",
      with: "", says: "was freed", "held the lock"),
    Mistake(
      "a finish is recorded in a second hold", stage: 5, replacing: "job.state = .finished",
      with: "lock.unlock(); lock.lock(); job.state = .finished", says: "double finish"),
  ]

  private static let ofRules = [
    Mistake(
      "one slot too many", stage: 2, replacing: "limit - runningCount",
      with: "limit + 1 - runningCount", says: "The limit of 1 is exceeded"),
    Mistake(
      "the limit is never reached", stage: 2, replacing: "limit - runningCount",
      with: "1 - runningCount", says: "Expected: A, B, C\n"),
    Mistake(
      "equal priorities are reversed", stage: 3, replacing: ">= job.priority",
      with: "> job.priority", says: "wrong order"),
    Mistake(
      "ready order for added order", stage: 4, replacing: "$0.ticket < job.ticket", with: "true",
      says: "Started:  A, C, B", "Rank by the order"),
    Mistake(
      "a dependent goes to the front", stage: 4, replacing: "{ makeReady(dependent) }",
      with: "{ ready.insert(dependent, at: 0) }", says: "ranked\nlike any other"),
    Mistake(
      "a finished dependency is awaited", stage: 4, replacing: " where !dependency.isFinished",
      with: "", says: "a finished job never looks"),
    Mistake(
      "finish counts twice", stage: 5, replacing: "guard job.state == .started else { return [] }",
      with: "", says: "double finish"),
    Mistake(
      "a cancelled job is made ready again", stage: 5, replacing: " && dependent.state == .waiting",
      with: "", says: "double finish"),
    Mistake(
      "a callback job gives up its slot early", stage: 5, replacing: "return !job.isCallback",
      with: "return true", says: "must not finish it"),
  ]

  private static let ofOtherKinds = [
    Mistake(
      "a trap", stage: 1, replacing: "if !pending.isEmpty", with: "if pending.count >= 0",
      says: "Your code crashed", "The last steps"),
    Mistake(
      "endless recursion", stage: 1, replacing: "while let body = takeNext() { body() }",
      with: "work()", says: "endless recursion"),
    Mistake(
      "an endless loop", stage: 1, replacing: "while let body = takeNext() { body() }",
      with: "while true { usleep(1000) }", says: "a loop that never ends"),
    Mistake(
      "polling", stage: 1, replacing: "while let body = takeNext() { body() }",
      with: "while true { takeNext()?() }",
      says: "never come to rest"),
    Mistake(
      "threads that the checker cannot order", stage: 1, replacing: "Thread.detachNewThread",
      with: "DispatchQueue.global().async", says: "use only Thread.detachNewThread", "Answer.swift:"
    ),
  ]
}
