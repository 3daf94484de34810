//! Reflection: what Java code can learn about classes and their members.

mod array;
mod boxing;
mod class;
mod constant_pool;
mod invocation;
mod leaves;
mod members;
mod nesting;

pub(crate) use boxing::{box_value, widens, wrapped_type, wrapper};
pub(crate) use class::name as class_name;
pub(crate) use leaves::find as find_leaf;
pub use members::{field_modifiers, method_modifiers};
pub(crate) use members::{field_of, fill, is_trusted_final, method_of, new_field, new_method};

use runtime::{Class, Handle, Method, NativeFn, Thread, Throws, class};

pub(crate) fn find(method: &Method) -> Option<NativeFn> {
    let tables = [
        class::find,
        members::find,
        nesting::find,
        array::find,
        invocation::find,
        constant_pool::find,
    ];
    tables.iter().find_map(|find| find(method))
}

/// A `Class[]`.
pub(crate) fn mirrors(cx: &mut Thread, classes: &[&'static Class]) -> Throws<Handle> {
    let component = class!("java/lang/Class").get(cx)?;
    cx.new_reference_array(component, classes, |cx, class| Ok(class.mirror(cx)))
}
