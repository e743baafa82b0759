import Foundation
import MiniOpsTesting
import Synchronization

extension Lesson {
  static let lostWakeUp = Lesson(
    simulated: "lost-wake-up", title: "Ready, but nobody told the queue"
  ) { mode in
    let stepper = Stepper("upload overrides isReady, to wait for a network.", limit: 1, mode: mode)
    let upload = Upload()
    upload.name = "upload"
    stepper.add(upload)
    let silent = stepper.event("The network comes up. upload does not notify.") {
      upload.isOnline.store(true, ordering: .relaxed)  // The mistake.
    }
    let (wasReady, diagnosis) = (upload.isReady, stepper.queue.diagnose())
    let notified = stepper.event("upload notifies a change of isReady.") {
      upload.willChangeValue(forKey: "isReady")
      upload.didChangeValue(forKey: "isReady")
    }
    stepper.finishTheRest()
    print("After event 2, queue.diagnose() said:\n\n\(diagnosis)\n")

    return [
      Claim(
        """
        isReady was true and the slot was free, yet nothing started. With nothing to run, a queue
        has no thread or timer, so it goes by the last answer until an event makes it ask.
        """,
        check: wasReady && silent.running.isEmpty
          && diagnosis.causes.first?.kind == .readyWithoutNotifying),
      Claim(
        "The notification is the wake-up. Whoever changes the condition must send it.",
        check: notified.running == ["upload"]),
    ]
  }
}

/// Sendable because it adds only an atomic.
private final class Upload: AsyncOperation, @unchecked Sendable {
  let isOnline = Atomic(false)

  override var isReady: Bool { super.isReady && isOnline.load(ordering: .relaxed) }
}
