import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

@Suite(.blocking, .singleThreaded) struct RequestLineTests {
  /// It grows to `length` and drains, so a long one also gives back its nodes.
  @Test(arguments: [(0, 5), (1, 20), (2, 100), (3, 1_200)], [false, true])
  func itAgreesWithAnArrayThroughRandomChanges(run: (seed: Int, length: Int), byQueue: Bool) throws
  {
    var (line, model, random) = (RequestLine<Int>(), [Request<Int>](), SeededRandom(seed: run.seed))
    for step in 0..<5 * run.length {
      let isGrowing = step < 2 * run.length
      if model.isEmpty || random.oneIn(8) != isGrowing {
        // Queue 0 is the completion blocks.
        let hasCompletions = line.positionOfCompletions != nil
        let queue = hasCompletions ? 1 + random.below(1_000_000) * 10_000 + step : 0
        let request = Request(
          client: .init(queue: UInt64(queue), qos: .default), job: step, arrival: random.below(10),
          time: 0, home: QoS.default.home)
        line.append(request, breakingTiesByQueue: byQueue)
        model.append(request)
      } else {
        let index = random.below(model.count)
        let position = try #require(line.positions.dropFirst(index).first { _ in true })
        let removed = line.remove(at: position, breakingTiesByQueue: byQueue)
        #expect(removed.job == model.remove(at: index).job)
      }
      if model.count < 100 || step % 50 == 0 { expect(line, toMatch: model, byQueue: byQueue) }
    }
  }

  private func expect(_ line: RequestLine<Int>, toMatch model: [Request<Int>], byQueue: Bool) {
    #expect(line.positions.map { line[$0].job } == model.map(\.job))
    let completions = model.first { $0.client == .completions }
    #expect(line.positionOfCompletions.flatMap { line[$0].job } == completions?.job)

    var searched: [Int?] = []
    _ = line.positionNearEitherEnd {
      searched.append($0.job)
      return false
    }
    #expect(searched == (model.prefix(8) + model.dropFirst(8).suffix(64)).map(\.job))

    let oldest = model.min {
      ($0.arrival, byQueue ? $0.client.queue : 0) < ($1.arrival, byQueue ? $1.client.queue : 0)
    }
    #expect((line.isEmpty ? nil : line[line.positionOfOldest].job) == oldest?.job)
  }
}
