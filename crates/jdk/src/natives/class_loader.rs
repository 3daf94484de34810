//! `ClassLoader`: defining classes, and finding those already defined.

use runtime::{
    Class, Definition, Handle, Hidden, Loader, Thread, Throws, class, exception, field, vm,
};

use super::nothing;
use crate::config;
use crate::table::natives;

natives! {
    "java/lang/ClassLoader" {
        "registerNatives" => nothing,
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_from_array,
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => |cx: &mut Thread, name: Option<String>| {
            name.map_or(Ok(None), |name| vm().boot_loader.try_load_class(cx, &internal(&name)))
        },
        "findLoadedClass0" => |cx: &mut Thread, this: Handle, name: Option<String>| {
            loader_of(cx, Some(this)).find(&internal(&name?))
        },
        "retrieveDirectives" => assertion_directives,
    }
}

pub(super) fn internal(dotted_name: &str) -> String {
    dotted_name.replace('.', "/")
}

fn loader_of(cx: &Thread, object: Option<Handle>) -> &'static Loader {
    Loader::of(object.map(|object| cx.get(object)))
}

fn bytes_in(cx: &mut Thread, array: Handle, offset: i32, length: i32) -> Throws<Vec<u8>> {
    let range = usize::try_from(offset)
        .ok()
        .zip(usize::try_from(length).ok());
    let bytes = range
        .and_then(|(offset, length)| cx.get(array).elements::<u8>().get(offset..offset + length));
    bytes
        .map(<[u8]>::to_vec)
        .ok_or_else(|| cx.throw_plain(exception::ARRAY_INDEX))
}

fn define(
    cx: &mut Thread,
    loader: Option<Handle>,
    name: Option<String>,
    bytes: Vec<u8>,
    how: Definition,
) -> Throws<&'static Class> {
    let name = name.as_deref().map(internal);
    let loader = loader_of(cx, loader);
    loader.define_class(
        cx,
        bytes.into(),
        Definition {
            name: name.as_deref(),
            ..how
        },
    )
}

fn from_source(protection_domain: Option<Handle>, source: &Option<String>) -> Definition<'_> {
    Definition {
        protection_domain,
        source: source.as_deref().unwrap_or("__JVM_DefineClass__"),
        ..Definition::default()
    }
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
pub(super) fn define_from_array(
    cx: &mut Thread,
    loader: Option<Handle>,
    name: Option<String>,
    array: Handle,
    offset: i32,
    length: i32,
    domain: Option<Handle>,
    source: Option<String>,
) -> Throws<&'static Class> {
    let bytes = bytes_in(cx, array, offset, length)?;
    define(cx, loader, name, bytes, from_source(domain, &source))
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn define_from_buffer(
    cx: &mut Thread,
    loader: Option<Handle>,
    name: Option<String>,
    buffer: Handle,
    offset: i32,
    length: i32,
    domain: Option<Handle>,
    source: Option<String>,
) -> Throws<&'static Class> {
    let start = cx
        .get(buffer)
        .get(field!("java/nio/Buffer", "address", i64))
        + i64::from(offset);
    // SAFETY: the JDK passes a range inside a direct buffer, which the handle keeps mapped.
    let bytes = unsafe { std::slice::from_raw_parts(start as *const u8, length as usize) }.to_vec();
    define(cx, loader, name, bytes, from_source(domain, &source))
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
fn define_for_lookup(
    cx: &mut Thread,
    loader: Option<Handle>,
    lookup: &'static Class,
    name: Option<String>,
    array: Handle,
    offset: i32,
    length: i32,
    protection_domain: Option<Handle>,
    initialize: bool,
    flags: i32,
    class_data: Option<Handle>,
) -> Throws<Handle> {
    const NESTMATE: i32 = 1;
    const HIDDEN: i32 = 2;
    const STRONG: i32 = 4;
    let bytes = bytes_in(cx, array, offset, length)?;
    let nest_host = match flags & NESTMATE {
        0 => None,
        _ => Some(lookup.nest_host(cx)?),
    };
    let hidden = match flags & HIDDEN {
        0 => None,
        _ => Some(Hidden {
            nest_host,
            strong: flags & STRONG != 0,
            class_data,
        }),
    };
    let source = &nest_host.map_or("__JVM_LookupDefineClass__".into(), Class::to_string);
    let how = Definition {
        source,
        protection_domain,
        hidden,
        ..Definition::default()
    };
    let class = define(cx, loader, name, bytes, how)?;
    let mirror = class.mirror(cx);
    if hidden.is_none() {
        cx.write(mirror, field!("java/lang/Class", "classData"), class_data);
    }
    if initialize {
        class.initialize(cx)
    } else {
        class.link(cx)
    }?;
    Ok(mirror)
}

fn assertion_directives(cx: &mut Thread) -> Throws<Handle> {
    const DIRECTIVES: &str = "java/lang/AssertionStatusDirectives";
    let (class, string) = (
        class!(DIRECTIVES).get(cx)?,
        class!("java/lang/String").get(cx)?,
    );
    let (directives, assertions) = (cx.new_instance(class)?, &config().assertions);
    for (settings, names_field, enabled_field) in [
        (
            &assertions.classes,
            field!(DIRECTIVES, "classes"),
            field!(DIRECTIVES, "classEnabled"),
        ),
        (
            &assertions.packages,
            field!(DIRECTIVES, "packages"),
            field!(DIRECTIVES, "packageEnabled"),
        ),
    ] {
        let names =
            cx.new_reference_array(string, settings, |cx, (name, _)| cx.new_string(name))?;
        cx.write(directives, names_field, names);
        let enabled = cx.new_array_of(
            &settings
                .iter()
                .map(|(_, enabled)| *enabled)
                .collect::<Vec<_>>(),
        )?;
        cx.write(directives, enabled_field, enabled);
    }
    cx.get(directives)
        .set(field!(DIRECTIVES, "deflt", bool), assertions.user);
    Ok(directives)
}
