import Foundation

/// Follows causes from one look to the next, and says which have lasted long enough to report.
struct StallHistory {
  /// What has not been reported before.
  struct News {
    var findings: [Analysis.Finding] = []
    /// The roots that have come to be stuck behind causes that are reported now, or were earlier.
    var stuckRoots: [Int] = []
  }

  /// One object's part in a cause.
  private struct Key: Hashable {
    let object: ObjectIdentifier
    let kind: StallReport.Kind
    let isCertain: Bool
  }

  /// Causes that are not certain, and are alike enough for one report to speak for all.
  private enum Family: Hashable {
    case work(StallReport.Kind, queue: Serial?)
    case threads(ThreadSource)
  }

  private struct Episode {
    /// It tells the object from a later one at the same address.
    weak var object: AnyObject?
    let family: Family?
    /// For how long it has been seen at every look.
    var age: TimeInterval = 0
    var isPresent = true
    var isReported = false
  }

  /// A family is reported again only for something that lasts this many times as long.
  private static var backOffFactor: Double { 4 }

  private let patience: TimeInterval
  private var episodes: [Key: Episode] = [:]
  /// The longest that a reported member of each family is known to have lasted.
  private var records: [Family: TimeInterval] = [:]
  /// The queues that have been called stuck, and still are.
  private var stuckQueues: Set<Serial> = []

  init(patience: TimeInterval) {
    self.patience = patience
  }

  /// Takes in a look. `moving` has the threads that have finished something since the last.
  mutating func advance(
    by pause: TimeInterval, to analysis: Analysis, of survey: some WatchdogSurvey,
    moving: Set<ThreadSource>
  ) -> News {
    let earlier = episodes
    episodes = [:]
    let parts = analysis.findings.map { note($0, of: survey, after: earlier, by: pause) }
    let served = retire(earlier)
    excuseTurns(on: moving.union(served))

    var news = News()
    var spokenFor = Set(episodes.values.filter { $0.isPresent && $0.isReported }.map(\.family))
    var isReported = Array(repeating: false, count: parts.count)
    var newRecords: [(Family, TimeInterval)] = []
    for (index, (finding, parts)) in zip(analysis.findings, parts).enumerated() {
      let due = parts.compactMap { episodes[$0.key] }.first(where: isDue)
      isReported[index] = due != nil || parts.contains { episodes[$0.key]?.isReported == true }
      guard let due else { continue }
      // Those that began a moment later belong in the same report.
      let lasting = parts.filter { episodes[$0.key].map { $0.age > 0 && !$0.isReported } == true }
      for part in lasting { episodes[part.key]?.isReported = true }
      if let family = due.family { newRecords.append((family, due.age)) }
      // One queue speaks for all that wait for the same threads.
      if case .threads = due.family, !spokenFor.insert(due.family).inserted { continue }
      var finding = finding
      if finding.kind == .unfinished { finding.vertices = lasting.map(\.vertex) }
      news.findings.append(finding)
    }
    records.merge(newRecords, uniquingKeysWith: max)
    news.stuckRoots = newlyStuckRoots(in: analysis, isReported: isReported)
    return news
  }

  private func isDue(_ episode: Episode) -> Bool {
    let record = episode.family.flatMap { records[$0] } ?? 0
    return !episode.isReported && episode.age >= max(patience, record * Self.backOffFactor)
  }

  // MARK: From one look to the next

  /// Begins or carries on an episode for each part of `finding`.
  private mutating func note(
    _ finding: Analysis.Finding, of survey: some WatchdogSurvey, after earlier: [Key: Episode],
    by pause: TimeInterval
  ) -> [(vertex: Int, key: Key)] {
    let family = Self.family(of: finding, in: survey.graph)
    return Self.landmarks(of: finding, in: survey).map { vertex, object in
      let key = Key(
        object: ObjectIdentifier(object), kind: finding.kind, isCertain: finding.isCertain)
      var episode = Episode(object: object, family: family)
      if let last = earlier[key], last.object != nil {
        episode.isReported = last.isReported
        if last.isPresent { episode.age = last.age + pause }
      }
      episodes[key] = episode
      return (vertex, key)
    }
  }

  /// The objects by which a finding is known again.
  private static func landmarks(of finding: Analysis.Finding, in survey: some WatchdogSurvey)
    -> [(vertex: Int, object: AnyObject)]
  {
    // A delay is meant to last.
    if survey.graph.vertices[finding.vertices[0]].state == .delayed { return [] }
    let vertices = finding.vertices.filter {
      finding.kind != .unfinished || !survey.graph.isWaitingItsTurn($0)
    }
    func objects(of vertices: [Int]) -> [(vertex: Int, object: AnyObject)] {
      vertices.compactMap { vertex in survey.object(at: vertex).map { (vertex, $0) } }
    }
    let own = objects(of: vertices)
    if finding.kind == .unfinished { return own }
    // A ring may begin at another place each time, but has one least member.
    if let least = own.min(by: { ObjectIdentifier($0.object) < ObjectIdentifier($1.object) }) {
      return [least]
    }
    // A queue's condition has lasted if it still holds back the same oldest operation.
    return objects(of: finding.witness.map { [$0] } ?? [])
  }

  private static func family(of finding: Analysis.Finding, in graph: WaitGraph) -> Family? {
    let vertex = graph.vertices[finding.vertices[0]]
    let queue = vertex.queue.map { graph.queues[$0] }
    return switch vertex.state {
    case .condition(.threadFree) where !finding.isCertain:
      .threads(.executor(label: queue?.dispatchLabel))
    case .condition(.taskThreadFree(let priority)) where !finding.isCertain:
      .threads(.swift(priority: priority))
    default: finding.isCertain ? nil : .work(finding.kind, queue: queue?.serial)
    }
  }

  /// Ends the episodes that were not seen again. Returns the threads that some of them waited for.
  private mutating func retire(_ earlier: [Key: Episode]) -> Set<ThreadSource> {
    var served: Set<ThreadSource> = []
    for (key, var episode) in earlier where episodes[key] == nil || episode.object == nil {
      if episode.isPresent, let family = episode.family {
        if case .threads(let source) = family { served.insert(source) }
        if episode.isReported { records[family] = max(records[family] ?? 0, episode.age) }
      }
      // It is remembered while its object lives, so that it is reported once even if it comes back.
      episode.isPresent = false
      if episode.isReported && episode.object != nil { episodes[key] = episode }
    }
    return served
  }

  /// Work that waits for threads is only waiting its turn while those get through other work.
  private mutating func excuseTurns(on sources: Set<ThreadSource>) {
    episodes = episodes.mapValues { episode in
      var episode = episode
      if case .threads(let source) = episode.family, sources.contains(source) { episode.age = 0 }
      return episode
    }
  }

  private mutating func newlyStuckRoots(in analysis: Analysis, isReported: [Bool]) -> [Int] {
    let (graph, earlier) = (analysis.graph, stuckQueues)
    stuckQueues = []
    return graph.roots.indices.filter { index in
      let root = graph.roots[index]
      guard let serial = root.queue.map({ graph.queues[$0].serial }),
        root.members.contains(where: { analysis.certainCauses[$0].map { isReported[$0] } == true })
      else { return false }
      stuckQueues.insert(serial)
      return !earlier.contains(serial)
    }
  }
}

extension WaitGraph {
  /// Work that awaits a rate limit is. So is work that awaits something under a timeout, or else that has a
  /// cause of its own. A child task's wait is no such excuse, since its parent or a sibling may be hung.
  fileprivate func isWaitingItsTurn(_ vertex: Int) -> Bool {
    rateLimited.contains(vertex) || looseWait(of: vertex).map { reasons[$0] } == .waitWithDeadline
  }
}
