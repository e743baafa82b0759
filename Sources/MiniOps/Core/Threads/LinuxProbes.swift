#if os(Linux) && !MINIOPS_INTERLEAVINGS
  import Foundation
  import Synchronization

  /// Lets other threads see what the thread that made it is doing.
  struct ThreadProbe {
    let status = ThreadStatus.current
    private var clock = clockid_t()

    init() { pthread_getcpuclockid(pthread_self(), &clock) }

    private var folder: String { Platform.folder(ofThreadWith: clock) }

    var processorTime: Nanoseconds { ProcessorTime.on(clock) }
    static var processorTimeOfProcess: Nanoseconds { ProcessorTime.on(CLOCK_PROCESS_CPUTIME_ID) }

    var children: ChildProcesses { ChildProcesses(ofThreadIn: folder) }

    /// How often it has been given a core, or nil if the kernel does not say.
    var runCount: Int? { Platform.numbers(inSystemFile: "\(folder)/schedstat").dropFirst(2).first }

    /// The clock is read last, since the thread may only just have fallen asleep.
    var sleep: ConvoyDetector.Sleep {
      let mutex = FutexCall(ofThreadWith: clock).flatMap { $0.isForMutex ? $0.address : nil }
      return ConvoyDetector.Sleep(mutex: mutex, processorTime: processorTime)
    }

    /// Whether the thread is asleep in the user's code, or nil if `/proc` cannot be read.
    var isAsleep: Bool? {
      if status.isNapping.load(ordering: .relaxed) { return false }
      guard let task = TaskStatus(in: folder) else { return nil }
      return !task.isRunnable && !status.isNapping.load(ordering: .relaxed)
    }
  }

  /// The processes that one thread has started, and their descendants.
  struct ChildProcesses {
    private(set) var count = 0
    private(set) var threadCount = 0
    private(set) var areComputing = false
    /// The bytes that they share with no other process.
    private(set) var memory = 0

    /// Whether this process has any child. It reaps none.
    static var exist: Bool {
      var child = siginfo_t()
      return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0
    }
  }

  extension ChildProcesses {
    fileprivate init(ofThreadIn folder: String) {
      var processes = Platform.numbers(inSystemFile: "\(folder)/children")
      // A large tree is judged by its top.
      while count < min(processes.count, 32) {
        let process = "/proc/\(processes[count])"
        count += 1
        // The second and third figures are the resident pages, and those of them that are shared.
        let pages = Platform.numbers(inSystemFile: "\(process)/statm")
        if pages.count > 2 { memory += (pages[1] - pages[2]) * pageSize }
        Platform.forEachEntry(inSystemFolder: "\(process)/task") { thread in
          let folder = "\(process)/task/\(thread)"
          threadCount += 1
          if !areComputing { areComputing = TaskStatus(in: folder)?.isRunnable == true }
          processes += Platform.numbers(inSystemFile: "\(folder)/children")
        }
      }
    }
  }

  /// Reads what this process holds. What cannot be read counts as unchanged.
  struct UsageMeter {
    private var last = Resources()
    private var nextCount: Nanoseconds = 0
    /// The threads of other processes that count against the same limit, children included.
    private(set) var threadsOfOthers = 0
    private var nextCountOfOthers: Nanoseconds = 0
    private var quotaMeter = QuotaMeter(quota: Platform.resources.quota, at: .now)

    mutating func readQuota() -> Int {
      quotaMeter.quota(at: .now, reading: Platform.contents(ofSystemFile:))
    }

    mutating func read() -> Resources {
      if let status = TaskStatus(in: "/proc/thread-self") {
        let numbers = status.numbers(at: [20, 23, 24])
        (last.threads, last.addressSpace) = (numbers[0], numbers[1])
        last.memory = numbers[2] * pageSize
        countThreadsOfOthers()
      }
      // Counting takes a time that grows with the count, so it is held to a tenth of the time.
      let began = Nanoseconds.now
      last.isComplete = began >= nextCount
      guard last.isComplete else { return last }
      let (time, count) = (Platform.processorTimeOfThread, Self.descriptorCount)
      last.descriptors = count ?? last.descriptors
      nextCount = began + (Platform.processorTimeOfThread - time) * 10
      return last
    }

    /// That can take a look at every process, so it is held to a twentieth of the time.
    private mutating func countThreadsOfOthers() {
      guard .now >= nextCountOfOthers else { return }
      let time = Platform.processorTimeOfThread
      threadsOfOthers = Platform.countThreadsOfOtherProcesses(beside: last.threads)
      nextCountOfOthers = .now + (Platform.processorTimeOfThread - time) * 20
    }

    private static var descriptorCount: Int? {
      // That of `/proc/self` is empty once the main thread has exited.
      let path = "/proc/thread-self/fd"
      // Since Linux 6.2 the folder's size is the count, which saves listing it. Before that it is 0.
      var folder = stat()
      if stat(path, &folder) == 0 && folder.st_size > 0 { return Int(folder.st_size) }
      var count = 0
      return Platform.forEachEntry(inSystemFolder: path) { _ in count += 1 }
        ? count : nil
    }
  }

  /// A thread's `stat` file.
  private struct TaskStatus {
    /// From the third field on.
    private let fields: ArraySlice<UInt8>

    init?(in folder: String) {
      // The line reads "id (name) state ...", and a name may hold parentheses.
      let line = Array((Platform.contents(ofSystemFile: "\(folder)/stat") ?? "").utf8)
      guard let nameEnd = line.lastIndex(of: UInt8(ascii: ")")) else { return nil }
      fields = line[nameEnd...].dropFirst(2)
    }

    var isRunnable: Bool { fields.first == UInt8(ascii: "R") }

    /// Fields are numbered as in the manual page proc(5).
    func numbers(at positions: [Int]) -> [Int] {
      let parts = fields.split(separator: UInt8(ascii: " "), maxSplits: (positions.max() ?? 2) - 2)
      return positions.map { position in
        parts.dropFirst(position - 3).first.flatMap { Int(String(decoding: $0, as: UTF8.self)) }
          ?? 0
      }
    }
  }

  private let pageSize = sysconf(Int32(_SC_PAGESIZE))
#endif
