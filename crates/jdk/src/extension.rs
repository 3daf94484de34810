//! How a crate that this one does not know adds to the class library's side of the VM.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering};

use classfile::Attributes;
use runtime::{Class, Method, Native, NativeFn, Registry, RuntimeConstantPool, Thread, Throws};

#[allow(unused_variables)]
pub trait Extension: Send + Sync {
    /// The body of a `native` method of the JDK, ahead of the VM's own.
    fn native(&self, method: &Method) -> Option<NativeFn> {
        None
    }

    /// May put code of its own around the body of any `native` method, keeping to its descriptor.
    fn wrap_native(&self, method: &'static Method, native: Native) -> Native {
        native
    }

    /// For a `native` method that a tool has renamed: the method with the same descriptor that now
    /// has its name, by which its body is to be found.
    fn unprefixed(&self, method: &'static Method) -> Option<&'static Method> {
        None
    }

    /// For a class that a tool has redefined: what now stands in place of the annotation attribute
    /// `name` among these `attributes` of its first class file.
    fn annotations(
        &self,
        class: &Class,
        attributes: Attributes,
        name: &str,
    ) -> Option<Option<Vec<u8>>> {
        None
    }

    /// A constant of such an annotation, whose index lies beyond the class's first pool: the pool
    /// that has it, and its index there.
    fn later_constant(
        &self,
        class: &Class,
        index: u16,
    ) -> Option<(&'static RuntimeConstantPool, u16)> {
        None
    }

    /// What JNI's `GetEnv` gives for a version that is not one of JNI's own.
    fn environment(&self, version: i32) -> Option<usize> {
        None
    }

    /// No class has been loaded yet. An error is printed, and ends the launch.
    fn starting(&self, cx: &mut Thread) -> Result<(), String> {
        Ok(())
    }

    /// System properties, which replace those from the command line.
    fn properties(&self) -> Vec<(OsString, OsString)> {
        Vec::new()
    }

    /// The module system has booted, but there is no application loader yet.
    fn modules_booted(&self, cx: &mut Thread) {}

    /// The class library has booted, and the program has yet to start. An exception ends the launch.
    fn booted(&self, cx: &mut Thread) -> Throws<()> {
        Ok(())
    }

    /// `SIGQUIT` has come. If it was meant for this extension, no thread dump is printed.
    fn takes_quit_signal(&self) -> bool {
        false
    }

    /// An OS thread that Java code did not start has become a Java thread.
    fn thread_attached(&self, cx: &mut Thread) {}

    /// The program has ended, and its shutdown hooks have run. Java code still can.
    fn dying(&self, cx: &mut Thread) {}

    /// The VM is ending, perhaps after a fault. This may be called more than once, on any thread.
    fn ending(&self) {}
}

/// Add to it before the VM boots.
pub static EXTENSIONS: Registry<dyn Extension> = Registry::empty();

pub(crate) extern "C" fn announce_end() {
    static ANNOUNCED: AtomicBool = AtomicBool::new(false);
    if !ANNOUNCED.swap(true, Ordering::SeqCst) {
        EXTENSIONS.iter().for_each(Extension::ending);
    }
}

pub(crate) fn announce_death(cx: &mut Thread) {
    EXTENSIONS.iter().for_each(|extension| extension.dying(cx));
}

pub(crate) fn unprefixed(method: &'static Method) -> Option<&'static Method> {
    EXTENSIONS.iter().find_map(|it| it.unprefixed(method))
}

pub(crate) fn wrap_native(method: &'static Method, native: Native) -> Native {
    let wrap = |native, extension: &dyn Extension| extension.wrap_native(method, native);
    EXTENSIONS.iter().fold(native, wrap)
}
