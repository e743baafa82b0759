import Foundation

let lessons: [Lesson] = [.lifeCycle, .priority, .fanIn, .callbacks, .barriers, .cycle]

@MainActor func listLessons() {
  print("A tour of MiniOps. Each lesson runs on the real scheduler and draws what happened.\n")
  for lesson in lessons {
    print("  " + lesson.name.padding(toLength: 12, withPad: " ", startingAt: 0) + lesson.title)
  }
  print("\nRun one with `swift run MiniOpsTour NAME`, or every one with the name `all`.")
}

@MainActor func chooseLessons(named name: String) -> [Lesson] {
  if name == "all" { return lessons }
  if let lesson = lessons.first(where: { $0.name == name }) { return [lesson] }
  let names = lessons.map(\.name).joined(separator: ", ")
  fail(
    "there is no lesson named \(name.debugDescription). Choose from \(names) and all.", status: 2)
}

let names = CommandLine.arguments.dropFirst()
if names.isEmpty || names.contains("--help") || names.contains("-h") {
  listLessons()
} else {
  for lesson in names.flatMap({ chooseLessons(named: $0) }) { lesson.run() }
}
