//! The native methods of `java.base` that only a VM can supply, other than those of reflection,
//! `java.lang.invoke` and library loading.
//!
//! Those that can neither block nor allocate are [`Leaf`] functions, which run without a frame. A
//! leaf that is a native's only body declines just for a null, which means `NullPointerException`.

pub(crate) mod array_copy;
mod class_loader;
pub(crate) mod image;
pub(crate) mod lang;
mod leaves;
pub(crate) mod memory_access;
mod misc;
mod module;
mod properties;
mod security;
mod thread;
mod unsafe_class;

pub(crate) use lang::available_processors;
pub(crate) use properties::new_texts;
use runtime::{Leaf, Method, NativeFn, Thread};

pub(crate) fn find(method: &Method) -> Option<NativeFn> {
    let tables = [
        class_loader::find,
        image::find,
        lang::find,
        misc::find,
        module::find,
        security::find,
        thread::find,
        unsafe_class::find,
        crate::signals::find,
    ];
    tables.iter().find_map(|find| find(method))
}

pub(crate) fn find_leaf(method: &Method) -> Option<Leaf> {
    leaves::find(method).or_else(|| memory_access::find(method))
}

/// For hooks that HotSpot needs and this VM does not.
fn nothing(_: &mut Thread) {}
