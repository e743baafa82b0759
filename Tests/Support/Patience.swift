import Foundation
import Testing

/// How long tests wait.
public enum Patience {
  /// For something that must happen. Only a failing test waits this long.
  public static let long: TimeInterval = 30

  /// For something that must not happen. A slow machine can hide a fault, but cannot invent one.
  public static let brief: TimeInterval = 0.05
}

/// Something that a test waited for did not happen.
public struct TimedOut: Error, CustomStringConvertible {
  let detail: String
  let location: SourceLocation

  /// Where the test waited, and what it last saw.
  public var description: String { "Timed out at \(location): \(detail)" }
}

/// Polls until `condition` holds, for changes that nothing signals, such as an object being freed.
public func eventually(
  sourceLocation: SourceLocation = #_sourceLocation, _ condition: () -> Bool
) throws {
  let deadline = Date(timeIntervalSinceNow: Patience.long)
  while !condition() {
    guard Date() < deadline else {
      throw TimedOut(detail: "the condition stayed false", location: sourceLocation)
    }
    Thread.sleep(forTimeInterval: 0.001)
  }
}
