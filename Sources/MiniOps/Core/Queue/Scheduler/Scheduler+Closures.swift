import Synchronization

// Making, ranking and freeing a `BlockOperation` is most of what a closure would cost, and few
// programs ever see that object. So a closure stays bare in the line, and runs from there. It is
// *wrapped* in an operation, in the same place, only when an event needs one.
extension Scheduler {
  @inline(__always)
  mutating func admit(_ closure: consuming Closure) {
    // A queue that has been closed cancels each newcomer, which takes an operation.
    guard gatekeeper?.isClosed == true else {
      return line.store(closure, in: line.appendPlace(), at: qos)
    }
    admit(makeWrapper(for: closure, at: qos, isCancelled: false))
  }

  /// The first unstarted closure, if nothing holds it back and it outranks `rival`, which is ready.
  ///
  /// Closures have the normal priority, so they start in the order added.
  @inline(__always)
  func nextClosure(before rival: UnownedOperation? = nil) -> Place? {
    guard let place = line.firstUnstartedClosure,
      !isBehindBarrier(place) && !isHoldingBackUncancelled || isCancelled(place)
    else { return nil }
    guard let rival else { return place }
    return Rank(level: Rank.normalLevel, sequence: place.sequence) < rival.record.rank ? place : nil
  }

  /// At least this many closures that could start outrank a ready operation.
  func closureCount(before operation: UnownedOperation) -> Int {
    guard !isHoldingBackUncancelled else { return 0 }
    let unblocked = closureCountBeforeBarrier
    return operation.record.rank.level > Rank.normalLevel
      ? unblocked : min(unblocked, line.unstartedClosureCount(before: line.place(of: operation)))
  }

  /// At least this many unstarted closures are behind no barrier.
  @inline(__always)
  var closureCountBeforeBarrier: Int {
    firstBarrier.map { line.unstartedClosureCount(before: $0) } ?? line.unstartedClosureCount
  }

  @inline(__always)
  func isCancelled(_ closure: Place) -> Bool { closure.sequence < firstUncancelled }

  @inline(__always)
  mutating func handOutClosure(at place: Place) {
    line.stopWaiting(place)
    slotsInUse &+= 1
    counts.running &+= 1
  }

  /// Returns the closure, to be released after unlocking. If it was wrapped while it ran, it stays
  /// in the line, and the caller must finish the wrapper.
  @inline(__always)
  mutating func finishClosure(at place: Place) -> (closure: Closure?, wrapper: Operation?) {
    let finished = (place.takeClosure(), place.operation?.strong)
    if place.operation == nil {
      slotsInUse &-= 1
      counts.running &-= 1
      counts.countAsFinished(wasCancelled: isCancelled(place))
      vacate(place)
    }
    return finished
  }

  // MARK: Wrapping

  /// Every entry as an operation, in the order added.
  mutating func allOperations() -> [UnownedOperation] {
    for place in line.runningClosures { _ = operation(at: place) }
    while let place = line.firstUnstartedClosure { wrapUnstartedClosure(at: place) }
    return line.operations()
  }

  /// Wraps the entry if need be. Of the unstarted closures, only the first may be asked for.
  mutating func operation(at place: Place) -> UnownedOperation {
    place.operation
      ?? (place == line.firstUnstartedClosure
        ? wrapUnstartedClosure(at: place) : wrapRunningClosure(at: place))
  }

  @discardableResult @inline(never)
  mutating func wrapUnstartedClosure(at place: Place) -> UnownedOperation {
    line.stopWaiting(place)
    let wrapper = makeWrapper(
      for: place.takeClosure(), at: place.segment.header.qos, isCancelled: isCancelled(place))
    enter(wrapper, at: place)
    reconsider(wrapper.operation)
    return wrapper.operation
  }

  /// The wrapper goes through the steps that it would have taken by now. The slot is counted already.
  private func wrapRunningClosure(at place: Place) -> UnownedOperation {
    let wrapper = makeWrapper(
      for: place.closure, at: place.segment.header.qos, isCancelled: isCancelled(place)
    ).operation
    wrapper.strong.lifecycle.apply { state in
      _ = state.startByQueue()
      _ = state.enterMain(isCancelled: false)
    }
    wrapper.updateRecord { record in
      record.rank = Rank(level: Rank.normalLevel, sequence: place.sequence)
      record.readiness.answer = .ready
      record.admit()
      record.becomeReady()
      record.run()
    }
    place.store(wrapper)
    return wrapper
  }

  /// Makes the operation that the add would have made.
  private func makeWrapper(for closure: Closure?, at qos: QoS, isCancelled: Bool) -> Submission {
    let wrapper = BlockOperation()
    wrapper.firstBlock.closure = closure
    wrapper.storedPreferences.setQoS(qos, inherited: true)
    wrapper.queuePointer.store(queue, ordering: .relaxed)
    wrapper.lifecycle.apply { state in
      _ = state.add()
      if isCancelled { _ = state.cancel(unfinishedAt: state) }
    }
    return Submission(
      operation: UnownedOperation(retaining: wrapper),
      readiness: Readiness(answer: .ready, isCancelled: isCancelled), priority: nil, qos: .default)
  }
}
