import Foundation

let lessons: [Lesson] = [
  .lifeCycle, .priority, .fanIn, .callbacks, .barriers, .cycle, .lostWakeUp, .starvation,
  .inversion,
]

@MainActor func listLessons() {
  print("A tour of MiniOps. Each lesson runs on the real scheduler and draws what happened.\n")
  for lesson in lessons {
    print("  " + lesson.name.padded(to: 14) + lesson.title)
  }
  print("\nRun one with `swift run MiniOpsTour NAME`, or every one with the name `all`.")
  print("Add --step to look inside the scheduler after each event. In a terminal, it first asks")
  print("you to predict what will run. A batch is ranked as a whole before any of it starts.")
}

@MainActor func chooseLessons(named name: String) -> [Lesson] {
  if name == "all" { return lessons }
  if let lesson = lessons.first(where: { $0.name == name }) { return [lesson] }
  let names = lessons.map(\.name).joined(separator: ", ")
  fail(
    "there is no lesson named \(name.debugDescription). Choose from \(names) and all.", status: 2)
}

let arguments = CommandLine.arguments.dropFirst()
let names = arguments.filter { $0 != "--step" }
if names.isEmpty || names.contains("--help") || names.contains("-h") {
  listLessons()
} else {
  let mode: Stepper.Mode = arguments.contains("--step") ? .stepping : .brief
  for lesson in names.flatMap({ chooseLessons(named: $0) }) { lesson.run(mode) }
}
