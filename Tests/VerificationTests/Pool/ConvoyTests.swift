import Foundation
import TestSupport
import Testing

@testable import MiniOpsCore

/// How the pool tells a mutex that changes hands from one that stays locked, in made-up time.
struct ConvoyTests {
  private var detector = ConvoyDetector()
  private var sleeps = [ConvoyDetector.Sleep?](repeating: nil, count: 10)
  private var questions = 0

  /// Looks at blocked threads, each with its mutex and its clock. Returns which are in a convoy.
  @discardableResult
  private mutating func review(_ threads: [(mutex: UInt?, clock: Nanoseconds)], at time: Int)
    -> [Bool]
  {
    detector.beginReview(at: .milliseconds(time))
    for (index, (mutex, clock)) in threads.enumerated() {
      let client = PoolClient.ID(queue: mutex == nil ? 1 : 2, qos: .default)
      var isAsked = false
      detector.update(
        &sleeps[index], processorTime: clock, blockedIn: client, at: .milliseconds(time)
      ) {
        isAsked = true
        return .init(mutex: mutex, processorTime: clock)
      }
      if isAsked { questions += 1 }
    }
    return threads.indices.map { detector.isInConvoy(sleeps[$0]) }
  }

  @Test mutating func oneWaiterThatIsWokenMarksAllOfThatMutexForHalfASecond() {
    #expect(review([(1, 0), (1, 0), (2, 0), (nil, 0)], at: 0) == [false, false, false, false])
    #expect(review([(1, 0), (1, 0), (2, 0), (nil, 5)], at: 10) == [false, false, false, false])
    #expect(review([(1, 5), (1, 0), (2, 0), (nil, 5)], at: 20) == [true, true, false, false])
    #expect(review([(1, 5), (1, 0), (2, 0), (nil, 5)], at: 500) == [true, true, false, false])
    #expect(review([(1, 5), (1, 0), (2, 0), (nil, 5)], at: 510) == [false, false, false, false])
  }

  @Test mutating func aWaitFromLongAgoSaysNothingOfTheNext() {
    review([(1, 0)], at: 0)
    #expect(review([(1, 5)], at: 600) == [false])
  }

  @Test mutating func otherSleepsAreAskedAboutOnceEachAndAFewAtATime() {
    let counts = (0..<6).map { time in
      review(Array(repeating: (nil, 0), count: 10), at: time)
      return questions
    }
    #expect(counts == [2, 4, 6, 8, 10, 10])
  }

  @Test mutating func anotherQueuesShortSleepsDoNotHideOne() {
    let found = (0..<2).map { time in
      review((0..<10).map { ($0 < 8 ? nil : 1, Nanoseconds(time)) }, at: time)
    }
    #expect(found[1].suffix(2) == [true, true])
  }

  @Test func itEndsATrialOfMoreThreads() throws {
    var allowance = ThreadAllowance(at: 0)
    let time = Nanoseconds.milliseconds(1)
    let trial = (1...100).first { count in
      allowance.recordFinishes(
        1, of: count, taking: time, inUse: 4, wantsMore: true, at: .milliseconds(count))
      return allowance.threads == 8
    }
    allowance.stopWidening(at: .milliseconds(try #require(trial)))
    #expect(allowance.threads == 4)
  }

  #if os(Linux) && canImport(Glibc)
    @Test(.blocking, arguments: [false, true]) func theKernelTellsAMutexFromASemaphore(
      isMutex: Bool
    ) throws {
      let (lock, semaphore) = (NSLock(), DispatchSemaphore(value: 0))
      let clock = Locked<clockid_t?>(nil)
      lock.lock()
      defer {
        lock.unlock()
        semaphore.signal()
      }
      Thread.detachNewThread {
        var own = clockid_t()
        pthread_getcpuclockid(pthread_self(), &own)
        clock.value = own
        if isMutex { lock.withLock {} } else { semaphore.wait() }
      }
      try eventually { clock.value.flatMap { FutexCall(ofThreadWith: $0) }?.isForMutex == isMutex }
    }
  #endif

  /// Every thread of the first queue waits for a mutex that keeps changing hands.
  @Test(arguments: [false, true]) func itIsNoStallOnlyWhileAnotherQueueFinishes(otherFinishes: Bool)
  {
    var policy = PoolPolicy<PoolClient.ID>(limits: PoolLimits(cores: 2))
    let (starved, other) = (
      PoolClient.ID(queue: 1, qos: .default), PoolClient.ID(queue: 2, qos: .utility)
    )
    for id in [starved, other] { policy.submit(id, for: id, limit: 0, arrival: 0, at: 0) }
    for now in (0..<250).map(Nanoseconds.milliseconds) {
      for (id, thread) in policy.busyThreads where thread.client == other && otherFinishes {
        policy.endTurn(of: id, with: TurnResult(finishes: 1), at: now)
      }
      while let id = policy.nextGrant(at: now)?.job {
        policy.submit(id, for: id, limit: 0, arrival: 0, at: now)
      }
      let seen = policy.threadsToObserve(at: now).filter {
        policy.busyThreads[$0.id]?.client == starved
      }
      .map { Observation(thread: $0.id, activity: .blocked, isInConvoy: $0.suspect != nil) }
      policy.review(seen, usage: Resources(), cost: 0, at: now)
    }
    let threads = policy.clients[starved]?.threads.all ?? 0
    #expect(otherFinishes ? threads == 2 : threads >= 32)
  }
}
