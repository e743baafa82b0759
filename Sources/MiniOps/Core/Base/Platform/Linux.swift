#if os(Linux) && !MINIOPS_INTERLEAVINGS
  import Foundation

  /// What differs between systems, as Linux has it.
  enum Platform {
    static let resources = ResourceLimits(reading: contents(ofSystemFile:))

    /// The cores' worth of time that this process may use.
    static let coreCount: Int = min(CoreSet.allowed.count, resources.quota)

    @inline(__always)
    static func withAutoreleasePool(_ body: () -> Void) { body() }

    static var processorTimeOfThread: Nanoseconds { ProcessorTime.ofThread }

    /// The start of a file that the kernel makes up, or nil if it cannot be read.
    static func contents(ofSystemFile path: String) -> String? {
      let file = open(path, O_RDONLY | O_CLOEXEC)
      guard file >= 0 else { return nil }
      defer { close(file) }
      // The buffer is valid, and of this size, inside the closure.
      return String(unsafeUninitializedCapacity: 8_192) {
        max(0, read(file, $0.baseAddress, $0.count))
      }
    }

    static func numbers(inSystemFile path: String) -> [Int] {
      (contents(ofSystemFile: path) ?? "").split(whereSeparator: \.isWhitespace).compactMap {
        Int($0)
      }
    }

    /// Visits the numbers that name the entries of a folder in `/proc`. Returns false if it cannot be read.
    @discardableResult
    static func forEachEntry(inSystemFolder path: String, _ visit: (Int) -> Void) -> Bool {
      guard let folder = opendir(path) else { return false }
      defer { closedir(folder) }
      // An entry is valid until the next is read.
      while let entry = readdir(folder) {
        let name = UnsafeRawPointer(entry) + MemoryLayout<dirent>.offset(of: \.d_name)!
        let text = name.assumingMemoryBound(to: CChar.self)
        if text.pointee != UInt8(ascii: ".") { visit(atol(text)) }
      }
      return true
    }
  }
#endif
