//! The two traits through which the runtime reaches the crates above it.

use std::ops::ControlFlow;

use heap::ReferenceCell;

use crate::{
    Class, ClassBytes, Handle, Leaf, Loader, Location, Method, Native, Object, RuntimeConstantPool,
    Thread, Throws, Value,
};

/// Runs bytecode.
///
/// # Safety
/// [`Engine::roots`] visits every reference that a thread's frames will use again, and nothing else.
pub unsafe trait Engine: Send + Sync {
    /// Runs exactly `method`, without dispatch.
    ///
    /// # Safety
    /// `arguments` match its descriptor, receiver first.
    unsafe fn invoke(
        &self,
        cx: &mut Thread,
        method: &'static Method,
        arguments: &[Value],
    ) -> Throws<Value>;

    /// Does now the work that the method's first call would start with, and runs none of it.
    /// Returns false if none was left to do. The class may be a draft, which has no mirror yet.
    ///
    /// # Safety
    /// The method's bytecode is verified, though its class need not be linked.
    unsafe fn prepare(&self, _cx: &Thread, _method: &'static Method) -> bool {
        false
    }

    /// The class is about to be initialised, and so to have instances. This may be said more than once.
    fn expect_instances(&self, _cx: &mut Thread, _class: &'static Class) {}

    /// A full collection is unloading the classes that fail this test. The world is stopped.
    fn classes_unloading(&self, _stays: &dyn Fn(&Class) -> bool) {}

    /// The machine instruction at `address` has met a mapped file that has shrunk. If the engine made
    /// that code, it notes that the access has failed, and says where the thread is to go on.
    fn skip_access(&self, _cx: &Thread, _address: usize) -> Option<usize> {
        None
    }

    /// Visits the frames of the current or a stopped thread, innermost first.
    fn walk(&self, thread: &Thread, visit: &mut dyn FnMut(Location) -> ControlFlow<()>);

    /// A local variable of the frame `depth` below the innermost, if it holds an object.
    fn reference_in_local<'a>(
        &self,
        thread: &'a Thread,
        depth: usize,
        index: usize,
    ) -> Option<Object<'a>>;

    /// The frames of a continuation that is not mounted, innermost first.
    fn frozen_frames(&self, continuation: Object<'_>) -> Vec<Location>;

    /// Visits each slot of a stopped thread's frames that holds a reference, once.
    ///
    /// # Safety
    /// `visit` changes a reference only to the same object's new address.
    unsafe fn roots(&self, thread: &Thread, visit: &mut dyn FnMut(&ReferenceCell));

    /// The address past a stopped thread's frames, or 0 if it has none.
    fn stack_top(&self, thread: &Thread) -> usize;
}

/// Supplies the boot classes, native methods and `java.lang.invoke`.
///
/// # Safety
/// Each native and leaf that it supplies keeps to its method's descriptor, as [`Method::bind`] requires.
/// The classes that it has the VM trust are valid.
pub unsafe trait Library: Send + Sync {
    /// The bytes of a class of the bootstrap loader, and where they came from.
    fn boot_class(&self, cx: &mut Thread, name: &str) -> Throws<Option<(ClassBytes, &str)>>;

    /// The class that a built-in `ClassLoader` would define, if that is known without asking it.
    fn built_in_class(
        &self,
        cx: &mut Thread,
        loader: &'static Loader,
        name: &str,
    ) -> Throws<Option<&'static Class>>;

    /// Finds the body of a `native` method, on its first call.
    fn bind(&self, cx: &mut Thread, method: &'static Method) -> Throws<Native>;

    /// The methods of a boot class that count as `native` although they have bytecode.
    fn replaced(&self, class: &str) -> &'static [&'static str];

    /// A shortcut for a method of the bootstrap loader, which callers try before the method itself.
    /// Unless `is_for_speed`, it is not one that merely computes faster what the bytecode would.
    fn intrinsic(&self, method: &'static Method, is_for_speed: bool) -> Option<Leaf>;

    /// Links `invokedynamic`, or a call of a public signature-polymorphic method, at pool entry `index`.
    fn link(
        &self,
        cx: &mut Thread,
        site: Location,
        index: u16,
    ) -> Throws<(&'static Method, Option<Handle>)>;

    /// Resolves a `MethodType`, `MethodHandle` or `Dynamic` constant. Primitives come back boxed.
    fn constant(
        &self,
        cx: &mut Thread,
        pool: &'static RuntimeConstantPool,
        index: u16,
    ) -> Throws<Option<Handle>>;

    /// Whether the method only passes on a reflective or method-handle call, and so is nobody's caller.
    fn is_plumbing(&self, _method: &'static Method) -> bool {
        false
    }

    /// Called before the VM throws an `OutOfMemoryError` with this message.
    fn out_of_memory(&self, cx: &mut Thread, message: &str);
}
