#if os(Linux) && !MINIOPS_INTERLEAVINGS
  private import CDispatch
  import Foundation

  extension Platform {
    /// Dispatch has a thread for each core, so with one core it has none to spare.
    private static let labelsOfLenders: [[CChar]]? =
      CoreSet.allowed.count > 1 ? QoS.allCases.map { Array($0.globalQueue.label.utf8CString) } : nil

    /// Whether the caller runs on the threads of this quality's global queue, and that could lend one.
    static func isOnGlobalQueueThatLends(at qos: QoS) -> Bool {
      guard let labelsOfLenders else { return false }
      // The label is valid while its queue runs this thread.
      let label = dispatch_queue_get_label(nil)
      if strcmp(label, labelsOfLenders[qos.index]) == 0 { return true }
      // Swift runs tasks on a queue of this name for each priority, which uses that quality's threads.
      return strcmp(label, "Swift global concurrent queue") == 0
        && Task.currentPriority == TaskPriority(qos.qualityOfService)
    }
  }
#endif
