import Foundation

/// The trace that `MINIOPS_TRACE` asks for: every queue, from the first until the process exits.
struct TraceFile {
  /// Nil if none was asked for, or if the file cannot be written.
  static let requested: TraceFile? = {
    guard let path = setting("MINIOPS_TRACE") else { return nil }
    // Made absolute, since the program may change its directory before it exits.
    let file = TraceFile(
      path: path.utf8.first == UInt8(ascii: "/")
        ? path : FileManager.default.currentDirectoryPath + "/" + path)
    // Tried now, so that the warning comes early and a crash leaves no older trace to mislead.
    guard file.replaceContents(with: Data()) else { return nil }
    atexit { TraceFile.requested?.save() }
    return file
  }()

  let path: String
  let recorder = Recorder(queues: nil, capacity: requestedCapacity())
  private let owner = getpid()

  private func save() {
    // A forked child inherits the exit handler, and perhaps a lock that nobody will release.
    guard getpid() == owner else { return }
    let recording = recorder.stop()
    if replaceContents(with: ChromeTrace.json(of: recording)), let notice = recording.droppedNotice
    {
      Self.warn("the trace is incomplete. \(notice) Raise MINIOPS_TRACE_CAPACITY to keep more.")
    }
  }

  /// Writes the file, or warns and returns false.
  private func replaceContents(with data: Data) -> Bool {
    guard let failure = Self.write(data, to: path) else { return true }
    Self.warn(
      "cannot write the trace to \"\(path)\": \(String(cString: strerror(failure))). "
        + "Set MINIOPS_TRACE to a file that can be written.")
    return false
  }

  /// Returns the error number if it fails.
  private static func write(_ data: Data, to path: String) -> Int32? {
    guard let file = fopen(path, "w") else { return errno }
    // The pointer is used only inside the closure, and for no more than the data's length.
    let isWritten =
      data.isEmpty || data.withUnsafeBytes { fwrite($0.baseAddress!, $0.count, 1, file) == 1 }
    let failure = isWritten ? nil : errno
    return fclose(file) == 0 ? failure : errno
  }

  private static func requestedCapacity() -> Int {
    guard let text = setting("MINIOPS_TRACE_CAPACITY") else { return Recorder.defaultCapacity }
    if let capacity = Int(text), capacity >= 0 { return capacity }
    warn(
      "MINIOPS_TRACE_CAPACITY must be a number of operations, not \"\(text)\". "
        + "Using \(Recorder.defaultCapacity).")
    return Recorder.defaultCapacity
  }

  /// The value of an environment variable, unless it is unset or empty.
  private static func setting(_ name: String) -> String? {
    let value = getenv(name).map { String(cString: $0) }
    return value == "" ? nil : value
  }

  private static func warn(_ message: String) {
    let line = "MiniOps: \(message.withVisibleControls)\n"
    try? FileHandle.standardError.write(contentsOf: Data(line.utf8))
  }
}
