import Synchronization

// Apple platforms have their own, in AppleLock.swift.
#if !canImport(Darwin) && !MINIOPS_INTERLEAVINGS
  /// A one-byte lock for short sections that never run user code.
  ///
  /// One byte lets every operation carry its own locks. A thread that finds the lock taken stays
  /// away for a moment instead of queueing for it. The holder then makes many passes with the data
  /// in its own cache, where a fair hand-over would move that data between cores on every pass.
  /// Waiters wake by themselves, so unlocking is a plain store.
  ///
  /// The invariant is that a reference which is read under the lock is retained before the unlock.
  /// That rests on the fence in `unlock()`, which Swift does not promise, so `OptimizerTests` checks
  /// it in a release build. `Mutex` would need no such trust, but makes the benchmark's closures 7%
  /// slower and its producers 18%. On Linux, Thread Sanitizer also misses its contended hand-overs.
  @usableFromInline
  package struct Lock: ~Copyable, Sendable {
    /// A few passes of the holder. Any longer shows in the time to add an operation and await it.
    private static var stayAway: Nanoseconds { 400 }

    private let isHeld = Atomic<Bool>(false)

    package init() {}

    @usableFromInline @inline(__always)
    package func lock() {
      if isHeld.exchange(true, ordering: .acquiring) { lockSlowly() }
    }

    @usableFromInline @inline(__always)
    package func unlock() {
      // The optimizer moves a retain down past any store, even an atomic one, which would leave a
      // reference that was read under the lock unretained after it. It does not pass a fence.
      atomicMemoryFence(ordering: .releasing)
      isHeld.store(false, ordering: .releasing)
    }

    @inline(never)
    private func lockSlowly() {
      Pause.spin(for: Self.stayAway)
      var nap = Nanoseconds.microseconds(20)
      // Failing for this long means that the holder is off its core, and may need ours.
      while !tryLockSoon() {
        Pause.nap(for: nap)
        nap = min(nap * 2, .milliseconds(1))
      }
    }

    private func tryLockSoon() -> Bool {
      for _ in 0..<8 {
        if tryLock() { return true }
        Pause.spin(for: Self.stayAway)
      }
      return Pause.spinGivingWay(before: .now + .microseconds(40)) { tryLock() }
    }

    func tryLock() -> Bool {
      !isHeld.load(ordering: .relaxed) && !isHeld.exchange(true, ordering: .acquiring)
    }
  }
#endif

#if !MINIOPS_INTERLEAVINGS
  extension Lock {
    @inlinable @inline(__always)
    package func withLock<Result>(_ body: () -> Result) -> Result {
      lock()
      defer { unlock() }
      return body()
    }
  }
#endif
