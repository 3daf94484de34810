//! `--dump=ir`, `=fused` and `=compiled`: prints what a method's bytecode becomes.
//!
//! It runs none of the class's code.

use std::ffi::OsStr;

use anyhow::{Result, anyhow};
use classfile::{Constant, dump};
use interpreter::Stage;
use jdk::launcher::load_application_class;
use runtime::{Class, Method, Thread, Throws};

use crate::output;

/// `name` is that of a class, or `Class.method`. The inner error is the user's.
pub fn dump_code(cx: &mut Thread, name: &OsStr, stage: Stage) -> Throws<Result<()>> {
    let (class, wanted) = find(cx, name)?;
    let is_wanted = |method: &&Method| wanted.is_none_or(|wanted| method.name == wanted);
    let methods: Vec<_> = class.methods().iter().filter(is_wanted).collect();
    if let (Some(wanted), []) = (wanted, &methods[..]) {
        return Ok(Err(anyhow!(
            "{class} declares no method {wanted}\nhelp: name the class alone to see all its methods"
        )));
    }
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
        methods.into_iter().try_for_each(|method| {
            writeln!(
                out,
                "{}\n{}",
                dump::escaped(&method.external()),
                interpreter::listing(cx, method, stage)
            )
        })
    }))
}

/// The class, and the method's name if there is one. `a.b` is a class if that can be loaded.
fn find<'a>(cx: &mut Thread, name: &'a OsStr) -> Throws<(&'static Class, Option<&'a str>)> {
    let failure = match load_application_class(cx, name) {
        Ok(class) => return Ok((class, None)),
        Err(thrown) => cx.catch(thrown),
    };
    if let Some((class_name, method)) = name.to_str().and_then(|name| name.rsplit_once('.')) {
        match load_application_class(cx, class_name.as_ref()) {
            Ok(class) => return Ok((class, Some(method))),
            Err(thrown) => _ = cx.catch(thrown),
        }
    }
    Err(cx.throw_object(failure))
}
