extension String {
  /// The text with control and direction codes spelled out, as in `\n` or `\u{1B}`.
  ///
  /// Names come from users, and must not be able to move a terminal's cursor or forge a line.
  package var withVisibleControls: String {
    var result = ""
    for scalar in unicodeScalars {
      switch scalar {
      case "\n": result += "\\n"
      case "\r": result += "\\r"
      case "\t": result += "\\t"
      case _ where scalar.isControlCode, "\u{FFFE}", "\u{FFFF}":
        result += "\\u{\(String(scalar.value, radix: 16, uppercase: true))}"
      default: result.unicodeScalars.append(scalar)
      }
    }
    return result
  }
}

extension Unicode.Scalar {
  /// Whether it steers a terminal, breaks a line or changes the direction of text.
  var isControlCode: Bool {
    switch self {
    case "\0"..<" ", "\u{7F}"..<"\u{A0}", "\u{2028}", "\u{2029}": true
    default: properties.isBidiControl
    }
  }
}
