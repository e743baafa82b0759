import Dispatch
import Foundation

/// `QualityOfService` as a small index that fits in an atomic byte.
enum ServiceClass: UInt8, CaseIterable {
  case `default`, background, utility, userInitiated, userInteractive

  init(_ quality: QualityOfService) {
    switch quality {
    case .background: self = .background
    case .utility: self = .utility
    case .userInitiated: self = .userInitiated
    case .userInteractive: self = .userInteractive
    default: self = .default
    }
  }

  var index: Int { Int(rawValue) }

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

  /// How an operation of this class ranks when it has no priority of its own.
  var impliedPriority: Operation.QueuePriority {
    switch self {
    case .default: .normal
    case .background: .veryLow
    case .utility: .low
    case .userInitiated: .high
    case .userInteractive: .veryHigh
    }
  }
}
