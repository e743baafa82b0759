/// What a wait has asked a thread for.
struct JobOfWait<Job> {
  let request: Request<Job>
  let hasWaitersCore: Bool
  /// An *outsider* is a waiter that is not one of the pool's threads.
  let isForOutsider: Bool
}

// A wait's job is most often granted at once. But hundreds of waits may each ask for a thread, and all
// of those together would do what the rules for cores and extra threads are there to prevent.
extension PoolPolicy {
  mutating func submitForWait(
    _ job: Job, for id: PoolClient.ID, from waiter: PoolThreadID?, hasWaitersCore: Bool,
    at now: Nanoseconds
  ) {
    let request = Request(
      client: id, job: job, arrival: latestArrival, time: now,
      home: clients[id]?.home ?? id.queueQoS.home)
    jobsOfWaits.append(
      JobOfWait(request: request, hasWaitersCore: hasWaitersCore, isForOutsider: waiter == nil))
  }

  mutating func withdrawJobOfWait(where matches: (Job) -> Bool) {
    let position = jobsOfWaits.firstIndex { $0.request.job.map(matches) == true }
    if let position { jobsOfWaits.remove(at: position) }
  }

  /// The first job that has a core, and that the program can afford.
  ///
  /// One wait of each tier may do without a core. What the pool's own waiters cost is already
  /// counted in its budget. Outsiders get as many threads as the floor has, and more from a budget of
  /// their own.
  @inline(never)
  mutating func takeJobOfWait(at now: Nanoseconds) -> JobOfWait<Job>? {
    let beyondFloors = outsidersBeyondFloors
    // While the system refuses threads, the wait must get to try. If that fails, its waiter does the work.
    let isCheap = !canSupplyThread || outsidersBudget.affords(beyondFloors + 1, within: 1, at: now)
    let position = jobsOfWaits.firstIndex { job in
      let tier = job.request.client.tier
      return
        (job.hasWaitersCore || hasFreeCore(in: tier) || tiers[tier].threads.computingForWaits == 0)
        && (isCheap || !isChargedToOutsiders(job))
    }
    guard let position else {
      // The line moves on once a review has seen the latest threads block, and what they hold.
      // Reviews go on for as long as the work that a job is for has a request in line.
      review.lookClosely(at: now)
      if !outsidersBudget.isFresh(at: now) { review.noteChange(at: now) }
      return nil
    }
    let job = jobsOfWaits.remove(at: position)
    if isChargedToOutsiders(job) { outsidersBudget.noteThread(making: beyondFloors + 1) }
    return job
  }

  // MARK: The outsiders' budget

  private func isChargedToOutsiders(_ job: JobOfWait<Job>) -> Bool {
    let tier = job.request.client.tier
    return job.isForOutsider && tiers[tier].threads.forOutsiders >= floorSize(in: tier)
  }

  var outsidersBeyondFloors: Int {
    usedTiers.sum { max(0, tiers[$0].threads.forOutsiders - floorSize(in: $0)) }
  }

  func outsidersNeedUsage(at now: Nanoseconds) -> Bool {
    !jobsOfWaits.isEmpty && (outsidersBeyondFloors > 0 || !outsidersBudget.isFresh(at: now))
  }

  mutating func chargeOutsiders(for usage: Resources, at now: Nanoseconds) {
    let count = outsidersBeyondFloors
    outsidersBudget.record(usage, extras: count, payers: count, limits: limits.resources, at: now)
  }
}
