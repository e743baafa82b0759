import Dispatch
import Foundation
import Synchronization

/// Declared again so that it outranks the type of this name in Apple's headers.
package typealias Nanoseconds = MiniOpsInspection.Nanoseconds

extension Nanoseconds {
  static var now: Nanoseconds {
    Nanoseconds(truncatingIfNeeded: DispatchTime.now().uptimeNanoseconds)
  }

  static func microseconds(_ count: Int) -> Nanoseconds { Nanoseconds(count) * 1_000 }
  static func milliseconds(_ count: Int) -> Nanoseconds { Nanoseconds(count) * 1_000_000 }
}

extension Pause {
  /// About what waking a sleeping thread costs.
  static var wakeUpCost: Nanoseconds { .microseconds(20) }
  static var shortestNap: Nanoseconds { .microseconds(100) }

  /// Each waking takes a core from a worker or an adder, so the naps get longer.
  static func napLength(after previous: Nanoseconds) -> Nanoseconds {
    min(previous * 2, .microseconds(800))
  }

  /// Returns whether `condition` came true soon enough to save the caller a sleep.
  @inline(__always)
  static func spinBriefly(until condition: () -> Bool) -> Bool {
    spin(upTo: spinLimit, until: condition)
  }
}

#if !MINIOPS_INTERLEAVINGS
  /// The ways in which MiniOps lets time pass on a thread.
  enum Pause {
    /// Spinning for this long at most doubles a wait.
    static var spinLimit: Nanoseconds { wakeUpCost }

    // Threads that race to set these only make a pause longer or shorter.
    /// Nobody spins before then.
    private static let crowdedUntil = Atomic<Nanoseconds>(0)
    private static let lastPause = Atomic<Nanoseconds>(0)

    /// Polls `condition` until it holds or `limit` has passed, and returns whether it held.
    ///
    /// The thread that is to make it true may have a core of its own, or may be waiting for this one.
    /// So this one keeps its core for as long as its ``SpinCredit`` allows, and then gives way.
    @inline(__always)
    static func spin(upTo limit: Nanoseconds, until condition: () -> Bool) -> Bool {
      if condition() { return true }
      let (began, thread) = (Nanoseconds.now, ThreadStatus.current)
      if let allowed = thread.spinCredit.take() {
        var (now, isMet) = (began, false)
        while now - began < min(allowed, limit) && !isMet { (now, isMet) = (.now, condition()) }
        thread.spinCredit.settle(spent: now - began, isMet: isMet)
        if isMet { return true }
      }
      return spinGivingWay(before: began + limit, until: condition)
    }

    @inline(__always)
    static func spinGivingWay(before deadline: Nanoseconds, until condition: () -> Bool) -> Bool {
      var now = Nanoseconds.now
      while now < deadline && now >= crowdedUntil.load(ordering: .relaxed) {
        now = giveWay(at: now)
        if condition() { return true }
      }
      return false
    }

    /// A thread that computes keeps the core for milliseconds when given it, where a sleeper would
    /// have been woken at once. So while that keeps happening, spinning pauses for longer and longer.
    @inline(never)
    private static func giveWay(at began: Nanoseconds) -> Nanoseconds {
      sched_yield()
      let now = Nanoseconds.now
      guard now - began > .microseconds(500) else { return now }
      let isRepeat = began - crowdedUntil.load(ordering: .relaxed) < now - began
      let longer = min(4 * lastPause.load(ordering: .relaxed) + now - began, .milliseconds(250))
      lastPause.store(isRepeat ? longer : 0, ordering: .relaxed)
      crowdedUntil.store(now + (isRepeat ? longer : 0), ordering: .relaxed)
      return now
    }

    /// Keeps the core, and touches no shared memory, for `duration`.
    static func spin(for duration: Nanoseconds) {
      let deadline = Nanoseconds.now + duration
      while Nanoseconds.now < deadline {}
    }

    /// Sleeps without looking blocked to the pool, which would add a thread to make up for it.
    static func nap(for duration: Nanoseconds) {
      let thread = ThreadStatus.current
      thread.isNapping.store(true, ordering: .relaxed)
      usleep(useconds_t(duration / 1_000))
      thread.isNapping.store(false, ordering: .relaxed)
    }
  }
#endif
