// The one line that moves this module to MiniOps. FoundationContractTests compiles `Shared` without
// it, so those tests must also pass on Foundation, and must avoid what hangs or crashes there.
@_exported import MiniOps
