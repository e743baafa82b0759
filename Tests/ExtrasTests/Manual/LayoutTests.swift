import Foundation
import TestSupport
import Testing

/// Keeps the core to the layout that `Docs/internals.md` maps.
@Suite(.blocking, .disabled(if: hasSanitizer, "It only reads files, and is slow under one."))
struct LayoutTests {
  private static let core = URL(filePath: #filePath)
    .appending(path: "../../../../Sources/MiniOps/Core").standardized

  /// Each file's lines, without comments.
  private let files: [(path: String, lines: [Substring])]

  init() throws {
    let paths = FileManager.default.subpaths(atPath: Self.core.path) ?? []
    files = try paths.filter { $0.hasSuffix(".swift") }.map { path in
      let text = try String(contentsOf: Self.core.appending(path: path), encoding: .utf8)
      return (
        path, text.components(separatedBy: "\n").map { $0.components(separatedBy: "//")[0][...] }
      )
    }
  }

  @Test(arguments: [["Base"], ["Base", "Threads"]])
  func theLowerFoldersNameNoTypeOfTheHigher(lower: [String]) {
    let (inside, outside) = (lines(in: lower.contains), lines { !lower.contains($0) })
    let foreign = types(declaredIn: outside).subtracting(types(declaredIn: inside))
    #expect(foreign.isSuperset(of: ["Operation", "Scheduler", "Worker"]))
    #expect(foreign.intersection(inside.flatMap(words)) == [])
  }

  @Test func onlyTheBaseMakesUnofficialCalls() {
    func unofficial(in lines: [Substring]) -> Set<Substring> {
      // C's names begin with two underscores, or with one and a capital.
      Set(
        lines.flatMap(words).filter {
          $0 == "Builtin" || $0.first == "_" && $0.dropFirst().first?.isLowercase == true
        })
    }
    #expect(unofficial(in: lines { $0 == "Base" }).contains("_withUnsafeGuaranteedRef"))
    #expect(unofficial(in: lines { $0 != "Base" }) == ["_exported"])
  }

  @Test func oneFileTakesTheSchedulersLockToChangeIt() {
    let takers = files.filter { $0.lines.contains { $0.contains("schedulerLock.lock()") } }
    #expect(takers.map(\.path) == ["Queue/OperationQueue+Events.swift"])
  }

  private func lines(in isChosen: (String) -> Bool) -> [Substring] {
    files.filter { isChosen(String($0.path.prefix { $0 != "/" })) }.flatMap(\.lines)
  }

  private func words(of line: Substring) -> [Substring] {
    line.split { !($0.isLetter || $0.isNumber || $0 == "_") }
  }

  private func types(declaredIn lines: [Substring]) -> Set<Substring> {
    let keywords: Set<Substring> = [
      "struct", "class", "enum", "protocol", "typealias", "associatedtype",
    ]
    let pairs = lines.map(words).flatMap { zip($0, $0.dropFirst()) }
    return Set(pairs.filter { keywords.contains($0) && $1.first?.isUppercase == true }.map(\.1))
  }
}
