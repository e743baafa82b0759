import Foundation
import TestSupport
import Testing

/// Keeps the README and `Docs` true to the code.
@Suite(.blocking) struct ManualTests {
  private static let root = URL(filePath: #filePath).appending(path: "../../../..").standardized

  private let pages: [(url: URL, text: String)]
  private let sources: [String]

  init() throws {
    let urls = [Self.root.appending(path: "README.md")] + Self.files(in: "Docs", ofType: "md")
    pages = try urls.map { ($0, try String(contentsOf: $0, encoding: .utf8)) }
    sources = try ["Tests", "Docs"].flatMap { Self.files(in: $0, ofType: "swift") }
      .map { try String(contentsOf: $0, encoding: .utf8) }
  }

  /// A page marks a fence with an HTML comment, and a source marks the same lines with two comments.
  @Test func everyMarkedExampleIsCodeThatRuns() {
    let compiled = sources.flatMap { regions(of: $0, from: "// example: ", to: "// end example") }
    let shown = pages.flatMap { regions(of: $0.text, from: "<!-- example: ", to: "```") }
    #expect(!shown.isEmpty)
    for example in shown {
      let original = compiled.first { "\($0.name) -->" == example.name }
      #expect(original?.lines == Array(example.lines.dropFirst()), "\(example.name)")
    }
  }

  @Test func everyLinkLeadsToAFile() {
    for page in pages {
      for link in page.text.components(separatedBy: "](").dropFirst() {
        let path = String(link.prefix { $0 != ")" && $0 != "#" })
        guard !path.isEmpty, !path.contains("://") else { continue }
        let target = page.url.deletingLastPathComponent().appending(path: path).standardized
        #expect(FileManager.default.fileExists(atPath: target.path), "\(page.url) links \(path)")
      }
    }
  }

  @Test func everyTestThatAPageNamesExists() {
    let names = pages.flatMap { $0.text.components(separatedBy: "--filter ").dropFirst() }
      .map { $0.prefix(while: \.isLetter) }
    #expect(!names.isEmpty)
    for name in names {
      let exists = sources.contains {
        $0.contains("func \(name)(") || $0.contains("struct \(name)")
      }
      #expect(exists, "\(name)")
    }
  }

  /// The lines between each `opening` and `closing`, with the opening's indentation removed.
  private func regions(of text: String, from opening: String, to closing: String)
    -> [(name: String, lines: [String])]
  {
    let lines = text.components(separatedBy: "\n")
    return lines.indices.compactMap { index in
      let indent = lines[index].prefix { $0 == " " }.count
      let marker = lines[index].dropFirst(indent)
      guard marker.hasPrefix(opening) else { return nil }
      let body = lines[(index + 1)...].lazy.map { String($0.dropFirst(indent)) }
      return (String(marker.dropFirst(opening.count)), Array(body.prefix { $0 != closing }))
    }
  }

  private static func files(in folder: String, ofType type: String) -> [URL] {
    let base = root.appending(path: folder)
    let paths = FileManager.default.subpaths(atPath: base.path) ?? []
    return paths.filter { $0.hasSuffix(".\(type)") }.map { base.appending(path: $0) }
  }
}
