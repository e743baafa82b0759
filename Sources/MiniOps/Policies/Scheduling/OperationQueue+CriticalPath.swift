import MiniOpsCore
import MiniOpsExtras

extension OperationQueue {
  /// Adds a batch so that, within a priority, the operation with the longest remaining path starts
  /// first.
  ///
  /// An operation's remaining path is its own cost, and that of the dearest chain of operations in
  /// the batch that wait for it. Ties keep the order of `operations`.
  ///
  /// - Parameters:
  ///   - operations: Operations that are not in a queue, executing or finished.
  ///   - cost: How long an operation is expected to take, in any one unit. It is called once for
  ///     each. An answer that is negative or not finite traps.
  public final func addCriticalPathFirst(
    _ operations: [Operation], cost: (Operation) -> Double = { _ in 1 }
  ) {
    let costs = operations.map(cost)
    for cost in costs {
      requireArgument(
        "cost", cost, of: "addCriticalPathFirst", cost >= 0 && cost.isFinite,
        use: "a finite number, zero or more")
    }
    // One that is listed twice is left for adding to complain about.
    let indices = Dictionary(zip(operations.map(ObjectIdentifier.init), 0...)) { first, _ in first }
    let order = criticalPathOrder(costs: costs) { index in
      operations[index].dependencies.compactMap { indices[ObjectIdentifier($0)] }
    }
    keepOrderAdded()
    addOperations(order.map { operations[$0] }, waitUntilFinished: false)
  }
}
