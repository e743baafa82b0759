import Testing

/// Checks that an exit test died of a `fatalError` whose message contains each of `phrases`.
///
/// The exit test must observe `\.standardErrorContent`.
public func expectTrap(
  _ result: ExitTest.Result?, mentioning phrases: String...,
  sourceLocation: SourceLocation = #_sourceLocation
) {
  let output = String(decoding: result?.standardErrorContent ?? [], as: UTF8.self)
  // A backtrace may follow, and its function names must not pass for the message.
  guard let message = output.split(separator: "\n").first(where: { $0.contains("Fatal error") })
  else {
    Issue.record("No fatal error in: \(output)", sourceLocation: sourceLocation)
    return
  }
  for phrase in phrases {
    #expect(message.contains(phrase), sourceLocation: sourceLocation)
  }
}
