// Work that is about to block needs no core. If it had to wait for one, it would go wide by one thread
// for each body that returns. So after each review, one queue whose threads are all blocked may get
// another, on the *guess* that this will block too. A thread that goes on from blocked work while no
// core is free is a guess as well.
extension PoolPolicy {
  func positionOfGuess(in context: ChoiceContext) -> Int? {
    let tier = context.tier
    guard tiers[tier].mayGuess, !isGuessingPaused(in: tier) else { return nil }
    return tiers[tier].requests.positionNearEitherEnd {
      isWorthGuess($0.client, at: context.now)
        && getsExtraThread($0.client, isGuess: true, in: context)
    }
  }

  /// Whether a wrong guess may be why no core is free. More would keep it so, and starve the other work.
  func isGuessingPaused(in tier: Int) -> Bool {
    // It does not last while the cores are just full and child processes have some, since then none
    // might ever come free to end it.
    let threads = tiers[tier].threads
    return threads.wrongGuesses > 0
      && (threads.computing > limits.width || threads.busyComputing == limits.width)
  }

  /// A request is being granted. If a core is free for that, the wrong guesses have their own.
  mutating func forgetWrongGuesses(in tier: Int, at now: Nanoseconds) {
    guard tiers[tier].threads.wrongGuesses > 0 && hasFreeCore(in: tier) else { return }
    for (id, thread) in busyThreads where thread.isWrongGuess && thread.client.tier == tier {
      change(id, at: now) { $0.isGuess = false }
    }
  }

  private func isWorthGuess(_ id: PoolClient.ID, at now: Nanoseconds) -> Bool {
    guard let client = clients[id], !client.onlyComputes,
      client.threads.blocked == client.threads.all
    else { return false }
    // While work piles up, a queue may still fill a limit of its own, unless it could be the producer.
    let mayAddToPile = !hasOwnBudget(client) || client.allowance.hasFinishedSinceIdle
    if mayAddToPile && servesOldestFirst(at: now) { return false }
    // A first thread waits for a core, unless child processes or known waits have taken them all. The
    // floor goes on beside those, so no core might ever come free.
    let tier = id.tier
    return client.threads.all > 0
      || !hasFreeCore(in: tier) && tiers[tier].threads.busyComputing < limits.width
  }

  /// Other queues' short turns can use up the trials for good. So once a round of trials has proved
  /// cheap, a guess may be one more.
  var mayGuessBesideTrials: Bool { budget.pricedTurns >= 8 && !budget.isUnpriced(extraCount + 1) }
}
