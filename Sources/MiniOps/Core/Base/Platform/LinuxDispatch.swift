#if os(Linux) && !MINIOPS_INTERLEAVINGS
  private import CDispatch
  import Foundation

  extension Platform {
    /// Dispatch has a thread for each core, so with one core it has none to spare.
    private static let labelsOfLenders: [[CChar]]? =
      CoreSet.allowed.count > 1 ? QoS.allCases.map { Array($0.globalQueue.label.utf8CString) } : nil

    /// Whether the caller runs on the global queue of this quality, and that could lend a thread.
    static func isOnGlobalQueueThatLends(at qos: QoS) -> Bool {
      // The label is valid while its queue runs this thread.
      labelsOfLenders.map { strcmp(dispatch_queue_get_label(nil), $0[qos.index]) == 0 } ?? false
    }
  }
#endif
