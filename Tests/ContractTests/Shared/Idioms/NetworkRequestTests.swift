import Foundation
import TestSupport
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

private let session = URLSession(configuration: .ephemeral)

/// Resumes a task in `main()`, and finishes in the task's handler.
private final class Request: Operation, @unchecked Sendable {
  @Boxed private var phase = (executing: false, finished: false)
  @Boxed private var task: URLSessionDataTask? = nil
  @Boxed private(set) var body: String? = nil
  @Boxed private(set) var error: (any Error)? = nil
  private let url: URL

  init(_ url: URL) { self.url = url }

  override var isAsynchronous: Bool { true }
  override var isExecuting: Bool { phase.executing }
  override var isFinished: Bool { phase.finished }

  override func start() {
    guard !isCancelled else { return finish() }
    notifying("isExecuting") { phase.executing = true }
    main()
  }

  override func main() {
    task = session.dataTask(with: url) { [self] data, _, failure in
      body = data.map { String(decoding: $0, as: UTF8.self) }
      error = failure
      finish()
    }
    task?.resume()
  }

  override func cancel() {
    task?.cancel()
    super.cancel()
  }

  private func finish() {
    task = nil
    notifying("isFinished") { notifying("isExecuting") { phase = (false, true) } }
  }
}

@Suite(.blocking, .serialized) final class NetworkRequestTests: Sendable {
  let queue = OperationQueue.make(limit: 4)
  let arrivals = Locked<[String]>([])
  /// The server answers no request until this opens.
  let answers = Gate()
  let server: LoopbackServer

  init() throws {
    server = try LoopbackServer { [arrivals, answers] path in
      arrivals.update { $0.append(path) }
      answers.pass()
      return "body of \(path)"
    }
  }

  deinit {
    answers.open()
    server.stop()
  }

  @Test func twoRequestsWaitForTheOneTheyDependOn() throws {
    let paths = ["/profile", "/feed", "/login"]
    let requests = paths.map { Request(server.url($0)) }
    for request in requests.prefix(2) { request.addDependency(requests[2]) }
    queue.addOperations(requests, waitUntilFinished: false)
    try arrivals.wait { !$0.isEmpty }
    #expect(arrivals.stays(["/login"]))
    answers.open()
    try queue.drain()
    #expect(requests.map(\.body) == paths.map { "body of \($0)" })
  }

  @Test func fourRequestsAreInFlightAtOnce() throws {
    let requests = (0..<6).map { Request(server.url("/\($0)")) }
    queue.addOperations(requests, waitUntilFinished: false)
    try arrivals.wait { $0.count >= 4 }
    #expect(!arrivals.satisfies(within: Patience.brief) { $0.count > 4 })
    #expect(arrivals.value.sorted() == ["/0", "/1", "/2", "/3"])
    answers.open()
    try queue.drain()
    #expect(requests.map(\.body) == (0..<6).map { "body of /\($0)" })
  }

  @Test func cancellingAbandonsARequestInFlightAndSkipsOneThatWaits() throws {
    let (inFlight, waiting) = (Request(server.url("/slow")), Request(server.url("/never")))
    waiting.addDependency(inFlight)
    queue.add(inFlight, waiting)
    try arrivals.wait { !$0.isEmpty }
    waiting.cancel()
    inFlight.cancel()
    try queue.drain()
    #expect((inFlight.error as? URLError)?.code == .cancelled)
    #expect(waiting.isFinished && arrivals.value == ["/slow"])
  }
}
