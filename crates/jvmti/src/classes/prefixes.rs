//! Native method prefixes.
//!
//! A native method has no bytecode to instrument. So an agent renames `native int read()` to
//! `$agent$read`, and adds an ordinary `read` that calls it. The C function still has the old name,
//! and the agent tells the VM which prefix to take off.

use jdk::tool_interface::{Pointer, Text};
use runtime::Method;

use crate::boundary::read_array;
use crate::environment::{self, Environment};
use crate::error::{Error, Result};

pub(crate) fn set_one(environment: &Environment, prefix: Text) -> Result {
    *environment.native_prefixes.lock() = prefix.name().into_iter().collect();
    Ok(())
}

pub(crate) fn set_all(environment: &Environment, count: i32, prefixes: Pointer<Text>) -> Result {
    let prefixes = read_array(count, prefixes)?.into_iter().map(Text::name);
    let prefixes = prefixes.collect::<Option<_>>().ok_or(Error::NullPointer)?;
    *environment.native_prefixes.lock() = prefixes;
    Ok(())
}

/// The method that now has the name which `method` had before agents renamed it.
pub(crate) fn unprefixed(method: &'static Method) -> Option<&'static Method> {
    // The agents put their prefixes on in this order.
    let mut prefixes = Vec::new();
    for is_retransformer in [false, true] {
        for environment in environment::all() {
            if *environment.is_retransformer.get().unwrap_or(&false) == is_retransformer {
                prefixes.extend_from_slice(&environment.native_prefixes.lock());
            }
        }
    }
    let mut name = method.name;
    for prefix in prefixes.iter().rev() {
        name = name.strip_prefix(prefix).unwrap_or(name);
    }
    let wrapper = method.class().declared_method(name, method.descriptor)?;
    (!wrapper.is_native() && wrapper.is_static() == method.is_static()).then_some(wrapper)
}
