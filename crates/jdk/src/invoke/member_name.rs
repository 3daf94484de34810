//! `MemberName`, the JDK's handle on a resolved field or method, and the rest of `MethodHandleNatives`.
//!
//! `vmindex` holds a field's offset or a method's selector. `method.vmtarget` holds the method's
//! address, and `method.vmholder` keeps it loaded.

use classfile::{Access, InvokeKind};
use runtime::{Annotation, Class, Field, Handle, Method, Object, Thread, Throws};
use runtime::{class, exception, field, vm};

use super::{kind, outcome, polymorphic};
use crate::reflect;
use crate::table::natives;

const MEMBER: &str = "java/lang/invoke/MemberName";
const RESOLVED: &str = "java/lang/invoke/ResolvedMethodName";

const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const HIDDEN: i32 = 0x40_0000;
const KIND_SHIFT: u32 = 24;

/// The lookup mode of `MethodHandles.publicLookup()`, which acts for no class in particular.
const UNCONDITIONAL: i32 = 0x20;

natives! {
    "java/lang/invoke/MethodHandleNatives" {
        // No code is compiled on the assumption that a call site keeps its target.
        "registerNatives" | "clearCallSiteContext" => |_: &mut Thread| (),
        "init" => init,
        "expand" => expand,
        "resolve" => resolve,
        "objectFieldOffset" | "staticFieldOffset" => |cx: &mut Thread, member: Handle| {
            cx.get(member).get(field!(MEMBER, "vmindex", i64))
        },
        "staticFieldBase" => |cx: &mut Thread, member: Handle| cx.read(member, field!(MEMBER, "clazz")),
        "getMemberVMInfo" => vm_info,
        // Asked only by an assertion, which compares the constants that the VM cares to list.
        "getNamedCon" => |_: &mut Thread| 0,
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => set_call_site_target,
    }
}

fn set_call_site_target(cx: &mut Thread, site: Handle, target: Handle) {
    cx.get(site).set_field(
        cx,
        field!("java/lang/invoke/CallSite", "target").field(),
        target.into(),
    );
}

/// The method that a `ResolvedMethodName` stands for.
pub(crate) fn resolved_target(resolved: Object<'_>) -> &'static Method {
    resolved
        .target_method()
        .expect("set when the object was made")
}

/// The method that a `MemberName` has been resolved to.
pub(crate) fn target(member: Object<'_>) -> Option<&'static Method> {
    member
        .reference(field!(MEMBER, "method"))
        .map(resolved_target)
}

pub(crate) fn new_resolved_method(cx: &mut Thread, method: &'static Method) -> Throws<Handle> {
    let class = class!(RESOLVED).get(cx)?;
    let resolved = cx.new_instance(class)?;
    cx.get(resolved).set_target_method(cx, method);
    Ok(resolved)
}

/// A method's flags in a `MemberName`, without the kind of call.
pub(crate) fn method_flags(method: &'static Method) -> i32 {
    let flag = |flag, is_set| if is_set { flag } else { 0 };
    reflect::method_modifiers(method)
        | if method.is_constructor() {
            IS_CONSTRUCTOR
        } else {
            IS_METHOD
        }
        | flag(CALLER_SENSITIVE, method.has(Annotation::CallerSensitive))
        | flag(HIDDEN, vm().options.java_version > 21 && method.is_hidden())
}

fn fill(cx: &Thread, member: Handle, class: &Class, flags: i32, kind: u8, index: u32) {
    cx.write(member, field!(MEMBER, "clazz"), class.mirror(cx));
    cx.get(member).set(
        field!(MEMBER, "flags", i32),
        flags | i32::from(kind) << KIND_SHIFT,
    );
    cx.get(member)
        .set(field!(MEMBER, "vmindex", i64), index.into());
}

/// Resolves `member` to a call of `method`, named through `referenced`.
fn fill_method(
    cx: &mut Thread,
    member: Handle,
    referenced: &Class,
    method: &'static Method,
    is_special: bool,
) -> Throws<()> {
    let (class, kind) = match method.class() {
        class if method.is_static() => (class, kind::STATIC),
        class if is_special || method.is_statically_bound() => (class, kind::SPECIAL),
        class if !class.is_interface() => (class, kind::VIRTUAL),
        class if referenced.is_interface() => (class, kind::INTERFACE),
        _ => (referenced, kind::VIRTUAL),
    };
    fill(
        cx,
        member,
        class,
        method_flags(method),
        kind,
        method.selector(method.class()).0,
    );
    set_target(cx, member, method)
}

fn set_target(cx: &mut Thread, member: Handle, method: &'static Method) -> Throws<()> {
    new_resolved_method(cx, method)
        .map(|resolved| cx.write(member, field!(MEMBER, "method"), resolved))
}

pub(crate) fn init_method(cx: &mut Thread, member: Handle, method: &'static Method) -> Throws<()> {
    fill_method(cx, member, method.class(), method, false)
}

fn fill_field(cx: &Thread, member: Handle, field: &Field, is_put: bool) {
    let kinds = [
        [kind::GET_FIELD, kind::PUT_FIELD],
        [kind::GET_STATIC, kind::PUT_STATIC],
    ];
    let trusted = if reflect::is_trusted_final(field) {
        TRUSTED_FINAL
    } else {
        0
    };
    let flags = reflect::field_modifiers(field) | IS_FIELD | trusted;
    let kind = kinds[usize::from(field.is_static())][usize::from(is_put)];
    fill(cx, member, field.class(), flags, kind, field.offset);
}

/// Resolves `member` to a `Field`, `Method` or `Constructor`. A signature-polymorphic one stays unresolved.
fn init(cx: &mut Thread, member: Handle, reflected: Handle) -> Throws<()> {
    if class!("java/lang/reflect/Field").includes(cx.class_of(reflected)) {
        fill_field(cx, member, reflect::field_of(cx, reflected), false);
        return Ok(());
    }
    let method = reflect::method_of(cx, reflected);
    if method.is_signature_polymorphic() {
        Ok(())
    } else {
        init_method(cx, member, method)
    }
}

/// Fills in the name and type of a stack frame's member. All others have them from the start.
fn expand(cx: &mut Thread, member: Handle) -> Throws<()> {
    let Some(method) = target(cx.get(member)) else {
        return Ok(());
    };
    for (field, text) in [
        (field!(MEMBER, "name"), method.name),
        (field!(MEMBER, "type"), method.descriptor),
    ] {
        if cx.get(member).reference(field).is_none() {
            cx.interned(text)
                .map(|text| cx.write(member, field, text))?;
        }
    }
    Ok(())
}

/// For the JDK's assertions: the index, negative if no selection is needed, and the target.
fn vm_info(cx: &mut Thread, member: Handle) -> Throws<Handle> {
    let flags = cx.get(member).get(field!(MEMBER, "flags", i32));
    let is_direct = matches!(kind_of(flags), kind::STATIC | kind::SPECIAL | kind::NEW);
    let index = if is_direct {
        -1
    } else {
        cx.get(member).get(field!(MEMBER, "vmindex", i64))
    };
    let index = reflect::box_value(cx, classfile::BasicType::Long, index.into())?;
    let target = if flags & IS_FIELD == 0 {
        Some(member)
    } else {
        cx.read(member, field!(MEMBER, "clazz"))
    };
    let object = class!("java/lang/Object").get(cx)?;
    cx.new_reference_array_of(object, &[index, target])
}

fn kind_of(flags: i32) -> u8 {
    (flags >> KIND_SHIFT) as u8 & 0xf
}

/// The descriptor of a member's type: a `MethodType`, a `Class` or a `String`.
pub(crate) fn descriptor_of(member_type: Object<'_>) -> String {
    const METHOD_TYPE: &str = "java/lang/invoke/MethodType";
    match member_type.class().name {
        "java/lang/Class" => Class::of_mirror(member_type).descriptor(),
        METHOD_TYPE => {
            let parameters = member_type
                .reference(field!(METHOD_TYPE, "ptypes"))
                .expect("parameter types");
            let parameters: String = (0..parameters.length())
                .filter_map(|index| parameters.element(index))
                .map(descriptor_of)
                .collect();
            let result = member_type
                .reference(field!(METHOD_TYPE, "rtype"))
                .expect("a return type");
            format!("({parameters}){}", descriptor_of(result))
        }
        _ => member_type.to_name(),
    }
}

fn resolve(
    cx: &mut Thread,
    member: Handle,
    caller: Option<&'static Class>,
    mode: i32,
    is_speculative: bool,
) -> Throws<Option<Handle>> {
    let caller = if mode == UNCONDITIONAL { None } else { caller };
    match resolve_member(cx, member, caller, is_speculative) {
        Ok(true) => Ok(Some(member)),
        Err(thrown) if !is_speculative => Err(thrown),
        Ok(false) if !is_speculative => Err(
            match cx.get(member).get(field!(MEMBER, "flags", i32)) & IS_FIELD {
                0 => cx.throw(exception::NO_SUCH_METHOD, "method resolution failed"),
                _ => cx.throw(exception::NO_SUCH_FIELD, "field resolution failed"),
            },
        ),
        _ => {
            cx.clear_exception();
            Ok(None)
        }
    }
}

/// Resolves the method for a handle of the given kind.
pub(super) fn link_method(
    cx: &mut Thread,
    caller: Option<&'static Class>,
    kind: u8,
    class: &'static Class,
    (name, descriptor): (&str, &str),
) -> Throws<&'static Method> {
    let method = class.resolve_method(cx, caller, name, descriptor)?;
    let call = if kind == kind::STATIC {
        InvokeKind::Static
    } else {
        InvokeKind::Virtual
    };
    method
        .check_use(call)
        .map(|()| method)
        .map_err(|(error, message)| cx.throw(error, message))
}

/// Returns false if there can be no such member.
fn resolve_member(
    cx: &mut Thread,
    member: Handle,
    caller: Option<&'static Class>,
    is_speculative: bool,
) -> Throws<bool> {
    let object = cx.get(member);
    if target(object).is_some() {
        return Ok(true);
    }
    let parts = [
        field!(MEMBER, "clazz"),
        field!(MEMBER, "name"),
        field!(MEMBER, "type"),
    ];
    let [Some(class), Some(name), Some(member_type)] = parts.map(|part| object.reference(part))
    else {
        return Err(cx.throw(exception::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let (class, name, descriptor) = (
        Class::of_mirror(class),
        name.to_name(),
        descriptor_of(member_type),
    );
    let flags = object.get(field!(MEMBER, "flags", i32));
    let kind = kind_of(flags);
    caller.map_or(Ok(()), |caller| caller.check_class_access(cx, class))?;
    if class.is_primitive()
        || name.starts_with('<') && (name != "<init>" || flags & IS_CONSTRUCTOR == 0)
    {
        return Ok(false);
    }
    class.link(cx)?;
    if flags & IS_FIELD != 0 {
        let field = class.resolve_field(cx, None, &name, &descriptor)?;
        caller.map_or(Ok(()), |caller| {
            caller.constrain(cx, field.class(), &name, &descriptor)
        })?;
        fill_field(
            cx,
            member,
            field,
            matches!(kind, kind::PUT_FIELD | kind::PUT_STATIC),
        );
        return Ok(true);
    }
    // The JDK often asks whether it has a lambda form ready made. That needs no error.
    if is_speculative && class.find_method(&name, &descriptor).is_none() {
        return Ok(false);
    }
    let class = if class.is_array() {
        class!("java/lang/Object").get(cx)?
    } else {
        class
    };
    let mut method = link_method(cx, caller, kind, class, (&name, &descriptor))?;
    if method.is_signature_polymorphic() {
        // The public ones need an appendix, so the JDK makes their handles another way.
        if method.is(Access::PUBLIC) {
            return Ok(false);
        }
        init_method(cx, member, method)?;
        // The others are instructions to the interpreter, so a handle cannot point straight at them.
        let adapter = polymorphic::adapter(cx, method.name, &descriptor);
        return outcome(adapter)?.map_or(Ok(false), |adapter| {
            set_target(cx, member, adapter).map(|()| true)
        });
    }
    if kind == kind::SPECIAL {
        method = caller
            .unwrap_or(class)
            .select_special_method(cx, class, method)?;
    }
    fill_method(cx, member, class, method, kind == kind::SPECIAL).map(|()| true)
}
