import Foundation

extension Int {
  /// With commas between the thousands, whatever the locale.
  var grouped: String {
    self < 1_000 ? String(self) : (self / 1_000).grouped + String(format: ",%03d", self % 1_000)
  }
}

extension Double {
  var grouped: String { Int(exactly: rounded())?.grouped ?? String(self) }

  /// To about three digits.
  var significant: String {
    self >= 99.95
      ? grouped : String(format: self >= 9.995 ? "%.1f" : self >= 0.1 ? "%.2f" : "%.3f", self)
  }

  /// As a ratio.
  var times: String { significant + "x" }

  /// From a fraction.
  var percent: String { (self * 100).grouped + "%" }

  /// From nanoseconds, to three digits.
  var microseconds: String { (self / 1_000).significant + " µs" }

  /// From nanoseconds, with no more digits than a round number needs.
  var roundMicroseconds: String { String(format: "%g µs", self / 1_000) }
}

extension String {
  /// In lines of at most 80 characters, broken at spaces.
  var wrapped: String {
    var lines: [String] = []
    for word in split(separator: " ") {
      if let last = lines.last, last.count + 1 + word.count <= 80 {
        lines[lines.count - 1] += " " + word
      } else {
        lines.append(String(word))
      }
    }
    return lines.joined(separator: "\n")
  }

  /// With every character that a terminal would act on, or would hide, spelled as an escape.
  var printable: String {
    unicodeScalars.map { scalar in
      switch scalar.properties.generalCategory {
      case .control, .format, .lineSeparator, .paragraphSeparator: scalar.escaped(asASCII: true)
      default: String(scalar)
      }
    }
    .joined()
  }
}

extension Error {
  /// The system's own words, if it refused something. Foundation's are often only a number.
  var cause: String {
    let underlying = (self as? CocoaError)?.underlying.map { $0 as NSError }
    guard let underlying, underlying.domain == NSPOSIXErrorDomain else {
      return localizedDescription
    }
    return String(cString: strerror(Int32(underlying.code)))
  }
}
