import Dispatch

/// A dependent whose last dependency has just finished.
struct Release {
  let operation: Operation
  let queue: OperationQueue?
  var readiness = Readiness()
}

extension Operation {
  @inline(__always)
  final func finishIfReported() {
    if isFinished { carryOutFinish() }
  }

  /// Finishes the operation, once: releases its dependents, leaves its queue, then wakes waiters.
  ///
  /// In that order, a dependent competes for the slot that this operation frees, and a waiter that
  /// wakes finds the operation gone from its queue.
  final func carryOutFinish() {
    if lifeStatus.value.contains(.countsForProgress) { countProgressOnce() }
    guard var releases = claimFinish() else { return }
    announce(.finishing)
    for index in releases.indices {
      releases[index].readiness = releases[index].operation.askReadiness()
    }

    let queue = currentQueue
    if releases.contains(where: { $0.queue !== queue }) {
      Self.deliver(releases, except: queue)
    }
    queue?.remove(self, releasing: releases)
    settle()
  }

  /// Hands each queue its share of `releases` in one piece, so that it ranks them as a whole.
  private static func deliver(_ releases: [Release], except ownQueue: OperationQueue?) {
    let foreign = releases.lazy.filter { $0.queue !== ownQueue }
    for share in Dictionary(grouping: foreign, by: { $0.queue.map(ObjectIdentifier.init) }).values {
      share[0].queue?.record(share)
    }
  }

  @inline(__always)
  private final func settle() {
    stateLock.lock()
    lifeStatus.mark(.settled)
    let queue = hostQueue.take()
    guard let annex else {
      stateLock.unlock()
      withExtendedLifetime(queue) {}
      return
    }
    let completion = annex.completionBlock.take()
    let watchers = annex.watchers.removeAll()
    annex.watchedOperation = nil
    stateLock.unlock()

    watchers.send(.finished)
    if let completion { runCompletion(completion, at: queue?.serviceClass ?? .default) }
  }

  private final func runCompletion(
    _ completion: @escaping @Sendable () -> Void, at fallback: ServiceClass
  ) {
    let own = storedPreferences.serviceClass
    DispatchQueue.global(qos: (own == .default ? fallback : own).dispatchQoS.qosClass).async {
      withExtendedLifetime(self) { completion() }
    }
  }
}
