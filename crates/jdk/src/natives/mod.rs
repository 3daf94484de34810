//! The native methods of `java.base` that only a VM can supply, other than those of reflection, stack
//! walking, `java.lang.invoke` and library loading.
//!
//! Those that can neither block nor allocate are [`Leaf`] functions, which run without a frame.

mod array_copy;
mod boot_packages;
#[expect(unsafe_code)]
mod class_loader;
mod counters;
pub(crate) mod image;
pub(crate) mod lang;
mod leaves;
#[expect(unsafe_code)]
pub(crate) mod memory_access;
mod module;
pub(crate) mod resource;
mod security;
mod settings;
pub(crate) mod square;
mod thread;
mod unsafe_class;

pub use counters::text_counters;
pub use lang::available_processors;
use runtime::{Leaf, Method, NativeFn, Thread, Thrown, exception};
pub(crate) use settings::new_texts;
pub use settings::{is_fixed_property, vm_properties};

pub(crate) fn find(method: &Method) -> Option<NativeFn> {
    let tables = [
        boot_packages::find,
        class_loader::find,
        counters::find,
        image::find,
        lang::find,
        module::find,
        resource::find,
        security::find,
        settings::find,
        square::find,
        thread::find,
        unsafe_class::find,
        crate::signals::find,
    ];
    tables.iter().find_map(|find| find(method))
}

pub(crate) fn find_leaf(method: &Method) -> Option<Leaf> {
    leaves::find(method).or_else(|| memory_access::find(method))
}

/// Throws for a leaf that is a native's only body and has declined: it met a bus error, or a null.
pub(crate) fn declined(cx: &mut Thread, method: &Method) -> Thrown {
    match memory_access::find(method) {
        Some(_) => cx.throw(
            exception::INTERNAL,
            "a fault occurred in an unsafe memory access operation",
        ),
        None => cx.throw_plain(exception::NULL_POINTER),
    }
}

/// For hooks that HotSpot needs and this VM does not.
pub(crate) fn nothing(_: &mut Thread) {}
