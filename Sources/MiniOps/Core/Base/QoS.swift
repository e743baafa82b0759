import Dispatch
import Foundation

/// `QualityOfService` as a small index that fits in an atomic byte.
enum QoS: UInt8, CaseIterable {
  case background, utility, `default`, userInitiated, userInteractive

  static var count: Int { 5 }

  init(_ quality: QualityOfService) {
    switch quality {
    case .background: self = .background
    case .utility: self = .utility
    case .userInitiated: self = .userInitiated
    case .userInteractive: self = .userInteractive
    default: self = .default
    }
  }

  /// An index that is out of range gives the default.
  init(index: Int) {
    self = QoS(rawValue: UInt8(truncatingIfNeeded: index)) ?? .default
  }

  var index: Int { Int(rawValue) }
  var bit: UInt8 { 1 &<< rawValue }
  /// Where a completion block goes if no worker is at hand for it. Outside Apple's platforms, Foundation
  /// gives every one the default quality's threads.
  var forCompletion: QoS {
    #if canImport(Darwin)
      self
    #else
      .default
    #endif
  }

  var globalQueue: DispatchQueue { .global(qos: dispatchQoS.qosClass) }

  var qualityOfService: QualityOfService {
    switch self {
    case .default: .default
    case .background: .background
    case .utility: .utility
    case .userInitiated: .userInitiated
    case .userInteractive: .userInteractive
    }
  }

  var dispatchQoS: DispatchQoS {
    switch self {
    case .default: .default
    case .background: .background
    case .utility: .utility
    case .userInitiated: .userInitiated
    case .userInteractive: .userInteractive
    }
  }
}

extension TaskPriority {
  /// Creates the nearest priority that a task can have.
  package init(_ quality: QualityOfService) {
    switch quality {
    case .userInteractive, .userInitiated: self = .high
    case .utility: self = .utility
    case .background: self = .background
    default: self = .medium
    }
  }
}

/// A set of qualities of service in one byte. It iterates from the lowest.
struct QoSSet: Equatable, Sequence, IteratorProtocol {
  static var all: QoSSet { QoSSet(bits: 0b11111) }

  private(set) var bits: UInt8 = 0

  var isEmpty: Bool { bits == 0 }
  var highest: QoS? { QoS(rawValue: UInt8(truncatingIfNeeded: 7 &- bits.leadingZeroBitCount)) }

  func contains(_ element: QoS) -> Bool { bits & element.bit != 0 }
  func union(_ other: QoSSet) -> QoSSet { QoSSet(bits: bits | other.bits) }
  func intersection(_ other: QoSSet) -> QoSSet { QoSSet(bits: bits & other.bits) }
  func subtracting(_ other: QoSSet) -> QoSSet { QoSSet(bits: bits & ~other.bits) }

  func setting(_ element: QoS, to isMember: Bool) -> QoSSet {
    QoSSet(bits: isMember ? bits | element.bit : bits & ~element.bit)
  }

  mutating func insert(_ element: QoS) { bits |= element.bit }
  mutating func remove(_ element: QoS) { bits &= ~element.bit }
  mutating func formUnion(_ other: QoSSet) { bits |= other.bits }

  @inline(__always)
  mutating func next() -> QoS? {
    defer { bits &= bits &- 1 }
    return QoS(rawValue: UInt8(truncatingIfNeeded: bits.trailingZeroBitCount))
  }
}

extension QoSSet {
  init(_ element: QoS) { bits = element.bit }
}
