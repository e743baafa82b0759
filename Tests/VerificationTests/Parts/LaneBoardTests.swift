import Testing

@testable import MiniOpsCore

/// The pool's decisions, with no threads.
@Suite struct LaneBoardTests {
  private let queue = OperationQueue()
  private var board = LaneBoard(coreCount: 2)

  private mutating func send(_ count: Int, at serviceClass: ServiceClass = .default) {
    var crew = Crew()
    for _ in 0..<count { board.enqueue(Worker(queue: queue, badge: crew.request(serviceClass))) }
  }

  /// Wakes every lane that the board calls for, and returns those that then got a worker.
  private mutating func wake() -> [Lane] {
    var lanes: [Lane] = []
    while let lane = board.laneToWake() { lanes.append(lane) }
    return lanes.filter { board.nextWorker(for: $0, isWaking: true) != nil }
  }

  private mutating func block(_ lanes: [Lane]) {
    board.noteBlocked(Set(lanes.map(ObjectIdentifier.init)))
  }

  @Test mutating func oneLaneACoreComputesAndEachBlockedOneMakesRoomForAnother() {
    send(10)
    let lanes = wake()
    #expect(lanes.count == 2 && board.isShortOfLanes)
    block([lanes[0]])
    #expect(wake().count == 1)
  }

  @Test mutating func blockedLanesStopAtTheLimit() {
    send(300)
    while !wake().isEmpty { block(board.awakeLanes) }
    #expect(board.awakeLanes.count == LaneBoard.laneLimit)
  }

  @Test mutating func lanesBeyondTheWidthRetireOnceNoneIsBlocked() {
    send(20)
    block(wake())
    #expect(wake().count == 2)
    block([])
    let busy = board.awakeLanes.filter { board.nextWorker(for: $0, isWaking: false) != nil }
    #expect(busy.count == 2 && board.awakeLanes.count == 2)
  }

  @Test mutating func backgroundWorkCannotShutOutAnotherClass() {
    send(10, at: .background)
    #expect(wake().count == 2)
    send(10, at: .userInitiated)
    #expect(wake().map(\.serviceClass) == [.userInitiated])
  }

  @Test mutating func aBlockedLaneDoesNotCostItsClassThatRight() {
    send(1)
    block(wake())
    send(10, at: .background)
    #expect(wake().count == 2)
    send(1)
    #expect(wake().map(\.serviceClass) == [.default])
  }
}
