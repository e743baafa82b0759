// What a recorder reads from an operation. None of it calls an override or retains an operation,
// so tracing cannot run a user's getter or `deinit` at a moment when an untraced program would not.
extension Operation {
  /// The operation's serial, which is given out on first need.
  final func requireTraceSerial() -> Tracing.Serial {
    withAnnex { annex in
      if annex.traceSerial == 0 { annex.traceSerial = Tracing.shared.nextSerial() }
      return annex.traceSerial
    }
  }

  /// The serials of those dependencies that any recorder has followed.
  final var tracedDependencies: [Tracing.Serial] {
    edgeLock.withLock {
      dependencyEdges.compactMap { edge in edge.dependency.lend { $0.traceSerial } }
    }
  }

  private final var traceSerial: Tracing.Serial? {
    let serial = stateLock.withLock { annex?.traceSerial }
    return serial == 0 ? nil : serial
  }
}
