import Foundation

/// A small HTTP server on 127.0.0.1 that answers each request on a thread of its own.
public final class LoopbackServer: Sendable {
  private let listener: Int32
  private let port: UInt16
  private let isStopped = Locked(false)

  /// Listens on a free port. `respond` turns a request's path into the body, and may block.
  public init(respond: @escaping @Sendable (_ path: String) -> String) throws {
    (listener, port) = try Self.listenOnFreePort()
    Thread.detachNewThread { [listener, isStopped] in
      while !isStopped.value {
        let connection = accept(listener, nil, nil)
        guard connection >= 0 else { continue }
        Thread.detachNewThread { Self.serve(connection, respond) }
      }
      close(listener)
    }
  }

  /// The address of `path`, which starts with a slash, on this server.
  public func url(_ path: String) -> URL {
    URL(string: "http://127.0.0.1:\(port)\(path)")!
  }

  /// Stops accepting connections.
  public func stop() {
    // Under the lock, so that the accepting thread cannot have closed the socket yet.
    isStopped.update {
      if !$0 { shutdown(listener, Int32(SHUT_RDWR)) }
      $0 = true
    }
  }

  private static func listenOnFreePort() throws -> (socket: Int32, port: UInt16) {
    #if canImport(Glibc)
      let listener = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
    #else
      let listener = socket(AF_INET, SOCK_STREAM, 0)
    #endif
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
    var length = socklen_t(MemoryLayout<sockaddr_in>.size)
    // The socket calls take any kind of address as a `sockaddr` and its true length.
    let isListening = withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        bind(listener, $0, length) == 0 && listen(listener, 64) == 0
          && getsockname(listener, $0, &length) == 0
      }
    }
    guard isListening else {
      let error = POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO)
      close(listener)
      throw error
    }
    return (listener, UInt16(bigEndian: address.sin_port))
  }

  private static func serve(_ connection: Int32, _ respond: (String) -> String) {
    defer { close(connection) }
    var request = ""
    var buffer = [UInt8](repeating: 0, count: 1024)
    while !request.hasSuffix("\r\n\r\n") {
      let count = recv(connection, &buffer, buffer.count, 0)
      guard count > 0 else { return }
      request += String(decoding: buffer[..<count], as: UTF8.self)
    }
    guard let path = request.split(separator: " ").dropFirst().first else { return }
    let body = respond(String(path))
    let response =
      "HTTP/1.1 200 OK\r\nContent-Length: \(body.utf8.count)\r\nConnection: close\r\n\r\n\(body)"
    // A client that has cancelled must not kill the process with SIGPIPE.
    send(connection, response, response.utf8.count, Int32(MSG_NOSIGNAL))
  }
}
