import MiniOpsTesting

/// What `--step` plays for the lessons that otherwise run on real threads.
enum Scene {
  static func lifeCycle(_ mode: Stepper.Mode) -> [Claim] {
    let stepper = Stepper("From waiting to ready, running and finished.", limit: 1, mode: mode)
    let fetch = job("fetch")
    let (parse, spare) = (job("parse", after: fetch), job("spare"))
    let added = stepper.add(fetch, parse, spare)
    let cancelled = stepper.event("Cancel spare.", spare.cancel)
    let order = stepper.finishTheRest()
    return [
      Claim(
        "An operation joins the ready queue once its dependencies have finished.",
        check: added.ready == ["spare"] && order == ["fetch", "parse"]),
      Claim(
        "A cancelled operation still waits for a slot, and then finishes without working.",
        check: cancelled.ready == ["spare"] && spare.isFinished),
    ]
  }

  static func priority(_ mode: Stepper.Mode) -> [Claim] {
    let stepper = Stepper("Priority ranks the ready queue.", limit: 1, mode: mode)
    let second = job("second")
    stepper.add(job("first"))
    let overtaken = stepper.add(job("urgent", priority: .high))
    stepper.add(job("blocked", priority: .high, after: second), second, job("third"))
    let order = stepper.finishTheRest()
    return [
      Claim("No priority takes a slot away.", check: overtaken.running == ["first"]),
      Claim(
        "Priority ranks only what is ready. blocked let second pass, then overtook third.",
        check: order == ["first", "urgent", "second", "blocked", "third"]),
    ]
  }

  static func fanIn(_ mode: Stepper.Mode) -> [Claim] {
    let stepper = Stepper("One operation needs two others.", limit: 3, mode: mode)
    let (users, orders) = (job("users"), job("orders"))
    stepper.add(job("merge", after: users, orders), users, orders)
    let (afterOne, afterBoth) = (stepper.finish(orders), stepper.finish(users))
    stepper.finishTheRest()
    return [
      Claim(
        "merge waited for its last dependency, and held no slot meanwhile.",
        check: afterOne.running == ["users"] && afterBoth.running == ["merge"])
    ]
  }

  static func callbacks(_ mode: Stepper.Mode) -> [Claim] {
    let stepper = Stepper("Requests that finish when they are answered.", limit: 2, mode: mode)
    let (a, b) = (job("a"), job("b"))
    stepper.add(a, b, job("c"))
    let cancelled = stepper.event("Cancel a, which has not been answered.", a.cancel)
    let answered = stepper.finish(b)
    stepper.finishTheRest()
    return [
      Claim(
        "An operation keeps its slot until it reports that it has finished, cancelled or not.",
        check: cancelled.running == ["a", "b"] && answered.running == ["a", "c"])
    ]
  }

  static func barriers(_ mode: Stepper.Mode) -> [Claim] {
    let stepper = Stepper(
      "The barrier takes no time here, so it is never seen running.", limit: 3, mode: mode)
    stepper.add(job("a"), job("b"))
    stepper.event("Add a barrier.") { stepper.queue.addBarrierBlock {} }
    let behind = stepper.add(job("urgent", priority: .high))
    let order = stepper.finishTheRest()
    return [
      Claim(
        "urgent waited behind the barrier, in spite of its priority and a free slot.",
        check: behind.running == ["a", "b"] && behind.ready.isEmpty && order.last == "urgent")
    ]
  }

  static func cycle(_ mode: Stepper.Mode) -> [Claim] {
    let stepper = Stepper("Three operations need each other.", limit: 2, mode: mode)
    let token = job("token")
    let settings = job("settings", after: token)
    let login = job("login", after: settings)
    token.addDependency(login)
    let stuck = stepper.add(login, settings, token)
    stepper.event("token no longer needs login.") { token.removeDependency(login) }
    let order = stepper.finishTheRest()
    return [
      Claim(
        "The members of a cycle never reach the ready queue.",
        check: stuck.running.isEmpty && stuck.ready.isEmpty),
      Claim(
        "Removing one dependency let them all run.", check: order == ["token", "settings", "login"]),
    ]
  }
}
