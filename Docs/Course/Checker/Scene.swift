/// One promise of a queue, a program that tries it, and the usual cause if it fails.
struct Check: Sendable {
  let promise: String
  let hint: String
  let body: @Sendable (Scene) -> Void

  init(_ promise: String, hint: String, body: @escaping @Sendable (Scene) -> Void) {
    self.promise = promise
    self.hint = hint
    self.body = body
  }
}

/// The jobs of one run, and the rules that all of them obey. Only the thread whose turn it is
/// uses it.
final class Scene: @unchecked Sendable {
  /// Calls back when the closure that captured it is freed.
  private final class Capture: Sendable {
    let onFree: @Sendable () -> Void
    init(onFree: @escaping @Sendable () -> Void) { self.onFree = onFree }
    deinit { onFree() }
  }

  let schedule: Schedule = .current
  var limit = 1
  private var started: [String] = []
  private var running: [String] = []
  private var openGates: Set<String> = []

  /// The body of a job that calls `action`.
  func job(_ name: String, action: @escaping @Sendable () -> Void = {}) -> @Sendable () -> Void {
    let capture = Capture { [self] in
      forbidLock("The closure of job \(name) was freed, which can run a user's deinit,")
    }
    return { [self] in
      withExtendedLifetime(capture) {
        begin(name)
        action()
        end(name)
        schedule.mover.hasLockedSinceJob = false
      }
    }
  }

  /// The body of a job that blocks at a gate until `release` names it.
  func heldJob(_ name: String) -> @Sendable () -> Void {
    job(name) { [self] in
      schedule.block("the check to release job \(name)") { self.openGates.contains(name) }
    }
  }

  func release(_ names: String...) {
    schedule.note("releases \(list(names))")
    openGates.formUnion(names)
  }

  func begin(_ name: String) {
    schedule.note("begins job \(name)")
    forbidLock("Job \(name) ran")
    if !schedule.mover.isWorker {
      schedule.fail(
        "Job \(name) ran on the caller's thread.",
        hint: "A caller must not be kept waiting. Hand the job to a worker.")
    }
    if started.contains(name) { schedule.fail("Job \(name) ran twice.") }
    started.append(name)
    running.append(name)
    if running.count > limit {
      schedule.fail(
        """
        The limit of \(limit) is exceeded: \(list(running)) are running at once.
        Room must be found and claimed in one hold of the lock, and given back exactly once.
        """)
    }
    schedule.yield()
  }

  func end(_ name: String) {
    schedule.note("ends job \(name)")
    running.removeAll { $0 == name }
  }

  /// Lets the queue do all that it can, and then compares the jobs that have begun with `names`.
  func expectStarted(_ names: String..., inOrder: Bool = false) {
    expectStarted(names, inOrder: inOrder)
  }

  func expectStarted(_ names: [String], inOrder: Bool) {
    schedule.settle()
    if inOrder ? started == names : Set(started) == Set(names) { return }
    schedule.fail(
      """
      The queue has come to rest with the wrong jobs started\(inOrder ? ", or in the wrong order" : "").
        Expected: \(list(names))
        Started:  \(list(started))
      """)
  }

  /// Calls `waitUntilIdle`, after which all of `names` must have finished.
  func wait(on queue: JobQueue, for names: String...) {
    schedule.note("calls waitUntilIdle")
    expectLocking(in: "waitUntilIdle") { queue.waitUntilIdle() }
    let unfinished = names.filter { !started.contains($0) || running.contains($0) }
    if unfinished.isEmpty { return }
    schedule.fail("waitUntilIdle returned before \(list(unfinished)) had finished.")
  }

  /// Makes a call that uses the queue's variables, and so must take its lock.
  func expectLocking(in function: String, _ call: () -> Void) {
    let before = schedule.mover.takenLockCount
    call()
    if schedule.mover.takenLockCount > before { return }
    schedule.fail(
      "\(function) never took the lock.", hint: "Workers use the same variables at the same time.")
  }

  func onSecondThread(_ body: @escaping @Sendable () -> Void) {
    schedule.startThread(isWorker: false, body)
  }

  private func forbidLock(_ event: String) {
    if schedule.mover.heldLockCount == 0 { return }
    schedule.fail(
      "\(event) while its thread held the lock.",
      hint: "User code may block, or call the queue. Decide under the lock, and act after it.")
  }

  private func list(_ names: [String]) -> String {
    names.isEmpty ? "none" : names.joined(separator: ", ")
  }
}
