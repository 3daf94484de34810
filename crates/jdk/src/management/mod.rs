//! `java.lang.management` and `com.sun.management`, and the VM's own dumps.
//!
//! The beans' natives are bound by name. Those of the operating-system bean stay in the JDK's
//! `libmanagement_ext`, which needs nothing from the VM.

pub mod flags;
mod gc_info;
mod heap_dump;
mod memory;
mod notifications;
mod runtime_bean;
mod snapshot;
mod thread_bean;
mod thread_dump;
mod thread_snapshot;

pub use heap_dump::dump_heap;
pub(crate) use heap_dump::dump_on_out_of_memory;
use runtime::{Method, NativeFn};
pub use runtime_bean::start_time;
pub use snapshot::monitors_held;
pub(crate) use thread_dump::thread_dump;
pub use thread_dump::{describe_deadlock, describe_threads};

pub(crate) fn find(method: &Method) -> Option<NativeFn> {
    let tables = [
        flags::find,
        gc_info::find,
        heap_dump::find,
        memory::find,
        notifications::find,
        runtime_bean::find,
        thread_bean::find,
        thread_snapshot::find,
    ];
    tables.iter().find_map(|find| find(method))
}
