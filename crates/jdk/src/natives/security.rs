//! The stack inspection behind `AccessController` and `SecurityManager`, on the JDKs that have them.

use runtime::{Class, Frame, Handle, Thread, Throws, class, field};

use super::nothing;
use crate::table::natives;

natives! {
    "java/security/AccessController" {
        "ensureMaterializedForStackWalk" => nothing,
        "getStackAccessControlContext" => stack_context,
        "getInheritedAccessControlContext" => |cx: &mut Thread| {
            cx.read(cx.current_thread()?, field!("java/lang/Thread", "inheritedAccessControlContext"))
        },
        "getProtectionDomain" => |cx: &mut Thread, class: &'static Class| domain_of(cx, class),
    }
    "java/lang/SecurityManager" {
        "getClassContext" => class_context,
    }
}

fn domain_of(cx: &Thread, class: &Class) -> Option<Handle> {
    cx.read(cx.mirror(class), field!("java/lang/Class", "protectionDomain"))
}

/// Whether the frame only passes on a call made by reflection or through a method handle.
fn is_plumbing(frame: Frame) -> bool {
    let class = frame.method.class();
    frame.method.has(runtime::Annotation::LambdaFormCompiled)
        || class!("jdk/internal/reflect/MethodAccessorImpl").includes(class)
        || class.name == "java/lang/reflect/Method" && frame.method.name == "invoke"
}

/// The protection domains on the stack, down to the caller of the innermost `doPrivileged`.
fn stack_context(cx: &mut Thread) -> Throws<Option<Handle>> {
    const CONTEXT: &str = "java/security/AccessControlContext";
    let (mut domains, mut is_privileged) = (Vec::<Option<Handle>>::new(), false);
    cx.find_frame(|frame| {
        let class = frame.method.class();
        if class.name == "java/security/AccessController" || is_plumbing(frame) {
            is_privileged |= frame.method.name == "executePrivileged";
            return None;
        }
        if let Some(domain) = domain_of(cx, class)
            && !domains.iter().flatten().any(|other| cx.get(*other) == cx.get(domain))
        {
            domains.push(Some(domain));
        }
        is_privileged.then_some(())
    });
    if domains.is_empty() && is_privileged {
        return Ok(None);
    }
    let class = class!(CONTEXT).get(cx)?;
    let context = cx.new_instance(class)?;
    if !domains.is_empty() {
        let domain = class!("java/security/ProtectionDomain").get(cx)?;
        let domains = cx.new_reference_array_of(domain, &domains)?;
        cx.write(context, field!(CONTEXT, "context"), domains);
    }
    cx.get(context).set(field!(CONTEXT, "isPrivileged", bool), is_privileged);
    cx.get(context).set(field!(CONTEXT, "isAuthorized", bool), true);
    Ok(Some(context))
}

fn class_context(cx: &mut Thread) -> Throws<Handle> {
    let class = class!("java/lang/Class").get(cx)?;
    let mut frames = cx.frames();
    frames.retain(|frame| !frame.method.is_native() && !is_plumbing(*frame));
    cx.new_reference_array(class, frames, |cx, frame| Ok(cx.mirror(frame.method.class())))
}
