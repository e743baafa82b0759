import Foundation
import Testing

/// Whether the process runs under Thread Sanitizer.
public var hasThreadSanitizer: Bool { isLinked("__tsan_init") }

/// Whether the process runs under Thread Sanitizer or Address Sanitizer.
public var hasSanitizer: Bool { hasThreadSanitizer || isLinked("__asan_init") }

extension Trait where Self == ConditionTrait {
  /// Leaves a test out under Thread Sanitizer, which would take up to fifty times as long over it.
  public static var singleThreaded: Self {
    .disabled(if: hasThreadSanitizer, "It has one thread, and so no races.")
  }

  /// Leaves a test out under every sanitizer.
  public static var plainArithmetic: Self {
    .disabled(if: hasSanitizer, "It is plain arithmetic, and slow under a sanitizer.")
  }
}

private func isLinked(_ symbol: String) -> Bool { dlsym(dlopen(nil, RTLD_LAZY), symbol) != nil }

/// What Leak Sanitizer ignores: `URLSession` leaks a few bytes inside libcurl at every request,
/// whichever queue makes it. And now and then a few of the continuations that Dispatch allocates for
/// the tests' own tasks are unreachable at exit.
///
/// The pointer is to a literal, so it is valid for ever and ends in a zero.
@_cdecl("__lsan_default_suppressions")
public func leakSuppressions() -> UnsafePointer<UInt8> {
  ("leak:libcurl.so\nleak:_dispatch_continuation_alloc_from_heap" as StaticString).utf8Start
}

#if os(Linux)
  /// Holds Leak Sanitizer back until the other threads are asleep.
  ///
  /// A test may end while a worker is in a `deinit`. If that object has had weak references, its side
  /// table is then known only by a shifted pointer, which the sanitizer takes for a leak. A suppression
  /// would also hide the object when it does leak.
  @_cdecl("__lsan_is_turned_off")
  public func awaitRestBeforeLeakCheck() -> Int32 {
    // Some tests leave a thread spinning.
    let deadline = ContinuousClock.now + .seconds(2)
    while ProcessProbe.runnableThreadCount > 1 && .now < deadline {
      Thread.sleep(forTimeInterval: 0.005)
    }
    return 0
  }
#endif
