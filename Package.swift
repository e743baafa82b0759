// swift-tools-version: 6.0

import PackageDescription

let package = Package(
  name: "MiniOps",
  // `Atomic` sets these floors. Only Linux is tested.
  platforms: [.macOS(.v15), .iOS(.v18)],
  products: [
    .library(name: "MiniOps", targets: ["MiniOps"])
  ],
  targets: [
    .target(name: "MiniOpsCore", path: "Sources/MiniOps/Core"),
    .target(name: "MiniOps", dependencies: ["MiniOpsCore"], path: "Sources/MiniOps/DropIn"),
  ],
  swiftLanguageModes: [.v6]
)

for target in package.targets {
  target.swiftSettings = [
    .enableUpcomingFeature("ExistentialAny"),
    .enableUpcomingFeature("MemberImportVisibility"),
  ]
}
