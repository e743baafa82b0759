import Foundation

/// The trace that `MINIOPS_TRACE` asks for: every queue, from the first until the process ends.
package final class TraceFile: Sendable {
  /// Nil if none was asked for, or if the file cannot be written.
  package static let requested: TraceFile? = {
    guard let path = HostProcess.setting("MINIOPS_TRACE") else { return nil }
    // Made absolute, since the program may change its directory before it exits.
    let file = TraceFile(
      path: path.utf8.first == UInt8(ascii: "/")
        ? path : FileManager.default.currentDirectoryPath + "/" + path)
    // Tried now, so that the warning comes early.
    return file.succeeds { try OutputFile(at: file.path).checkWritable() } ? file : nil
  }()

  package let recorder = Recorder(queues: nil, keeping: .latest, capacity: requestedCapacity())
  private let path: String

  private init(path: String) {
    self.path = path
  }

  /// Has `exit`, SIGINT and SIGTERM write the file. It may be called only once.
  ///
  /// `isNapping` is called in a signal handler, to ask if the thread is in a sleep of MiniOps' own.
  package func saveAtEndOfProcess(isNapping: @escaping @Sendable () -> Bool) {
    Termination.intercept(
      suspending: ThreadSuspension(isNapping: isNapping),
      warningIfStuck: """
        MiniOps: cannot write the trace, since exit was called while a lock was held. \
        Handle signals with a DispatchSource, and not by calling exit in a signal handler.\n
        """
    ) { self.save() }
  }

  private func save() {
    let recording = recorder.stop()
    let data = ChromeTrace.json(of: recording)
    guard succeeds({ try OutputFile(at: path).replaceContents(with: data) }),
      let notice = recording.droppedNotice
    else { return }
    HostProcess.warn(
      "the trace is incomplete. \(notice) Raise MINIOPS_TRACE_CAPACITY to keep more.")
  }

  /// Warns if `writing` fails.
  private func succeeds(_ writing: () throws -> Void) -> Bool {
    do {
      try writing()
      return true
    } catch {
      HostProcess.warn(
        "cannot write the trace to \"\(path)\": \(error). "
          + "Set MINIOPS_TRACE to a file that can be written.")
      return false
    }
  }

  private static func requestedCapacity() -> Int {
    let standard = Recorder.defaultCapacity
    guard let text = HostProcess.setting("MINIOPS_TRACE_CAPACITY") else { return standard }
    if let capacity = Int(text), capacity >= 0 { return capacity }
    HostProcess.warn(
      "MINIOPS_TRACE_CAPACITY must be a number of operations, not \"\(text)\". Using \(standard).")
    return standard
  }
}
