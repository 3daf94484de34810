//! `--dump=fused`: prints each method's fused translation. It runs none of the class's code.

use std::ffi::OsStr;

use anyhow::Result;
use classfile::{Constant, dump};
use runtime::{Thread, Throws};

use crate::output;

pub fn dump_fused(cx: &mut Thread, class_name: &OsStr) -> Throws<Result<()>> {
    let class = jdk::launcher::load_application_class(cx, class_name)?;
    cx.link(class)?;
    // An instruction whose reference does not resolve shows as unresolved.
    for index in 1..class.pool().len() as u16 {
        _ = cx.scope(|cx| match class.pool().get(index) {
            Constant::Fieldref(..) => cx.resolve_field(class, index).map(drop),
            Constant::Methodref(..) | Constant::InterfaceMethodref(..) => {
                cx.resolve_method(class, index).map(drop)
            }
            Constant::Class(_) | Constant::String(_) => cx.resolve_constant(class, index).map(drop),
            _ => Ok(()),
        });
        cx.clear_exception();
    }
    Ok(output::print(|out| {
        class.methods().iter().try_for_each(|method| {
            writeln!(
                out,
                "{}\n{}",
                dump::escaped(&method.external()),
                interpreter::listing(cx, method)
            )
        })
    }))
}
