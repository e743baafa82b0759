// A module that declares `Operation` is ambiguous with Foundation in every file that imports both.
// A scoped re-export outranks a plain import, so the classes live in another module and come
// through here by name.
@_exported import class MiniOpsCore.BlockOperation
@_exported import class MiniOpsCore.Operation
@_exported import class MiniOpsCore.OperationQueue
