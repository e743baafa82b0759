/// How long ago one of a queue's operations finished in a callback on the queue's own global queue.
///
/// The pool may then start the next ones there too. See ``Borrowing``.
enum LastCallback {
  /// Nothing has started since.
  case justNow
  case lately
  case longAgo

  @inline(__always)
  init(startsSince starts: Int) {
    self = starts == 0 ? .justNow : starts < 64 ? .lately : .longAgo
  }
}
