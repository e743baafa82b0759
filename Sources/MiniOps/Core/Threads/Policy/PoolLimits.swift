/// What the machine allows the pool.
struct PoolLimits: Equatable {
  /// The usual length of a turn while other requests wait.
  static var shortestTurn: Nanoseconds { .milliseconds(1) }
  /// A turn ends once its worker finds that it has lasted this long. See `TurnClock` for when it looks.
  static var longestTurn: Nanoseconds { .milliseconds(50) }
  /// With more busy threads than this beyond the cores, the pool is *crowded*.
  static var crowd: Int { 16 }

  /// The cores that affinity allows, which is the least size of each floor.
  let cores: Int
  /// The threads that may compute at once in each tier. A CPU quota lowers it.
  let width: Int
  /// Where Dispatch stops adding threads to one of its pools.
  var largestFloor: Int
  var mostExtras: Int
  /// The most that the process may hold.
  let resources: Resources

  /// - Parameters:
  ///   - cores: The cores that affinity allows.
  ///   - quota: The cores' worth of time that the process may use.
  ///   - spareThreads: The threads that the system would still give the program, had it no pool.
  ///   - resources: The most that the process may hold.
  init(cores: Int, quota: Int = .max, spareThreads: Int = .max, resources: Resources = .unlimited) {
    self.cores = cores
    self.resources = resources
    width = min(cores, quota)
    largestFloor = max(255, cores)
    mostExtras = min(250, max(0, spareThreads) / 2)
  }
}
