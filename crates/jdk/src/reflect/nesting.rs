//! How classes relate in their source: inner and enclosing classes, nests, and sealed hierarchies.

use classfile::InnerClass;
use runtime::{Class, Handle, Thread, Throws, class, exception};

use super::mirrors;
use crate::table::natives;

natives! {
    "java/lang/Class" {
        "getDeclaringClass0" => declaring_class,
        "getDeclaredClasses0" => declared_classes,
        "getEnclosingMethod0" => enclosing_method,
        "getSimpleBinaryName0" => |cx: &mut Thread, class: &'static Class| {
            let entry = class.inner_class_entry()?;
            let name = class.pool().try_utf8(entry.name)?;
            Some(cx.new_string(name))
        },
        "getNestHost0" => |cx: &mut Thread, class: &'static Class| class.nest_host(cx),
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => |cx: &mut Thread, class: &'static Class| {
            let permitted = class.try_file().and_then(|file| file.permitted_subclasses());
            let classes = permitted.map(|permitted| resolvable(cx, class, permitted));
            classes.map(|classes| mirrors(cx, &classes?))
        },
    }
    "jdk/internal/reflect/Reflection" {
        "areNestMates" => |cx: &mut Thread, first: &'static Class, second: &'static Class| {
            Throws::Ok(first.nest_host(cx)? == second.nest_host(cx)?)
        },
    }
}

fn entries(class: &Class) -> impl Iterator<Item = InnerClass> {
    class
        .try_file()
        .into_iter()
        .flat_map(|file| file.inner_classes())
}

/// The class that this one is a member of. Both must list it in their `InnerClasses` attributes, as
/// must the class around a local one.
fn declaring_class(cx: &mut Thread, class: &'static Class) -> Throws<Option<&'static Class>> {
    let Some(entry) = class.inner_class_entry() else {
        return Ok(None);
    };
    let is_member = entry.outer != 0;
    let outer = match class.file().enclosing_method() {
        _ if is_member => entry.outer,
        Some(enclosing) => enclosing.class,
        None => return Ok(None),
    };
    let outer = class.pool().resolve_class(cx, outer)?;
    let is_listed = entries(outer).any(|other| {
        outer.pool().class_name(other.inner) == class.name
            && (!is_member || outer.is_named_at(outer.file(), other.outer))
    });
    if !is_listed {
        let message = format_args!("{outer} and {class} disagree on InnerClasses attribute");
        return Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    Ok(if is_member { Some(outer) } else { None })
}

/// The pool entries of the member classes.
fn members(class: &Class) -> impl Iterator<Item = u16> {
    let is_member = |entry: &InnerClass| class.is_named_at(class.file(), entry.outer);
    entries(class).filter(is_member).map(|entry| entry.inner)
}

fn declared_classes(cx: &mut Thread, class: &'static Class) -> Throws<Handle> {
    let classes = members(class)
        .map(|member| class.pool().resolve_class(cx, member))
        .collect::<Throws<Vec<_>>>()?;
    mirrors(cx, &classes)
}

/// The enclosing class, then the method's name and descriptor if there is one.
fn enclosing_method(cx: &mut Thread, class: &'static Class) -> Throws<Option<Handle>> {
    let Some(enclosing) = class.try_file().and_then(|file| file.enclosing_method()) else {
        return Ok(None);
    };
    let outer = class.pool().resolve_class(cx, enclosing.class)?;
    let mut parts = [Some(outer.mirror(cx)), None, None];
    if enclosing.method != 0 {
        let (name, descriptor) = class.pool().name_and_type(enclosing.method);
        (parts[1], parts[2]) = (Some(cx.interned(name)?), Some(cx.interned(descriptor)?));
    }
    let object = class!("java/lang/Object").get(cx)?;
    cx.new_reference_array_of(object, &parts).map(Some)
}

fn nest_members(cx: &mut Thread, class: &'static Class) -> Throws<Handle> {
    let host = class.nest_host(cx)?;
    let mut nest = vec![host];
    for member in resolvable(cx, host, host.file().nest_members())? {
        if member.nest_host(cx)? == host {
            nest.push(member);
        }
    }
    mirrors(cx, &nest)
}

/// The classes at these pool entries, leaving out any that cannot be loaded.
fn resolvable(
    cx: &mut Thread,
    class: &'static Class,
    entries: Vec<u16>,
) -> Throws<Vec<&'static Class>> {
    let mut classes = Vec::new();
    for index in entries {
        match class.pool().resolve_class(cx, index) {
            Ok(resolved) if resolved.is_array() => {}
            Ok(resolved) => classes.push(resolved),
            Err(thrown)
                if class!("java/lang/VirtualMachineError").includes(cx.thrown_class(&thrown)) =>
            {
                return Err(thrown);
            }
            Err(_) => cx.clear_exception(),
        }
    }
    Ok(classes)
}
