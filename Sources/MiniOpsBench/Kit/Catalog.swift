/// The built-in workloads. Each rival's module has a `Trial` for those that it can express.
extension Workload {
  /// In the order in which they are run and reported.
  package static let builtIn: [Workload] =
    bare + realistic + [
      alternatingQoS, mixedQoS, callbacks, callbacksLimit8, reprioritize, barriers, chain, fanIn,
      fanOut, wavefront, layered,
      taskOperations, queueRun, latency, idleLatency, loadedLatency, compute, sleep, memory,
      sleepingIO, lockConvoy, serialWriter, slowCompletions, forkJoin, urgent,
    ] + builds

  /// Operations with nothing on them, which make up the first headline.
  package static let bare: [Workload] = [
    closures, closuresLimit1, closuresLimit4, subclasses, batch, priorities, producers, cancelAll,
  ]

  /// Operations as applications write them, which make up the second headline.
  package static let realistic: [Workload] = [
    captures, tree, properties, named, crossQueue, serialQueues, queuePerBatch, stateEnum,
    completions,
  ]

  /// Those whose runs are slow on any rival, as most of their time is spent asleep.
  package static let thatSleep: [Workload] = [idleLatency, loadedLatency, sleep] + builds

  /// `compute` with bodies of 100 ns, 200 ns, 500 ns and so on up to 1 ms.
  package static let bodyLengths: [Workload] =
    ([100, 1_000, 10_000, 100_000].flatMap { [$0, 2 * $0, 5 * $0] } + [1_000_000]).map {
      (length: Int) in
      Workload(
        "compute-\(length)ns", "Closures that compute for \(length) ns", size: 10_000,
        kind: .computing(nanoseconds: length))
    }

  package static let producerCount: Int = 4
  package static let serialQueueCount: Int = 500
  package static let batchSize: Int = 6
  package static let asyncLimit: Int = 4
  package static let idleNanoseconds: Int = 1_000_000
  package static let arrivalNanoseconds: Int = 100_000
  package static let sleepNanoseconds: Int = 5_000_000
  package static let sleepLimit: Int = 16

  // MARK: Bare

  package static let closures: Workload = .init(
    "closures", "Empty closures at the default limit", size: 50_000)
  package static let closuresLimit1: Workload = .init(
    "closures-1", "Empty closures at limit 1", size: 50_000, rules: { $0.requireOrder() })
  package static let closuresLimit4: Workload = .init(
    "closures-4", "Empty closures at limit 4", size: 50_000)
  package static let subclasses: Workload = .init(
    "subclasses", "Subclasses that override main()", size: 50_000)
  package static let batch: Workload = .init(
    "batch", "Operations built first and added in one call", size: 50_000)
  package static let priorities: Workload = .init(
    "priorities", "A backlog of five mixed priorities, run at limit 1", size: 50_000,
    rules: { $0.mixPriorities() })
  package static let producers: Workload = .init(
    "producers", "Empty closures added from four threads", size: 50_000)
  package static let cancelAll: Workload = .init(
    "cancel-all", "A backlog that is cancelled before it starts", size: 50_000,
    rules: { $0.expectedRuns = 0 })

  // MARK: Realistic

  package static let captures: Workload = .init(
    "captures", "Closures that capture a string, an array and two numbers", size: 30_000)
  package static let tree: Workload = .init(
    "tree", "Each operation adds two more, as a tree", size: 30_000,
    rules: { plan in plan.require { $0 > 0 ? [($0 - 1) / 2] : [] } })
  package static let properties: Workload = .init(
    "properties", "A subclass with six stored properties", size: 30_000)
  package static let named: Workload = .init(
    "named", "Operations with names, at limit 4", size: 30_000)
  package static let crossQueue: Workload = .init(
    "cross-queue", "Chains of three, across three queues", size: 3_000,
    rules: { plan in plan.require { $0 % 3 > 0 ? [$0 - 1] : [] } })
  package static let serialQueues: Workload = .init(
    "serial-queues", "Closures dealt in turn to 500 serial queues", size: 30_000,
    rules: { $0.requireOrder(stride: serialQueueCount) })
  package static let queuePerBatch: Workload = .init(
    "queue-per-batch", "A new queue for each batch of six, and a wait", size: 30_000,
    rules: { $0.requireOrder(stride: batchSize) })
  package static let stateEnum: Workload = .init(
    "state-enum", "The tutorials' state-enum subclass, finished from a callback", size: 30_000)
  package static let completions: Workload = .init(
    "completions", "Operations with completion blocks", size: 30_000, rules: { $0.expectedRuns = 2 }
  )

  // MARK: Other features

  package static let alternatingQoS: Workload = .init(
    "alternating-qos", "A serial queue of operations whose QoS alternates", size: 30_000,
    rules: { $0.requireOrder() })
  package static let mixedQoS: Workload = .init(
    "mixed-qos", "Operations of five QoS, dealt in turn to queues of three", size: 30_000)
  package static let callbacks: Workload = .init(
    "callbacks", "Subclasses that finish from a callback", size: 50_000)
  package static let callbacksLimit8: Workload = .init(
    "callbacks-8", "Subclasses that finish from a callback on a global queue, at limit 8",
    size: 10_000)
  package static let reprioritize: Workload = .init(
    "reprioritize", "A backlog whose priorities all change, in random order, run at limit 1",
    size: 2_000, rules: { $0.changePriorities() })
  package static let barriers: Workload = .init(
    "barriers", "Empty closures with a barrier after every 100", size: 2_000,
    rules: { $0.placeBarriers() })
  package static let taskOperations: Workload = .init(
    "task-operations", "Empty async closures, each in a task of its own, at limit 4", size: 50_000)
  package static let queueRun: Workload = .init(
    "queue-run", "Empty async closures that keep their caller's task-local values, at limit 4",
    size: 50_000)

  // MARK: Graphs

  package static let chain: Workload = .init(
    "chain", "Each operation depends on the one before", size: 2_000, kind: .graph,
    rules: { plan in plan.wire { [$0 - 1] } })
  package static let fanIn: Workload = .init(
    "fan-in", "The last operation depends on all the others", size: 2_000, kind: .graph,
    rules: { $0.wireFanIn() })
  package static let fanOut: Workload = .init(
    "fan-out", "All the others depend on the first operation", size: 2_000, kind: .graph,
    rules: { plan in plan.wire { _ in [0] } })
  package static let wavefront: Workload = .init(
    "wavefront", "A square grid; each depends on its left and upper neighbors", size: 2_000,
    kind: .graph, rules: { $0.wireGrid() }, fit: { Plan.side(of: $0) * Plan.side(of: $0) })
  package static let layered: Workload = .init(
    "layered", "Layers; each depends on up to three random ones in the layer before", size: 2_000,
    kind: .graph, rules: { $0.wireLayers() })

  // MARK: Latency, long bodies and memory

  // Those that sleep have a largest size, since one meant for the others would take minutes.

  package static let latency: Workload = .init(
    "latency", "Add one closure and wait for it, back to back", size: 2_000, kind: .latency,
    rules: { $0.requireOrder() })
  package static let idleLatency: Workload = .init(
    "latency-idle", "Add one closure and wait for it, after 1 ms of idleness", size: 200,
    kind: .latency, rules: { $0.requireOrder() }, fit: { min($0, 2_000) })
  package static let loadedLatency: Workload = .init(
    "latency-loaded", "From adding to starting, with a 50 µs closure added every 100 µs",
    size: 1_000, kind: .latency, rules: { $0.bodyNanoseconds = 50_000 }, fit: { min($0, 20_000) })
  package static let compute: Workload = .init(
    "compute", "Closures that compute for 5 µs", size: 50_000, kind: .computing(nanoseconds: 5_000))
  package static let sleep: Workload = .init(
    "sleep", "Closures that sleep for 5 ms, at limit 16", size: 320, kind: .sleeping,
    fit: { min($0, 1_600) })
  package static let memory: Workload = .init(
    "memory", "Heap bytes per BlockOperation waiting in a suspended queue", size: 50_000,
    kind: .memory)

  // MARK: Programs

  package static let sleepingIO: Workload = .init(
    "sleeping-io", "Closures that sleep for 10 ms, at the default limit", size: 400, kind: .program)
  package static let lockConvoy: Workload = .init(
    "lock-convoy", "Each fills 2 MB, then holds it for 2 ms on one serial Dispatch queue",
    size: 200, kind: .program)
  package static let serialWriter: Workload = .init(
    "serial-writer", "Utility jobs that each wait for two 0.25 ms writes on a user-initiated queue",
    size: 500, kind: .program, rules: { $0.expectedRuns = 3 })
  package static let slowCompletions: Workload = .init(
    "slow-completions", "At limit 2, each leaves 256 KB to a completion block that takes 3 ms",
    size: 300, kind: .program, rules: { $0.expectedRuns = 2 })
  // Foundation needs a second for each parent that waits, once they outnumber the cores.
  package static let forkJoin: Workload = .init(
    "fork-join", "Each operation adds two children and waits for them", size: 4_095, kind: .program,
    quickSize: 7, rules: { $0.requireChildrenFirst() })
  package static let urgent: Workload = .init(
    "urgent", "One user-interactive operation, added behind blocked background ones", size: 1_000,
    kind: .waitInProgram)
}
