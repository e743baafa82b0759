import Foundation
import MiniOps
import TestSupport
import Testing

@Suite(.blocking) struct FirstExampleTests {
  @Test func theFirstExampleMergesAfterBothFetches() {
    let printed = Locked<[String]>([])
    @Sendable func print(_ line: String) { printed.update { $0.append(line) } }

    // example: first
    let queue = OperationQueue()
    queue.maxConcurrentOperationCount = 2
    let users = BlockOperation { print("users") }
    let orders = BlockOperation { print("orders") }
    let merge = BlockOperation { print("merged") }
    merge.addDependency(users)
    merge.addDependency(orders)
    queue.addOperations([merge, users, orders], waitUntilFinished: true)
    // end example

    #expect(printed.value.last == "merged")
    #expect(printed.value.sorted() == ["merged", "orders", "users"])
  }
}
