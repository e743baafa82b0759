import Foundation

/// One rival's way of doing one workload: it creates, wires, adds, runs and lets go of the
/// ledger's operations.
package struct Trial: Sendable {
  /// How the workload is said in this rival, where the workload's summary does not tell.
  package let form: String?
  package let run: @Sendable (Ledger) -> Void

  package init(_ form: String? = nil, run: @escaping @Sendable (Ledger) -> Void) {
    self.form = form
    self.run = run
  }

  /// A trial that runs inside one task.
  package init(_ form: String? = nil, awaiting body: @escaping @Sendable (Ledger) async -> Void) {
    self.init(form) { (ledger: Ledger) in
      let done = DispatchSemaphore(value: 0)
      Task.detached {
        await body(ledger)
        done.signal()
      }
      done.wait()
    }
  }
}

/// The parts of trials that must be the same for every rival.
extension Ledger {
  /// A closure in a form that an array can hold without wrapping it in another.
  package struct Body: Sendable {
    package let run: @Sendable () -> Void
  }

  package func bodies() -> [Body] {
    indices.map { Body(run: body($0)) }
  }

  package func computingBody(_ index: Int) -> @Sendable () -> Void {
    let ticket = ticket(index)
    return {
      let end = Meter.now + Workload.computeNanoseconds
      while Meter.now < end {}
      ticket.punch()
    }
  }

  package func sleepingBody(_ index: Int) -> @Sendable () -> Void {
    let ticket = ticket(index)
    return {
      var left = timespec(tv_sec: 0, tv_nsec: Workload.sleepNanoseconds)
      while withUnsafeMutablePointer(to: &left, { nanosleep($0, $0) }) != 0 {}
      ticket.punch()
    }
  }

  /// Calls `add` for every index, from the producer threads, and waits for those threads.
  package func produce(_ add: @escaping @Sendable (Int) -> Void) {
    let producers = DispatchGroup()
    for producer in 0..<Workload.producerCount {
      let share = plan.share(ofProducer: producer)
      producers.enter()
      Thread.detachNewThread {
        share.forEach(add)
        producers.leave()
      }
    }
    producers.wait()
  }

  /// Notes how long `roundTrip` takes for each index.
  package func timeEach(_ roundTrip: (Int) -> Void) {
    note(
      indices.map { index in
        let began = Meter.now
        roundTrip(index)
        return Double(Meter.now - began)
      })
  }

  /// Notes how much the heap grows while `fill` makes a queue and puts the bodies in it. The
  /// bodies exist beforehand, because what a closure captures is not the queue's doing.
  package func weigh<Queue>(_ fill: ([Body]) -> Queue) -> Queue {
    let bodies = bodies()
    return withExtendedLifetime(bodies) {
      let before = Meter.heapBytes
      let queue = fill(bodies)
      let after = Meter.heapBytes
      note([Double(after - before)])
      return queue
    }
  }
}
