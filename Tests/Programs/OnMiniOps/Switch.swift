// The line that turns the shared interpreter over to MiniOps.
@_exported import MiniOps
