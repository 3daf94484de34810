//! Calling Java methods from Rust.

use crate::{Handle, Method, Thread, Throws, Value, vm};

impl Thread {
    /// Runs exactly `method`. The caller has initialised its class, if it is static.
    pub fn invoke(&mut self, method: &'static Method, arguments: &[Value]) -> Throws<Value> {
        self.check_native_stack()?;
        vm().engine.invoke(self, method, arguments)
    }

    /// Calls `method` as bytecode would: a static one after initialising its class, an overridable
    /// one by selecting on the class of the first argument.
    pub fn call(&mut self, method: &'static Method, arguments: &[Value]) -> Throws<Value> {
        if method.is_static() {
            self.initialize(method.class())?;
            return self.invoke(method, arguments);
        }
        let receiver = self.non_null(arguments[0].reference())?;
        let selected = self.select(self.class_of(receiver), method.class(), method)?;
        self.invoke(selected, arguments)
    }

    /// Allocates an instance and runs `constructor` on it.
    pub fn construct(
        &mut self,
        constructor: &'static Method,
        arguments: &[Value],
    ) -> Throws<Handle> {
        let object = self.new_instance(constructor.class())?;
        self.invoke(constructor, &[&[object.into()], arguments].concat())?;
        Ok(object)
    }
}
