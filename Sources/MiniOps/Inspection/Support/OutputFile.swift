@preconcurrency import Foundation

/// A file that is replaced whole or not at all.
struct OutputFile {
  struct Failure: Error, CustomStringConvertible {
    var number = errno
    var description: String { String(cString: strerror(number)) }
  }

  private let path: String
  /// Nil if nothing is at `path`.
  private let type: FileAttributeType?
  private let permissions: Int?
  /// Set if `path` names one that is open, as in a shell. Opening its file again would overwrite the
  /// program's own output there.
  private let descriptor: Int32?

  init(at path: String) {
    let named = ["/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"][path] ?? path
    let folder = ["/dev/fd/", "/proc/self/fd/"].first(where: named.hasPrefix)
    descriptor = folder.flatMap { Int32(named.dropFirst($0.count)) }
    // Renaming onto a symbolic link would replace the link, and not its file.
    let resolved = realpath(path, nil)
    defer { free(resolved) }
    self.path = resolved.map { String(cString: $0) } ?? path
    // Not the system call, for which the App Store would ask every app to declare a reason.
    let attributes = try? FileManager.default.attributesOfItem(atPath: self.path)
    type =
      attributes?[.type] as? FileAttributeType ?? (access(path, F_OK) == 0 ? .typeUnknown : nil)
    permissions = attributes?[.posixPermissions] as? Int
  }

  /// A device or a pipe must stay what it is, and so must a link whose file has no path or does not
  /// exist yet.
  private var isWrittenInPlace: Bool { type != nil && type != .typeRegular }

  /// Throws what writing would, as far as that is known, and leaves the file alone.
  func checkWritable() throws {
    if let descriptor {
      if fcntl(descriptor, F_GETFD) < 0 { throw Failure() }
      return
    }
    if type == .typeDirectory { throw Failure(number: EISDIR) }
    if type != nil && type != .typeSymbolicLink && access(path, W_OK) != 0 { throw Failure() }
    if !isWrittenInPlace { try withDraft(of: Data()) { _ in } }
  }

  func replaceContents(with data: Data) throws {
    // What `print` has buffered comes first, or `data` would land inside one of its lines.
    if descriptor == STDOUT_FILENO { fflush(stdout) }
    if let descriptor { return try Self.write(data, to: descriptor) }
    if isWrittenInPlace { return try Self.write(data, to: path, flags: O_TRUNC) }
    try withDraft(of: data) { draft in
      if let permissions { chmod(draft, mode_t(permissions & 0o777)) }
      if rename(draft, path) != 0 { throw Failure() }
    }
  }

  /// Writes `data` beside the file, since renaming works only within one file system.
  private func withDraft(of data: Data, _ body: (_ path: String) throws -> Void) throws {
    let folder = path.utf8.lastIndex(of: UInt8(ascii: "/")).map { path.utf8[...$0] }
    let draft =
      (folder.flatMap { String($0) } ?? "") + ".miniops-\(UInt64.random(in: 0 ... .max)).tmp"
    defer { unlink(draft) }
    try Self.write(data, to: draft, flags: O_EXCL)
    try body(draft)
  }

  private static func write(_ data: Data, to path: String, flags: Int32) throws {
    let descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0o666)
    if descriptor < 0 { throw Failure() }
    let writing = Result { try write(data, to: descriptor) }
    if close(descriptor) != 0 { throw Failure() }
    try writing.get()
  }

  private static func write(_ data: Data, to descriptor: Int32) throws {
    // The pointer is used only inside the closure, and for no more than the data's length.
    try data.withUnsafeBytes { bytes in
      var rest = bytes[...]
      while !rest.isEmpty {
        let count = Foundation.write(descriptor, bytes.baseAddress! + rest.startIndex, rest.count)
        if count < 0 && errno != EINTR && errno != EAGAIN { throw Failure() }
        // Whoever shares the descriptor may have made it non-blocking.
        var room = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
        if count < 0 { poll(&room, 1, -1) }
        rest = rest.dropFirst(max(0, count))
      }
    }
  }
}
