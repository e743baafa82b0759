import Testing

@testable import MiniOpsCore

@Suite(.timeLimit(.minutes(1))) struct TaskIdentityTests {
  @Test func aTaskHandleIsOnePointer() {
    #expect(MemoryLayout<UnsafeCurrentTask?>.size == MemoryLayout<Int>.size)
  }

  @Test func aTaskKeepsItsIdentityOnAnotherExecutor() async {
    actor Elsewhere {
      var identityOfCaller: TaskIdentity { .current }
    }
    let own = TaskIdentity.current
    #expect(await Elsewhere().identityOfCaller == own)
    #expect(TaskIdentity.current == own)
  }

  @Test func tasksThatItStartsHaveOtherIdentities() async {
    let own = TaskIdentity.current
    async let child = TaskIdentity.current
    #expect(await child != own)
    #expect(await Task { TaskIdentity.current }.value != own)
  }
}
