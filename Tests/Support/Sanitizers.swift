import Foundation

/// Whether the process runs under Thread Sanitizer.
public var hasThreadSanitizer: Bool { isLinked("__tsan_init") }

/// Whether the process runs under Thread Sanitizer or Address Sanitizer.
public var hasSanitizer: Bool { hasThreadSanitizer || isLinked("__asan_init") }

private func isLinked(_ symbol: String) -> Bool { dlsym(dlopen(nil, RTLD_LAZY), symbol) != nil }

/// What Leak Sanitizer ignores: `URLSession` leaks a few bytes inside libcurl at every request,
/// whichever queue makes it.
///
/// The pointer is to a literal, so it is valid for ever and ends in a zero.
@_cdecl("__lsan_default_suppressions")
public func leakSuppressions() -> UnsafePointer<UInt8> {
  ("leak:libcurl.so" as StaticString).utf8Start
}
