import TestSupport

/// A property that any thread may read or assign, and that may have observers.
@propertyWrapper
struct Boxed<Value> {
  private let box: Locked<Value>

  init(wrappedValue: Value) { box = Locked(wrappedValue) }

  var wrappedValue: Value {
    get { box.value }
    nonmutating set { box.value = newValue }
  }
}
