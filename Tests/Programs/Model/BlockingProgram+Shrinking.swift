extension BlockingProgram {
  /// The smallest program, reached by dropping steps and lowering numbers, that still `fails`.
  public func shrunken(while fails: (BlockingProgram) -> Bool) -> BlockingProgram {
    var (smallest, start) = (self, 0)
    while true {
      let candidates = smallest.simplifications
      // Those before the last success are likely to pass again, so they are tried last.
      let order = candidates.indices.dropFirst(start).map { $0 } + candidates.indices.prefix(start)
      guard let index = order.first(where: { fails(candidates[$0]) }) else { return smallest }
      (smallest, start) = (candidates[index], index)
    }
  }

  private var simplifications: [BlockingProgram] {
    var programs = main.simplifications.map { changing(self, \.main, to: $0) }
    programs += groups.indices.compactMap(withoutGroup)
    for (index, group) in groups.enumerated() {
      programs += lower(group.count).map { changing(self, \.groups[index].count, to: $0) }
      programs.append(changing(self, \.groups[index].limit, to: nil))
      programs.append(changing(self, \.groups[index].quality, to: .default))
      programs.append(changing(self, \.groups[index].qualityOfOperations, to: nil))
    }
    programs.append(changing(self, \.machine.quota, to: nil))
    programs += lower(machine.cores).filter { $0 > machine.quota ?? 0 }
      .map { changing(self, \.machine.cores, to: $0) }
    return programs.filter { $0 != self }
  }

  /// Its operations, if it has any, go to the group before it, or for the first, the one after.
  private func withoutGroup(_ group: Int) -> BlockingProgram? {
    guard groups.count > 1 else { return nil }
    var program = self
    program.groups.remove(at: group)
    program.main = main.renumberingGroups { $0 < group ? $0 : max(0, $0 - 1) }
    return program
  }
}

extension [BlockingProgram.Step] {
  fileprivate var simplifications: [Self] {
    let replacements =
      indices.map { ($0, []) }
      + indices.flatMap { index in
        self[index].replacements.map { (index, $0) }
      }
    let halves = count > 8 ? [Self(prefix(count / 2))] : []
    return halves + replacements.map { Self(self[..<$0] + $1 + self[($0 + 1)...]) }
  }

  fileprivate func renumberingGroups(_ renumber: (Int) -> Int) -> Self {
    func renumbered(_ batch: BlockingProgram.Batch) -> BlockingProgram.Batch {
      .init(
        batch.count, to: renumber(batch.group), body: batch.body.renumberingGroups(renumber),
        completion: batch.completion?.renumberingGroups(renumber))
    }
    return map { step in
      switch step {
      case .withLock(let lock, let steps): .withLock(lock, steps.renumberingGroups(renumber))
      case .add(let batch): .add(renumbered(batch))
      case .addAndWait(let batch): .addAndWait(renumbered(batch))
      default: step
      }
    }
  }
}

extension BlockingProgram.Step {
  /// The simpler runs of steps that could take its place.
  fileprivate var replacements: [[Self]] {
    switch self {
    case .compute(let time): shorter(time).map { [.compute($0)] }
    case .sleep(let time): shorter(time).map { [.sleep($0)] }
    case .runChild(let time): [[.compute(time)]] + shorter(time).map { [.runChild($0)] }
    case .withLock(let lock, let steps):
      [steps] + steps.simplifications.map { [.withLock(lock, $0)] }
    case .meet(let name, let parties): lower(parties).map { [.meet(name, parties: $0)] }
    case .add(let batch): batch.simplifications.map { [.add($0)] }
    case .addAndWait(let batch): [[.add(batch)]] + batch.simplifications.map { [.addAndWait($0)] }
    case .hold, .set, .waitFor, .spinOn, .signal, .take, .park: []
    }
  }
}

extension BlockingProgram.Batch {
  fileprivate var simplifications: [Self] {
    let completions: [[BlockingProgram.Step]?] =
      completion.map { [nil] + $0.simplifications } ?? []
    return lower(count).map { changing(self, \.count, to: $0) }
      + completions.map { changing(self, \.completion, to: $0) }
      + body.simplifications.map { changing(self, \.body, to: $0) }
  }
}

/// Smaller numbers to try, from the boldest.
private func lower(_ number: Int) -> [Int] {
  Set([1, number / 2, number - number / 8, number - 1]).filter { 0 < $0 && $0 < number }.sorted()
}

/// Times stay whole milliseconds, which are easier to follow.
private func shorter(_ time: Int) -> [Int] {
  time < 2_000 ? [] : [time / 2_000 * 1_000]
}

private func changing<Whole, Part>(
  _ whole: Whole, _ path: WritableKeyPath<Whole, Part>, to part: Part
) -> Whole {
  var whole = whole
  whole[keyPath: path] = part
  return whole
}
