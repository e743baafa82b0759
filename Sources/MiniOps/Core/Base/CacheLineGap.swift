/// Keeps the fields on either side of it off each other's cache line, so that a core that writes to
/// one side does not take the other side away from another core.
struct CacheLineGap {
  /// With seven between them, the words on either side are 64 bytes apart.
  private let words: (Int64, Int64, Int64, Int64, Int64, Int64, Int64) = (0, 0, 0, 0, 0, 0, 0)
}
