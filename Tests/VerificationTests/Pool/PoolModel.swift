import ProgramModel
import TestSupport

@testable import MiniOpsCore

/// Drives a `PoolPolicy` through made-up time, with queues whose operations only let time pass.
struct PoolModel: ~Copyable {
  enum Body {
    case compute(Nanoseconds)
    case sleep(Nanoseconds)
    /// Sleeps for a random time with this mean.
    case sleepAbout(Nanoseconds)
    /// Waits for one of the model's servers, and holds it for this long.
    case useServer(Nanoseconds)
    case useServerAbout(Nanoseconds)
    case blockForEver
  }

  struct Queue {
    var body: Body
    var backlog: Int
    var limit = 0
    var qos = QoS.default
    /// What each operation holds while it runs, and what the process gains for good with each.
    var megabytes = (held: 0, kept: 0)
    fileprivate(set) var running = 0
    fileprivate(set) var peak = 0
    fileprivate(set) var finished = 0
    fileprivate(set) var hasRequest = false
  }

  private struct Turn {
    let queue: Int
    let end: Nanoseconds
    let isBlocked: Bool
  }

  private(set) var policy: PoolPolicy<Int>
  private(set) var now: Nanoseconds = 0
  private(set) var reviewCount = 0
  private(set) var threadsStarted = 0
  private(set) var peakRunning = 0
  private(set) var peakExtras = 0
  var queues: [Queue] = []
  /// When each server is next free.
  var servers: [Nanoseconds] = [0]
  /// What a review takes, and for how long after counting the descriptors it repeats that count.
  var reviewCost: Nanoseconds = 0
  var countInterval: Nanoseconds = 0
  private var nextCount: Nanoseconds = 0
  private var turns: [PoolThreadID: Turn] = [:]
  private var random = SeededRandom(seed: 1)

  init(cores: Int, spareThreads: Int = .max, largestFloor: Int = 255) {
    policy = PoolPolicy(limits: PoolLimits(cores: cores, spareThreads: spareThreads))
    policy.limits.largestFloor = largestFloor
  }

  var running: Int { turns.count }

  /// Returns the queue's index.
  @discardableResult
  mutating func add(_ queue: Queue) -> Int {
    queues.append(queue)
    refill(queues.count - 1, with: queue.body, count: queue.backlog)
    return queues.count - 1
  }

  mutating func refill(_ index: Int, with body: Body, count: Int) {
    (queues[index].body, queues[index].backlog) = (body, count)
    requestThread(for: index)
    grantThreads()
  }

  /// Returns the mean number of operations that were running meanwhile.
  @discardableResult
  mutating func run(forMilliseconds span: Int) -> Double {
    let deadline = now + .milliseconds(span)
    var area = 0.0
    while true {
      let turn = turns.min { ($0.value.end, $0.key) < ($1.value.end, $1.key) }
      let next = min(turn?.value.end ?? .max, policy.review.due ?? .max, deadline)
      area += Double(next - now) * Double(running)
      now = next
      if now == deadline { return area / Double(Nanoseconds.milliseconds(span)) }
      if let turn, turn.value.end == now { finish(on: turn.key) } else { review() }
      grantThreads()
    }
  }

  private mutating func review() {
    reviewCount += 1
    Heartbeat.current.beat()
    let observations = policy.threadsToObserve(at: now).map(\.id).map { id in
      Observation(thread: id, activity: turns[id]?.isBlocked == true ? .blocked : .computing)
    }
    let megabytes = queues.reduce(0) {
      $0 + $1.running * $1.megabytes.held + ($1.running + $1.finished) * $1.megabytes.kept
    }
    let usage = Resources(memory: megabytes * 1_000_000, isComplete: now >= nextCount)
    if usage.isComplete { nextCount = now + countInterval }
    policy.review(observations, usage: usage, cost: reviewCost, at: now)
  }

  private mutating func finish(on thread: PoolThreadID) {
    guard let index = turns.removeValue(forKey: thread)?.queue else { return }
    queues[index].running -= 1
    queues[index].finished += 1
    requestThread(for: index)
    policy.endTurn(of: thread, with: TurnResult(finishes: 1), at: now)
  }

  private mutating func requestThread(for index: Int) {
    let queue = queues[index]
    guard !queue.hasRequest, queue.backlog > 0, queue.limit == 0 || queue.running < queue.limit
    else { return }
    queues[index].hasRequest = true
    let client = PoolClient.ID(queue: UInt64(index + 1), qos: queue.qos)
    policy.submit(index, for: client, limit: queue.limit, arrival: policy.latestArrival, at: now)
  }

  private mutating func grantThreads() {
    while let grant = policy.nextGrant(at: now) {
      if case .new = grant.source { threadsStarted += 1 }
      let index = grant.job
      turns[grant.thread] = begin(queues[index].body, in: index)
      queues[index].hasRequest = false
      queues[index].backlog -= 1
      queues[index].running += 1
      queues[index].peak = max(queues[index].peak, queues[index].running)
      peakRunning = max(peakRunning, running)
      peakExtras = max(peakExtras, policy.extraCount)
      requestThread(for: index)
    }
  }

  private mutating func begin(_ body: Body, in queue: Int) -> Turn {
    switch body {
    case .compute(let time): return Turn(queue: queue, end: now + time, isBlocked: false)
    case .sleep(let time): return Turn(queue: queue, end: now + time, isBlocked: true)
    case .sleepAbout(let mean): return begin(.sleep(jitter(mean)), in: queue)
    case .useServerAbout(let mean): return begin(.useServer(jitter(mean)), in: queue)
    case .blockForEver: return Turn(queue: queue, end: .max, isBlocked: true)
    case .useServer(let time):
      let server = servers.indices.min { servers[$0] < servers[$1] } ?? 0
      servers[server] = max(servers[server], now) + time
      return Turn(queue: queue, end: servers[server], isBlocked: true)
    }
  }

  private mutating func jitter(_ mean: Nanoseconds) -> Nanoseconds {
    mean * Nanoseconds(1 + random.below(199)) / 100
  }
}
