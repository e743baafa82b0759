import Foundation
import TestSupport
import Testing

/// A serial queue that hands out its slot, but can start nothing until `release` opens.
struct StalledQueue {
  let queue: OperationQueue
  let release = Gate()

  init() {
    let underlying = DispatchQueue(label: "stalled")
    underlying.async { [release] in release.pass() }
    queue = .make(limit: 1, on: underlying)
  }
}
