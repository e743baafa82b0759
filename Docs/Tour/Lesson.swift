import Foundation

/// A small program, and the things to notice about what it did.
struct Lesson: Sendable {
  let name: String
  let title: String
  private let file: String
  private let body: @Sendable () -> [Claim]

  init(
    _ name: String, title: String, file: String = #filePath,
    body: @escaping @Sendable () -> [Claim]
  ) {
    self.name = name
    self.title = title
    self.file = file
    self.body = body
  }

  /// Runs the lesson and prints its claims. It ends the process if one is false or the lesson hangs.
  func run() {
    print("== \(name): \(title) ==\n")
    let watchdog = DispatchWorkItem { fail("the lesson \(name) hangs.") }
    DispatchQueue.global().asyncAfter(deadline: .now() + 60, execute: watchdog)
    let claims = body()
    watchdog.cancel()

    print("What to notice:")
    for claim in claims {
      guard claim.isTrue else { fail("in the lesson \(name), this was false: \(claim.text)") }
      print("  * " + claim.text.split(separator: "\n").joined(separator: "\n    "))
    }
    print("\nThe code is in Docs/Tour/Lessons/\(URL(fileURLWithPath: file).lastPathComponent).\n")
  }
}

/// Something to notice, and whether this run bore it out.
struct Claim {
  let text: String
  let isTrue: Bool

  init(_ text: String, check isTrue: Bool) {
    self.text = text
    self.isTrue = isTrue
  }
}

func fail(_ message: String, status: Int32 = 1) -> Never {
  fflush(nil)
  try? FileHandle.standardError.write(contentsOf: Data("MiniOpsTour: \(message)\n".utf8))
  exit(status)
}
