/// What a process can run out of.
struct Resources: Equatable {
  static var unlimited: Resources {
    Resources(memory: .max, descriptors: .max, addressSpace: .max, threads: .max)
  }

  /// In bytes.
  var memory = 0
  var descriptors = 0
  /// In bytes.
  var addressSpace = 0
  /// With those of other processes that count against the same limit, such as children.
  var threads = 0
  /// False for a reading that repeats an earlier count of the descriptors.
  var isComplete = true

  /// Applies `combine` to each kind of resource.
  func combined(with other: Resources, _ combine: (Int, Int) -> Int) -> Resources {
    Resources(
      memory: combine(memory, other.memory), descriptors: combine(descriptors, other.descriptors),
      addressSpace: combine(addressSpace, other.addressSpace),
      threads: combine(threads, other.threads))
  }

  /// What is left of each after taking `other` away, which is never less than none.
  func less(_ other: Resources) -> Resources { combined(with: other) { max(0, $0 - $1) } }

  /// The largest share that this is of any one kind.
  func share(of whole: Resources) -> Double {
    func share(_ part: Int, _ whole: Int) -> Double { Double(part) / Double(max(1, whole)) }
    return max(
      share(memory, whole.memory), share(descriptors, whole.descriptors),
      share(addressSpace, whole.addressSpace), share(threads, whole.threads))
  }
}
