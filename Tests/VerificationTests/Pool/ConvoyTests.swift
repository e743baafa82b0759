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
      var isAsked = false
      detector.update(
        &sleeps[index], processorTime: clock, isBlocked: true, at: .milliseconds(time)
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

  @Test(arguments: [false, true]) func aQueueInAConvoyIsNoStall(isInConvoy: Bool) {
    var policy = PoolPolicy<Int>(limits: PoolLimits(cores: 2))
    let client = PoolClient.ID(queue: 1, qos: .default)
    policy.submit(0, for: client, limit: 0, arrival: 0, at: 0)
    for now in (0..<250).map(Nanoseconds.milliseconds) {
      while policy.nextGrant(at: now) != nil {
        policy.submit(0, for: client, limit: 0, arrival: 0, at: now)
      }
      let seen = policy.threadsToObserve.map {
        Observation(thread: $0.id, activity: .blocked, isInConvoy: isInConvoy)
      }
      _ = policy.review(seen, usage: Resources(), cost: 0, at: now)
    }
    #expect(isInConvoy ? policy.threadCount == 2 : policy.threadCount >= 32)
  }
}
