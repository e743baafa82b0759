import Dispatch
import Synchronization

/// Lets one thread wait for one signal. It spins first, since short work often ends sooner than a
/// thread can fall asleep and wake again.
final class Latch: Sendable {
  private let isOpen = Atomic<Bool>(false)
  private let semaphore = DispatchSemaphore(value: 0)

  func open() {
    isOpen.store(true, ordering: .releasing)
    semaphore.signal()
  }

  func wait() {
    if Pause.spin(upTo: Pause.spinLimit, until: { isOpen.load(ordering: .acquiring) }) { return }
    while !isOpen.load(ordering: .acquiring) { semaphore.wait() }
  }
}
