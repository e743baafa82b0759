/// Where ordinary operations wait to be admitted while a worker is about.
///
/// A thread that adds and a worker that takes would otherwise pass the scheduler's memory between
/// their cores at every operation, which costs more than all the rest. With the inbox they meet
/// once a batch. Nobody can tell, because every event that the delay could affect collects first.
///
/// `lock` guards `letters`, and is taken after the queue's. Changing `isOpen` takes both.
final class Inbox {
  /// The entry carries the retain that will be the queue's.
  typealias Letter = (entry: Entry, application: Application)

  /// Buffers up to this size are kept for the next batch.
  private static var retainedCapacity: Int { 1_024 }

  /// The scheduler's copy of `isOpen`, and the buffer that it reads from.
  @exclusivity(unchecked) private(set) var mayHaveLetters = false
  @exclusivity(unchecked) private var collected: [Letter] = []

  private let before = CacheLineGap()
  private let lock = Lock()
  @exclusivity(unchecked) private var isOpen = false
  @exclusivity(unchecked) private var letters: [Letter] = []
  private let after = CacheLineGap()

  /// Takes a letter, or returns false if the caller must go to the scheduler itself.
  @inline(__always)
  func post(_ letter: Letter) -> Bool {
    lock.lock()
    // A finish or a change of priority that comes after this check will collect the letter first.
    let isAccepted = isOpen && letter.entry.lend { !$0.hasOvertakenItsAdding }
    if isAccepted { letters.append(letter) }
    lock.unlock()
    return isAccepted
  }

  func open() {
    lock.lock()
    isOpen = true
    lock.unlock()
    mayHaveLetters = true
  }

  /// Hands over the letters in order. The inbox closes if told to, or if it is not worth its cost.
  @inline(__always)
  func collect(closing: Bool, _ admit: (Letter) -> Void) {
    lock.lock()
    swap(&letters, &collected)
    isOpen = !closing && collected.count > 1
    mayHaveLetters = isOpen
    lock.unlock()
    for letter in collected { admit(letter) }
    collected.removeAll(keepingCapacity: collected.capacity <= Self.retainedCapacity)
  }
}

extension Operation {
  /// Whether it has finished or changed priority since it was found ordinary.
  @inline(__always)
  fileprivate final var hasOvertakenItsAdding: Bool {
    lifeStatus.value.contains(.finished) || storedPreferences.priority ?? .normal != .normal
  }
}
