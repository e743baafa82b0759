import Foundation

/// A mistake in something that the user supplied, other than the command line.
package struct InputError: Error, Equatable {
  package let message: String
}

extension Document {
  /// Reads what `--format json` wrote. An error names the file and the cause.
  package init(contentsOfFile path: String) throws(InputError) {
    do {
      // `Data(contentsOf:)` refuses a pipe.
      let data = try FileHandle(forReadingFrom: URL(fileURLWithPath: path)).readToEnd()
      self = try JSONDecoder().decode(Self.self, from: data ?? Data())
      try validate()
    } catch {
      throw InputError(message: "cannot read '\(path)': \(Self.cause(of: error))")
    }
  }

  /// Refuses what the benchmark never writes and a comparison would misread.
  private func validate() throws {
    var seen: Set<Comparison.Subject> = []
    for (index, record) in results.enumerated() {
      func mistake(_ what: String) -> InputError {
        InputError(message: "results[\(index)] (\(record.workload), \(record.rival)) \(what)")
      }
      guard seen.insert(.init(record)).inserted else { throw mistake("repeats an earlier result") }
      guard (record.status == "ok") == (record.median != nil) else {
        throw mistake(
          "has the status '\(record.status)' but \(record.median == nil ? "no" : "a") median")
      }
      let figures = [record.median, record.spread, record.cpuNanoseconds, record.samples.min()]
      if figures.contains(where: { $0 ?? 0 < 0 }) {
        throw mistake("has a negative figure")
      }
    }
  }

  private static func cause(of error: any Error) -> String {
    func place(_ path: [any CodingKey]) -> String {
      let steps = path.map { key in key.intValue.map { "[\($0)]" } ?? ".\(key.stringValue)" }
      return path.isEmpty ? "the top level" : String(steps.joined().trimmingPrefix("."))
    }
    let advice = "expected what --format json writes"
    switch error {
    case let error as InputError:
      return error.message
    case DecodingError.keyNotFound(let key, let context):
      return "\(place(context.codingPath + [key])) is missing; \(advice)"
    case DecodingError.valueNotFound(_, let context):
      return "\(place(context.codingPath)) is null; \(advice)"
    case DecodingError.typeMismatch(_, let context):
      return "\(place(context.codingPath)) has the wrong type; \(advice)"
    case DecodingError.dataCorrupted:
      return "it is empty, cut off or not valid JSON; \(advice)"
    default:
      return error.cause
    }
  }
}
