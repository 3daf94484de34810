//! Linking calls (JVMS 2.11.8): which method does an `invoke` bytecode run?
//!
//! Take `invokevirtual #19`, where #19 names `Shape.area()D`. The first time that it runs, it
//!
//! 1. *resolves* #19 to a method, loading `Shape` if need be (JVMS 5.4.3.3). [`resolve`] has the
//!    runtime constant pool do that, and adds the checks that depend on the bytecode. The instruction
//!    then turns itself into a call of the [`callee`], here a [`Callee::Virtual`].
//!
//! Every time, it then
//!
//! 2. *selects* the override that the receiver's class has, say `Circle.area` (JVMS 5.4.6). That is
//!    [`select`]. The class remembers the answer in its dispatch table, so the search is made once;
//! 3. pushes a new frame for that method, and jumps to its first instruction;
//! 4. goes on when the method's `dreturn` has popped that frame and handed over the result.
//!
//! In `threaded/handlers/call.rs`, `CallVirtual` looks in that table, `enter` is step 3 and `leave` is step 4.
//!
//! The other kinds differ only in the first two steps:
//!
//! - `invokeinterface` is the same, but selection also checks that the receiver implements the
//!   interface, since the verifier does not.
//! - `invokestatic` has no receiver and selects nothing. It initialises the method's class first.
//! - `invokespecial` calls a constructor or `super.method()`. It selects once, from a fixed class.
//! - `invokedynamic` names a *bootstrap method*: Java code that chooses the target (JVMS 5.4.3.6).

use classfile::{Access, Constant, InvokeKind, descriptor};
use runtime::{
    Class, ClassState, Leaf, Location, Method, RuntimeConstantPool, Thread, Throws, class, vm,
};

use super::is_ready;
use crate::ir::{Callee, MemberCall, Operator};
use crate::{Mode, hooks};

/// Step 1, for the call at `site` of pool entry `index`.
pub fn resolve(cx: &mut Thread, site: Location, kind: InvokeKind, index: u16) -> Throws<()> {
    if kind == InvokeKind::Dynamic {
        return site.link(cx, index).map(drop);
    }
    let pool = site.pool();
    let method = pool.resolve_method(cx, index)?;
    method
        .check_use(kind)
        .map_err(|(error, message)| cx.throw(error, message))?;

    if method.is_signature_polymorphic() {
        if member_call(method).is_some() {
            load_member_classes(cx)?;
        } else {
            site.link(cx, index)?;
        }
    } else if kind == InvokeKind::Static {
        method.class().initialize(cx)?;
    } else if kind == InvokeKind::Special {
        let referenced = referenced_class(pool, index);
        pool.class().select_special_method(cx, referenced, method)?;
    }
    // A call whose target is fixed holds that method's code, which must have been verified.
    if let Some(fixed) = fixed_target(pool, kind, index, method) {
        fixed.class().link(cx)?;
    }
    Ok(())
}

/// How the call finds its method, once it has been resolved.
pub fn callee(site: Location, kind: InvokeKind, index: u16) -> Option<Callee> {
    let linked = |has_receiver| {
        let linkage = site.linkage(index)?;
        Some(Callee::Linked {
            linkage,
            has_receiver,
        })
    };
    if kind == InvokeKind::Dynamic {
        return linked(false);
    }
    let pool = site.pool();
    let resolved = pool.resolved_method(index)?;
    resolved.check_use(kind).ok()?;
    if resolved.is_signature_polymorphic() {
        return match member_call(resolved) {
            Some(call) => are_member_classes_loaded().then_some(Callee::Member(call)),
            None => linked(true),
        };
    }

    if kind == InvokeKind::Static && !is_ready(resolved.class(), site.method) {
        return None;
    }
    match fixed_target(pool, kind, index, resolved) {
        Some(method) => (method.class().state() != ClassState::Loaded).then(|| direct(method)),
        None if kind == InvokeKind::Special => None,
        None => Some(Callee::Virtual {
            referenced: referenced_class(pool, index),
            resolved,
        }),
    }
}

/// The method that the call runs whatever its receiver is, if there is one.
fn fixed_target(
    pool: &RuntimeConstantPool,
    kind: InvokeKind,
    index: u16,
    resolved: &'static Method,
) -> Option<&'static Method> {
    let referenced = referenced_class(pool, index);
    match kind {
        InvokeKind::Static => Some(resolved),
        InvokeKind::Special => callable(
            pool.class().select_special(referenced, resolved).ok()?,
            resolved,
        ),
        // Nothing can override a private or final method, or a method of a final class.
        InvokeKind::Virtual if resolved.is_statically_bound() => Some(resolved),
        InvokeKind::Virtual if referenced.access.contains(Access::FINAL) => {
            selected_by(referenced, referenced, resolved)
        }
        _ => None,
    }
}

/// Step 2: the method that the call at `site` runs on an instance of `receiver`. Also returns the
/// number under which the class may remember that.
pub fn select(
    cx: &mut Thread,
    receiver: &'static Class,
    referenced: &'static Class,
    resolved: &'static Method,
) -> Throws<(&'static Method, runtime::Selector)> {
    let selected = receiver.select_method(cx, referenced, resolved)?;
    Ok((selected, resolved.selector(referenced)))
}

/// What [`select`] would find, or `None` if it would throw.
pub fn selected_by(
    receiver: &'static Class,
    referenced: &'static Class,
    resolved: &'static Method,
) -> Option<&'static Method> {
    if !receiver.is_subtype_of(referenced) {
        return None;
    }
    let selected = receiver.select(resolved).ok()?;
    if referenced.is_interface() && !selected.is(Access::PUBLIC | Access::PRIVATE) {
        return None;
    }
    callable(selected, resolved)
}

fn callable(selected: &'static Method, resolved: &Method) -> Option<&'static Method> {
    let class = selected.class();
    // Both classes' loaders must mean the same by the names in the descriptor (JVMS 5.3.4).
    let is_callable = !selected.is(Access::ABSTRACT)
        && class
            .tie_loaders(resolved.class(), resolved.descriptor)
            .is_ok();
    is_callable.then_some(selected)
}

/// A call of this very method.
pub fn direct(method: &'static Method) -> Callee {
    match intrinsic_of(method) {
        Some(leaf) => Callee::Leaf(method, leaf),
        None => Callee::Direct(method),
    }
}

/// Whether something quicker may stand in for the method's bytecode. The plain engine is the
/// reference, so it runs whatever has bytecode. So must code that a tool watches or has changed.
pub fn may_stand_in_for(method: &'static Method) -> bool {
    crate::settings().mode != Mode::Plain && !hooks::watches_accesses() && is_as_shipped(method)
}

fn is_as_shipped(method: &'static Method) -> bool {
    method.class().loader.is_boot() && !method.is_redefined() && !hooks::observes(method)
}

/// The Rust function that does the method's work without a frame, if there is one.
pub fn intrinsic_of(method: &'static Method) -> Option<Leaf> {
    if !is_as_shipped(method) {
        return None;
    }
    let is_for_speed = may_stand_in_for(method);
    match Operator::of_method(method) {
        Some(operator) if is_for_speed => Some(operator.as_leaf()),
        _ => vm().library.intrinsic(method, is_for_speed),
    }
}

/// How many slots the arguments of a call take, counting the receiver if there is one.
pub fn argument_slots(pool: &RuntimeConstantPool, kind: InvokeKind, index: u16) -> usize {
    descriptor::parameter_slots(pool.descriptor(index)) + usize::from(kind.has_receiver())
}

/// The class that a resolved method reference names. The method itself may be declared in a supertype.
pub fn referenced_class(pool: &RuntimeConstantPool, index: u16) -> &'static Class {
    let (Constant::Methodref(class, _) | Constant::InterfaceMethodref(class, _)) = pool.get(index)
    else {
        unreachable!("entry {index} of {} resolved to a method", pool.class())
    };
    pool.resolved_class(class)
        .expect("resolved with the method")
}

/// The signature-polymorphic methods (JVMS 2.9.3) that only the JDK itself can call.
fn member_call(method: &Method) -> Option<MemberCall> {
    match method.name {
        "invokeBasic" => Some(MemberCall::InvokeBasic),
        "linkToStatic" => Some(MemberCall::LinkToStatic),
        "linkToSpecial" => Some(MemberCall::LinkToSpecial),
        "linkToVirtual" | "linkToInterface" => Some(MemberCall::LinkToVirtual),
        _ => None,
    }
}

/// The classes whose fields those calls read.
fn load_member_classes(cx: &mut Thread) -> Throws<()> {
    class!("java/lang/invoke/LambdaForm").get(cx)?;
    class!("java/lang/invoke/ResolvedMethodName").get(cx)?;
    Ok(())
}

fn are_member_classes_loaded() -> bool {
    class!("java/lang/invoke/LambdaForm").loaded().is_some()
        && class!("java/lang/invoke/ResolvedMethodName")
            .loaded()
            .is_some()
}
