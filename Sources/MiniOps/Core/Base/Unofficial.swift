#if hasFeature(BuiltinModule)
  import Builtin
#endif

// The calls that Swift does not document. No other folder makes any.

extension Unmanaged {
  /// Passes the object to `body` without counting a reference. Something else must keep it alive
  /// until `body` returns.
  @inline(__always)
  func whileKeptAlive<Result>(_ body: (Instance) -> Result) -> Result {
    _withUnsafeGuaranteedRef(body)
  }
}

/// Asks the processor to load memory that is about to be written. It is harmless at any address.
@inline(__always)
func prefetch(_ address: UnsafeMutableRawPointer) {
  #if hasFeature(BuiltinModule)
    // For writing, into the nearest cache, as data.
    Builtin.int_prefetch_RawPointer(
      address._rawValue, (1 as Int32)._value, (3 as Int32)._value, (1 as Int32)._value)
  #endif
}

extension StoredClosure {
  /// Prefetches what the closure has captured, whose address is its second word. If that layout
  /// changes, only the hint is wrong.
  @inline(__always)
  borrowing func prefetchCaptures() {
    let captures = withUnsafePointer(to: self) {
      UnsafeRawPointer($0).assumingMemoryBound(to: UnsafeMutableRawPointer?.self)[1]
    }
    if let captures { prefetch(captures) }
  }
}

/// A key that no outsider chooses, and which therefore needs no defence against flooding. Its hash
/// has no random seed, so a table of such keys has the same order on every run.
protocol TrustedKey: Hashable {
  /// Equal keys have equal bits.
  var bits: UInt64 { get }
}

extension TrustedKey {
  /// `Dictionary` asks for this before it falls back on `Hasher`, which takes ten times as long.
  func _rawHashValue(seed: Int) -> Int {  // swift-format-ignore: NoLeadingUnderscores
    Int(truncatingIfNeeded: (bits &* 0x9E37_79B9_7F4A_7C15) >> 32)
  }
}
