import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

/// The oldest work's share, where a turn holds many short operations. In the search it holds only one.
@Suite(.blocking, .plainArithmetic)
struct OldestShareTests {
  /// Queues whose turns each compute for a fixed time. A queue's number is also its work's arrival.
  private struct Pool: ~Copyable {
    private var policy: PoolPolicy<Int>
    private(set) var now: Nanoseconds = 0
    private(set) var queues: [(turn: Nanoseconds, turnsLeft: Int, time: Nanoseconds)] = []
    private var running: [(end: Nanoseconds, thread: PoolThreadID, queue: Int)] = []

    init(cores: Int) { policy = PoolPolicy(limits: PoolLimits(cores: cores)) }

    mutating func add(_ count: Int = 1, microseconds: Int, turns: Int = .max) {
      for _ in 0..<count {
        queues.append((.microseconds(microseconds), turns, 0))
        request(for: queues.count - 1)
      }
    }

    mutating func run(forMilliseconds span: Int) {
      let deadline = now + .milliseconds(span)
      while true {
        while let grant = policy.nextGrant(at: now) {
          running.append((now + queues[grant.job].turn, grant.thread, grant.job))
          queues[grant.job].turnsLeft -= 1
          if queues[grant.job].turnsLeft > 0 { request(for: grant.job) }
        }
        running.sort { $0.end > $1.end }
        guard let turn = running.last, turn.end <= deadline else { break }
        now = running.removeLast().end
        queues[turn.queue].time += queues[turn.queue].turn
        policy.endTurn(of: turn.thread, with: TurnResult(finishes: 10), at: now)
      }
      now = deadline
    }

    private mutating func request(for queue: Int) {
      let client = PoolClient.ID(queue: UInt64(queue + 1), qos: .default)
      policy.submit(queue, for: client, limit: 0, arrival: queue, at: now)
    }
  }

  @Test(arguments: 0..<24) func itKeepsAboutHalfAndANewQueueStillGetsItsTurn(seed: Int) {
    var random = SeededRandom(seed: seed)
    let (cores, count, turn) = (
      1 << random.below(3), 3 + random.below(60), 300 + random.below(1_500)
    )
    var pool = Pool(cores: cores)
    pool.add(microseconds: 1_000 + random.below(100))
    pool.add(count, microseconds: turn)
    pool.run(forMilliseconds: 600)
    let share = Double(pool.queues[0].time) / Double(pool.now) / Double(cores)
    #expect((0.45...0.6).contains(share))

    pool.add(microseconds: 1, turns: 1)
    pool.run(forMilliseconds: 5 + 4 * count * turn / 1_000)
    let timeOfNewQueue = pool.queues[count + 1].time
    #expect(timeOfNewQueue > 0)
  }

  @Test func itDoesNotAnswerForALongBodyOfEarlierWork() {
    var pool = Pool(cores: 2)
    pool.add(microseconds: 60_000_000, turns: 1)
    pool.run(forMilliseconds: 59_990)
    pool.add(microseconds: 1_000)
    pool.add(100, microseconds: 1_000)
    pool.run(forMilliseconds: 500)
    let time = pool.queues[1].time
    #expect(time > .milliseconds(450))
  }
}
