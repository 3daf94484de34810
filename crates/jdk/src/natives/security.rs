//! The stack inspection behind `AccessController`, on the JDKs that have a security manager.

use runtime::{Class, Handle, Thread, Throws, class, field, vm};

use super::nothing;
use crate::stack::is_plumbing;
use crate::table::natives;

natives! {
    "java/security/AccessController" {
        "ensureMaterializedForStackWalk" => nothing,
        "getStackAccessControlContext" => stack_context,
        "getInheritedAccessControlContext" => |cx: &mut Thread| {
            cx.read(cx.current_thread()?, field!("java/lang/Thread", "inheritedAccessControlContext"))
        },
        "getProtectionDomain" => |cx: &mut Thread, class: &'static Class| class.protection_domain(cx),
    }
}

/// The protection domains on the stack, down to the caller of the innermost `doPrivileged`.
fn stack_context(cx: &mut Thread) -> Throws<Option<Handle>> {
    const CONTEXT: &str = "java/security/AccessControlContext";
    let (mut domains, mut depth) = (Vec::<Option<Handle>>::new(), 0);
    let (mut privileged_at, mut has_context) = (None, false);
    cx.find_frame(|frame| {
        let (method, class) = (frame.method, frame.method.class());
        depth += 1;
        if method.runs_privileged() {
            privileged_at.get_or_insert(depth - 1);
        } else if class.name == "java/security/AccessController" && privileged_at.is_some() {
            has_context |= method.name != "doPrivileged" || method.argument_slots() > 1;
        }
        if class.name == "java/security/AccessController" || is_plumbing(frame) {
            return None;
        }
        if let Some(domain) = class.protection_domain(cx)
            && !domains
                .iter()
                .flatten()
                .any(|other| cx.get(*other) == cx.get(domain))
        {
            domains.push(Some(domain));
        }
        privileged_at
    });
    let given = match privileged_at {
        Some(depth) if has_context => vm().engine.reference_in_local(cx, depth, 1),
        _ => None,
    };
    let (given, is_privileged) = (
        given.map(|context| cx.handle(context)),
        privileged_at.is_some(),
    );
    if domains.is_empty() && is_privileged && given.is_none() {
        return Ok(None);
    }
    let class = class!(CONTEXT).get(cx)?;
    let context = cx.new_instance(class)?;
    if !domains.is_empty() {
        let domain = class!("java/security/ProtectionDomain").get(cx)?;
        let domains = cx.new_reference_array_of(domain, &domains)?;
        cx.write(context, field!(CONTEXT, "context"), domains);
    }
    cx.write(context, field!(CONTEXT, "privilegedContext"), given);
    cx.get(context)
        .set(field!(CONTEXT, "isPrivileged", bool), is_privileged);
    cx.get(context)
        .set(field!(CONTEXT, "isAuthorized", bool), true);
    Ok(Some(context))
}
