//! The security manager's say in which classes may be named, on the JDKs that can have one.
//!
//! Once a manager is installed, each class that code resolves is put to it, together with the
//! code's protection domain. By default that keeps applications out of the JDK's internal packages.

use std::sync::OnceLock;

use crate::{Class, Field, Handle, Loader, Thread, Throws, class, field, method, vm};

fn has_security_manager(cx: &Thread) -> bool {
    static MANAGER: OnceLock<Option<&Field>> = OnceLock::new();
    if vm().options.java_version >= 25 {
        return false;
    }
    let Some(system) = class!("java/lang/System").loaded() else {
        return false;
    };
    let statics = cx.object_in(system.mirror_root()).expect("a mirror");
    MANAGER
        .get_or_init(|| system.field_named("security"))
        .is_some_and(|manager| statics.field(cx, manager).reference().is_some())
}

impl Loader {
    /// Throws `SecurityException` unless code of this loader and of `domain` may name `target`.
    pub fn check_package_access(
        &self,
        cx: &mut Thread,
        target: &Class,
        domain: impl FnOnce(&Thread) -> Option<Handle>,
    ) -> Throws<()> {
        let target = target.element_class();
        // The manager's own code resolves classes too, and asking it about those would recurse for ever.
        if self.is_boot() || target.is_primitive() || cx.is_asking_security_manager {
            return Ok(());
        }
        cx.scope(|cx| {
            if !has_security_manager(cx) {
                return Ok(());
            }
            let Some(domain) = domain(cx) else {
                return Ok(());
            };
            let check = method!(
                "java/lang/ClassLoader",
                "checkPackageAccess",
                "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V"
            );
            let arguments = [
                self.handle(cx).into(),
                target.mirror(cx).into(),
                domain.into(),
            ];
            cx.is_asking_security_manager = true;
            let outcome = cx.as_internal_call(|cx| check.call(cx, &arguments));
            cx.is_asking_security_manager = false;
            outcome.map(drop)
        })
    }
}

impl Class {
    pub fn protection_domain(&self, cx: &Thread) -> Option<Handle> {
        let mirror = self.element_class().mirror(cx);
        cx.read(mirror, field!("java/lang/Class", "protectionDomain"))
    }
}
