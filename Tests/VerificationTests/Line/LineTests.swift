import ProgramModel
import TestSupport
import Testing

@testable import MiniOpsCore

@Suite(.blocking) struct LineTests {
  @Test(arguments: 1...4) func itKeepsItsOrderAsSegmentsComeAndGo(seed: Int) {
    var random = SeededRandom(seed: seed)
    var line = MiniOpsCore.Line()
    var expected: [(place: Place, sequence: UInt64, operation: Operation?)] = []
    var waiting: [Place] = []
    var mistakes = 0
    for target in [3, 500, 20, 200, 0, 70, 0] {
      while expected.count != target {
        if random.oneIn(20) { _ = line.takeSequence() }
        if random.oneIn(200) { line.endSegment() }
        if expected.isEmpty || random.oneIn(3) != (expected.count < target) {
          let (sequence, place) = (line.nextSequence, line.appendPlace())
          let operation = random.oneIn(seed) ? Operation() : nil
          if let operation {
            place.store(UnownedOperation(operation))
          } else {
            line.store(Closure {}, in: place, at: .default)
            waiting.append(place)
          }
          expected.append((place, sequence, operation))
        } else {
          let index = random.below(expected.count)
          let place = expected[index].place
          guard !waiting.contains(place) else {
            line.stopWaiting(waiting.removeFirst())
            continue
          }
          if expected.remove(at: index).operation == nil { _ = place.takeClosure() }
          line.remove(place)
        }
        if line.oldest != expected.first?.place { mistakes += 1 }
        if line.firstUnstartedClosure != waiting.first { mistakes += 1 }
      }
      let operations = expected.compactMap { $0.operation.map { UnownedOperation($0) } }
      let (listed, running) = (line.operations(), line.runningClosures.count)
      #expect(listed == operations && running == target - operations.count - waiting.count)
      for entry in expected {
        let found = entry.operation.map { line.place(of: UnownedOperation($0)) } ?? entry.place
        if found != entry.place || found.sequence != entry.sequence { mistakes += 1 }
      }
    }
    #expect(mistakes == 0)
  }
}
