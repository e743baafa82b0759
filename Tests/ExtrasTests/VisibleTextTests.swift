import MiniOpsCore
import Testing

@Suite struct VisibleTextTests {
  @Test func controlCodesAreSpelledOut() {
    #expect("a\nb\u{1B}[2J\u{202E}".withVisibleControls == #"a\nb\u{1B}[2J\u{202E}"#)
    #expect("\u{200F}\u{61C}\u{2066}".withVisibleControls == #"\u{200F}\u{61C}\u{2066}"#)
  }

  @Test func otherTextIsKept() {
    let text = #"下载 "a" \ <b> -> 👩‍🚀"#
    #expect(text.withVisibleControls == text)
  }
}
