#if canImport(ObjectiveC)
  import Foundation
  import Synchronization

  /// What a queue keeps for key-value observing.
  struct QueueObservingState: ~Copyable {
    /// Observers can come at any time, and must hear of each operation.
    static var isSupported: Bool { true }

    /// Set for good by the first observer of any queue. Until then a finish need not find its queue.
    fileprivate static let isAnyQueueObserved = Atomic<Bool>(false)
    /// Set for good by the first observer of this queue.
    fileprivate let isObserved = Atomic<Bool>(false)
  }

  extension OperationQueue {
    /// Makes `"isSuspended"` follow `"suspended"`, whose setter notifies automatically.
    open override class func keyPathsForValuesAffectingValue(forKey key: String) -> Set<String> {
      let keys = super.keyPathsForValuesAffectingValue(forKey: key)
      return key == "isSuspended" ? keys.union(["suspended"]) : keys
    }

    /// Registers an observer. Only from then on does the queue send notifications.
    open override func addObserver(
      _ observer: NSObject, forKeyPath keyPath: String, options: NSKeyValueObservingOptions = [],
      context: UnsafeMutableRawPointer?
    ) {
      QueueObservingState.isAnyQueueObserved.store(true, ordering: .sequentiallyConsistent)
      observing.isObserved.store(true, ordering: .sequentiallyConsistent)
      super.addObserver(observer, forKeyPath: keyPath, options: options, context: context)
    }

    /// Runs `change` between notifications for `operations` and `operationCount`.
    final func changingOperationsObservably<Result>(_ change: () -> Result) -> Result {
      guard observing.isObserved.load(ordering: .sequentiallyConsistent) else { return change() }
      willChangeValue(forKey: "operations")
      willChangeValue(forKey: "operationCount")
      let result = change()
      didChangeValue(forKey: "operationCount")
      didChangeValue(forKey: "operations")
      return result
    }
  }

  extension Operation {
    /// Runs `leave`, which takes the operation out of its queue, and tells that queue's observers.
    final func leavingQueueObservably(_ leave: () -> Void) {
      guard QueueObservingState.isAnyQueueObserved.load(ordering: .sequentiallyConsistent),
        !isBarrier, let queue = currentQueue
      else { return leave() }
      queue.changingOperationsObservably(leave)
    }
  }
#endif
