//! How a crate that this one does not know adds to the class library's side of the VM.

use runtime::{Method, NativeFn, Registry, Thread, Throws};

#[allow(unused_variables)]
pub trait Extension: Send + Sync {
    /// The body of a `native` method of the JDK, ahead of the VM's own.
    fn native(&self, method: &Method) -> Option<NativeFn> {
        None
    }

    /// The class library has booted, and the program has yet to start. An exception ends the launch.
    fn booted(&self, cx: &mut Thread) -> Throws<()> {
        Ok(())
    }

    /// `SIGQUIT` has come. If it was meant for this extension, no thread dump is printed.
    fn takes_quit_signal(&self) -> bool {
        false
    }

    /// The VM is ending, perhaps after a fault. This may be called more than once, on any thread.
    fn ending(&self) {}
}

/// Add to it before the VM boots.
pub static EXTENSIONS: Registry<dyn Extension> = Registry::empty();

pub(crate) extern "C" fn announce_end() {
    EXTENSIONS.iter().for_each(Extension::ending);
}
