#if os(Linux)
  import Synchronization

  // Who runs a completion block: the worker that has it, or a thread that the policy grants for it.
  extension SharedPool {
    /// Runs a worker's block, unless the policy takes it over. Returns whether the turn must end.
    @inline(__always)
    func complete(_ block: DueCompletion, of queue: OperationQueue, on thread: ThreadState) -> Bool
    {
      // Foundation runs blocks at the default quality, so a program may need all of another's threads.
      if thread.borrowedAt ?? .default != .default { return adopt(block, of: queue) }
      let source = queue.poolClient(at: block.qos)
      let others = runningCompletions.increment(source.qos)
      defer { runningCompletions.decrement(source.qos) }
      if others >= completionsBeforeAsking.load(ordering: .relaxed),
        lock.withLock({ policy.wantsCompletion(from: source, beside: others, at: .now) })
      {
        return adopt(block, of: queue)
      }
      return Worker.complete(block, on: thread)
    }

    /// Takes over a completion block. Returns whether its queue must now wait for its blocks.
    @inline(never)
    func adopt(_ block: DueCompletion, of queue: OperationQueue) -> Bool {
      let source = queue.poolClient(at: block.qos)
      let mustWait = update { now in
        policy.adoptCompletion(.complete(block), from: source, limit: queue.poolLimit, at: now)
      }
      if mustWait { queue.update(catchingUpOn: .nothing) { $0.workers.paused.insert(source.qos) } }
      return mustWait
    }

    /// Runs a block that the pool has taken over, and any more that the policy hands this thread.
    func runCompletions(from first: consuming DueCompletion, on id: PoolThreadID) -> TurnResult {
      let thread = ThreadState.current
      var result = TurnResult()
      var next: DueCompletion? = consume first
      thread.notes.setCompleting(true)
      defer { thread.notes.setCompleting(false) }
      // Each is let go of before the next is taken, since that may wait for its `deinit`.
      while let block = next.take() {
        _ = Worker.complete(consume block, on: thread)
        result.finishes += 1
        if case .complete(let block) = update({ policy.nextCompletion(for: id, at: $0) }) {
          next = block
        }
      }
      return result
    }
  }
#endif
