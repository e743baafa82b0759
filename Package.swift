// swift-tools-version: 6.0

import PackageDescription

let library: [Target] = [
  .target(name: "MiniOpsCore", path: "Sources/MiniOps/Core"),
  .target(name: "MiniOps", dependencies: ["MiniOpsCore"], path: "Sources/MiniOps/DropIn"),
  .target(
    name: "MiniOpsExtras", dependencies: ["MiniOps", "MiniOpsCore"],
    path: "Sources/MiniOps/Extras"),
]

// Code that must run on both queues is a folder linked into two targets, of which one imports
// MiniOps. The workloads, the shared contract tests and the program interpreter are such folders.

let benchmark: [Target] = [
  .systemLibrary(name: "BenchMalloc", path: "Sources/MiniOpsBench/Malloc"),
  .target(name: "BenchKit", dependencies: ["BenchMalloc"], path: "Sources/MiniOpsBench/Kit"),
  .target(
    name: "BenchOnMiniOps", dependencies: ["BenchKit", "MiniOps", "MiniOpsExtras"],
    path: "Sources/MiniOpsBench/OnMiniOps"),
  .target(
    name: "BenchOnFoundation", dependencies: ["BenchKit"],
    path: "Sources/MiniOpsBench/OnFoundation"),
  .target(name: "BenchRivals", dependencies: ["BenchKit"], path: "Sources/MiniOpsBench/Rivals"),
  .target(
    name: "BenchDriver",
    dependencies: ["BenchKit", "BenchOnMiniOps", "BenchOnFoundation", "BenchRivals"],
    path: "Sources/MiniOpsBench/Driver"),
  .executableTarget(
    name: "MiniOpsBench", dependencies: ["BenchDriver"], path: "Sources/MiniOpsBench/Main"),
]

let tests: [Target] = [
  .target(name: "TestSupport", path: "Tests/Support"),
  .testTarget(name: "ContractTests", dependencies: ["MiniOps", "TestSupport"]),
  .testTarget(name: "FoundationContractTests", dependencies: ["TestSupport"]),

  .target(name: "ProgramModel", path: "Tests/Programs/Model"),
  .target(
    name: "ProgramsOnMiniOps", dependencies: ["ProgramModel", "MiniOps"],
    path: "Tests/Programs/OnMiniOps"),
  .target(
    name: "ProgramsOnFoundation", dependencies: ["ProgramModel"],
    path: "Tests/Programs/OnFoundation"),
  .testTarget(
    name: "VerificationTests",
    dependencies: ["MiniOps", "ProgramsOnMiniOps", "ProgramsOnFoundation", "TestSupport"]),

  .testTarget(
    name: "BenchTests",
    dependencies: ["BenchKit", "BenchDriver", "BenchOnMiniOps", "BenchOnFoundation"]),
]

let package = Package(
  name: "MiniOps",
  // `Atomic` sets these floors. Only Linux is tested.
  platforms: [.macOS(.v15), .iOS(.v18)],
  products: [
    .library(name: "MiniOps", targets: ["MiniOps", "MiniOpsExtras"])
  ],
  targets: library + benchmark + tests,
  swiftLanguageModes: [.v6]
)

for target in package.targets where target.type != .system {
  target.swiftSettings = [
    .enableUpcomingFeature("ExistentialAny"),
    .enableUpcomingFeature("MemberImportVisibility"),
  ]
}
