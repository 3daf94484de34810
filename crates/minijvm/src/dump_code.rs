//! `--dump=ir`, `=fused` and `=compiled`: prints what each method's bytecode becomes. It runs none of the class's code.

use std::ffi::OsStr;

use anyhow::Result;
use classfile::{Constant, dump};
use interpreter::Stage;
use runtime::{Thread, Throws};

use crate::output;

pub fn dump_code(cx: &mut Thread, class_name: &OsStr, stage: Stage) -> Throws<Result<()>> {
    let class = jdk::launcher::load_application_class(cx, class_name)?;
    class.link(cx)?;
    // An instruction whose reference does not resolve shows as unresolved.
    for index in 1..class.pool().len() as u16 {
        _ = cx.scope(|cx| match class.pool().get(index) {
            Constant::Fieldref(..) => class.pool().resolve_field(cx, index).map(drop),
            Constant::Methodref(..) | Constant::InterfaceMethodref(..) => {
                class.pool().resolve_method(cx, index).map(drop)
            }
            Constant::Class(_) | Constant::String(_) => {
                class.pool().resolve_constant(cx, index).map(drop)
            }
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
                interpreter::listing(cx, method, stage)
            )
        })
    }))
}
