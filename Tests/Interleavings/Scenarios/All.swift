extension Scenario {
  /// The scenarios that must pass.
  static let all: [Scenario] =
    pool + poolWaits + poolCompletions + poolBorrowing + submission + tasks + handOver
    + dependencies + cancelling
    + finishing + waiting + freeing + closures + backlog + visibility + forbiddenOutcomes

  static func named(_ name: String) -> Scenario? {
    (all + faults.map(\.scenario) + allowedOutcomes).first { $0.name == name }
  }
}
