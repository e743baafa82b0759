#if !os(Linux)
  import Foundation

  /// What differs between systems, as all but Linux have it.
  enum Platform {
    static let coreCount: Int = ProcessInfo.processInfo.activeProcessorCount

    static var processorTimeOfThread: Nanoseconds { ProcessorTime.ofThread }

    static func withAutoreleasePool(_ body: () -> Void) {
      #if canImport(ObjectiveC)
        autoreleasepool(invoking: body)
      #else
        body()
      #endif
    }
  }
#endif
