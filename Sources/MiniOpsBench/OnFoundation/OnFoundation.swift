import BenchKit
import Foundation

/// The linked `Workloads` folder on Foundation's own classes.
package enum OnFoundation {
  package static let queueClass: AnyClass = OperationQueue.self

  package static func trial(for workload: Workload) -> Trial? {
    queueTrial(for: workload)
  }
}
