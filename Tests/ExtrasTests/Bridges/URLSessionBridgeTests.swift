import Foundation
import MiniOpsExtras
import TestSupport
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

private final class Recorder: NSObject, URLSessionDataDelegate, Sendable {
  let log = EventLog()
  let queue: OperationQueue

  init(expecting queue: OperationQueue) { self.queue = queue }

  func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
    log.record("\(String(decoding: data, as: UTF8.self)) \(OperationQueue.current === queue)")
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
  ) {
    log.record("complete \(error == nil && OperationQueue.current === queue)")
  }
}

@Suite(.blocking, .serialized) struct URLSessionBridgeTests {
  let queue = OperationQueue(slots: 1)
  let log = EventLog()

  @Test func delegateCallsWaitForASlotAndComeInOrder() throws {
    let server = try LoopbackServer { _ in "x" }
    defer { server.stop() }
    let (recorder, holder) = (Recorder(expecting: queue), try queue.occupyOneSlot())
    let session = URLSession(
      configuration: .ephemeral, delegate: recorder, delegateQueue: queue.makeFoundationQueue())
    session.dataTask(with: server.url("/")).resume()
    try eventually { queue.operationCount > 1 }
    #expect(recorder.log.stays([]))
    holder.finish()
    try recorder.log.wait(for: "complete true")
    #expect(recorder.log.events == ["x true", "complete true"])
    session.finishTasksAndInvalidate()
  }

  @Test func completionHandlersRunOnTheQueue() throws {
    let server = try LoopbackServer { $0 }
    defer { server.stop() }
    let session = URLSession(
      configuration: .ephemeral, delegate: nil, delegateQueue: queue.makeFoundationQueue())
    for path in ["/a", "/b", "/c"] {
      session.dataTask(with: server.url(path)) { data, _, _ in
        let text = String(decoding: data ?? Data(), as: UTF8.self)
        log.record("\(text) \(OperationQueue.current === queue)")
      }.resume()
    }
    try log.wait(for: "/a true", "/b true", "/c true")
    session.finishTasksAndInvalidate()
  }

  @Test func aCancellationHandlerStopsARequestInFlight() throws {
    let (arrived, answer) = (Gate(), Gate())
    let server = try LoopbackServer { _ in
      arrived.open()
      answer.pass()
      return "too late"
    }
    defer { server.stop() }
    let session = URLSession(configuration: .ephemeral)
    let request = AsyncOperation { operation in
      let task = session.dataTask(with: server.url("/")) { _, _, error in
        log.record("cancelled: \((error as? URLError)?.code == .cancelled)")
        operation.finish()
      }
      task.resume()
      operation.onCancel { task.cancel() }
    }
    queue.addOperation(request)
    try arrived.wait()
    request.cancel()
    try queue.waitUntilEmptied()
    #expect(log.events == ["cancelled: true"])
    answer.open()
    session.finishTasksAndInvalidate()
  }
}
