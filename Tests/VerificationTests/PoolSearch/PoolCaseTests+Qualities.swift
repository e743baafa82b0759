import ProgramModel
import Testing

// An operation's own quality puts it beside work that it never meets on Foundation.
extension PoolCaseTests {
  typealias Group = BlockingProgram.QueueGroup

  /// Two queues of different qualities, whose operations have the same.
  static let queuesThatMeetOnlyHere: [[Group]] = [
    [Group(quality: .utility), Group(qualityOfOperations: .utility)],
    [Group(qualityOfOperations: .userInitiated), Group(quality: .userInitiated)],
    [
      Group(quality: .background, qualityOfOperations: .utility),
      Group(quality: .userInitiated, qualityOfOperations: .utility),
    ],
  ]

  @Test(arguments: queuesThatMeetOnlyHere, [(600, 0, 1), (50, 10, 1), (50, 100, 5)])
  func blockedWorkHoldsUpNoQueueOfAnotherQuality(
    groups: [Group], load: (waiters: Int, megabytes: Int, stages: Int)
  ) throws {
    var groups = groups
    (groups[0].count, groups[0].limit) = (load.waiters, 1)
    let wait: [Step] = [.hold(megabytes: load.megabytes, descriptors: 0), .waitFor(0)]
    let stages = Batch(load.stages, to: 1, body: [.meet(1, parties: load.stages), .set(0)])
    let outcome = run(
      on: .init(cores: 2), groups: groups, .add(Batch(load.waiters, to: 0, body: wait)),
      .sleep(1_000_000), .add(stages))
    #expect(try #require(outcome.finishTime) <= 5 * .second)
  }

  @Test(arguments: queuesThatMeetOnlyHere)
  func longBodiesHoldUpNoQueueOfAnotherQuality(groups: [Group]) throws {
    let request: [Step] = [.add(Batch(1, to: 1, body: [.signal(0)])), .take(0)]
    let main =
      [.add(Batch(40, to: 0, body: [.compute(200_000)]))]
      + repeatElement(request, count: 100).joined()
      + [.sleep(10_000_000)]
    #expect(try time(cores: 2, groups: groups, main) <= 10_100 * .millisecond)
  }

  @Test(arguments: queuesThatMeetOnlyHere, [false, true])
  func aFloorThatGrewForOneQualityOfQueueOwesAnotherNothing(groups: [Group], isFree: Bool) {
    let meeting = Batch(40, to: 0, body: [.waitFor(0)])
    let dear = Batch(30, to: 1, body: [.hold(megabytes: 100, descriptors: 0), .sleep(50_000)])
    let outcome = run(
      on: .init(cores: 2), groups: groups, .add(meeting), .sleep(30_000_000), .set(isFree ? 0 : 1),
      .addAndWait(dear), .set(0))
    #expect(outcome.peak.megabytes <= 600)
  }

  @Test(arguments: queuesThatMeetOnlyHere)
  func workThatPilesUpHoldsUpNoQueueOfAnotherQuality(groups: [Group]) throws {
    let backlog = Batch(
      400, to: 0, body: [.hold(megabytes: 100, descriptors: 0), .compute(50_000)])
    let later = Batch(40, to: 1, body: [.compute(10_000), .signal(0)])
    let main =
      [.add(later), .add(backlog), .add(later)] + [Step](repeating: .take(0), count: 80)
      + [.sleep(10_000_000)]
    #expect(try time(cores: 2, groups: groups, main) <= 14 * .second)
  }

  @Test(arguments: [BlockingProgram.Quality.utility, .userInitiated], [1, 2])
  func aDefaultQueueKeepsThePaceOfItsBlocksWhateverItsOperationsQuality(
    quality: BlockingProgram.Quality, limit: Int
  ) throws {
    let work = Batch(
      80, to: 0, body: [.compute(1_000), .signal(0)], completion: [.compute(40_000)])
    let main =
      [.add(work)] + [Step](repeating: .take(0), count: 60) + [.sleep(10_000_000)]
    let groups = [Group(limit: limit, qualityOfOperations: quality)]
    // The sixtieth body cannot end before fifty blocks have, two at a time.
    #expect(try time(cores: 2, groups: groups, main) >= 11 * .second)
  }
}
