/// A count in one byte. It is exact up to ``cap``, and after that only knows that it is over.
struct CappedCount: Comparable {
  static var cap: UInt8 { 8 }
  static var zero: CappedCount { CappedCount(value: 0) }
  static var overCap: CappedCount { CappedCount(value: cap + 1) }

  private let value: UInt8

  var isOverCap: Bool { value > Self.cap }
  var next: CappedCount { isOverCap ? self : CappedCount(value: value &+ 1) }

  static func < (lhs: CappedCount, rhs: CappedCount) -> Bool { lhs.value < rhs.value }
}
