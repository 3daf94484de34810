//! Which access flags may go together (JVMS 4.1, 4.5 and 4.6). Old versions are allowed more.

use super::{Check, Checker, ensure};
use crate::Access;

const VISIBILITY: Access = Access::PUBLIC
    .union(Access::PRIVATE)
    .union(Access::PROTECTED);

fn has_one_visibility_at_most(access: Access) -> bool {
    (access & VISIBILITY).bits().count_ones() <= 1
}

impl Checker<'_> {
    /// `flags` in the versions from `major` on, and none before.
    fn since(&self, major: u16, flags: Access) -> Access {
        if self.major >= major {
            flags
        } else {
            Access::empty()
        }
    }

    pub(super) fn check_class_flags(&self, access: Access) -> Check {
        let legal = if access.contains(Access::INTERFACE) {
            access.contains(self.since(50, Access::ABSTRACT))
                && !access.intersects(Access::FINAL | self.since(49, Access::SUPER | Access::ENUM))
        } else {
            !access.contains(Access::ABSTRACT | Access::FINAL)
                && !access.intersects(self.since(49, Access::ANNOTATION))
        };
        let is_module = access.intersects(self.since(53, Access::MODULE));
        ensure!(
            self,
            legal && !is_module,
            "Illegal class modifiers {:#X}",
            access.bits()
        );
        Ok(())
    }

    pub(super) fn check_field_flags(&self, access: Access) -> Check {
        let legal = if self.is_interface() {
            access.contains(Access::PUBLIC | Access::STATIC | Access::FINAL)
                && !access
                    .intersects(Access::VOLATILE | Access::TRANSIENT | self.since(49, Access::ENUM))
        } else {
            !access.contains(Access::FINAL | Access::VOLATILE)
        };
        ensure!(
            self,
            legal && has_one_visibility_at_most(access),
            "Illegal field modifiers {:#X}",
            access.bits()
        );
        Ok(())
    }

    pub(super) fn check_method_flags(&self, name: &str, access: Access) -> Check {
        if name == "<clinit>" {
            ensure!(
                self,
                access.contains(Access::STATIC),
                "Method <clinit> is not static"
            );
            return Ok(());
        }
        let mut forbidden = Access::empty();
        let mut legal = has_one_visibility_at_most(access);
        if name == "<init>" {
            ensure!(
                self,
                !self.is_interface(),
                "Interface cannot have a method named <init>"
            );
            forbidden |= Access::STATIC
                | Access::FINAL
                | Access::SYNCHRONIZED
                | Access::NATIVE
                | Access::ABSTRACT;
            forbidden |= self.since(49, Access::BRIDGE);
        }
        if access.contains(Access::ABSTRACT) {
            let strict = Access::STRICT - self.since(61, Access::STRICT);
            forbidden |= Access::STATIC | Access::FINAL | Access::NATIVE | Access::PRIVATE;
            forbidden |= self.since(49, Access::SYNCHRONIZED | strict);
        }
        if self.is_interface() {
            if self.major >= 52 {
                forbidden |= Access::FINAL | Access::NATIVE | Access::SYNCHRONIZED;
                legal &= access.intersects(Access::PUBLIC | Access::PRIVATE);
            } else {
                legal &= access.contains(Access::PUBLIC | Access::ABSTRACT);
            }
        }
        ensure!(
            self,
            legal && !access.intersects(forbidden),
            "Method {name} has illegal modifiers {:#X}",
            access.bits()
        );
        Ok(())
    }
}
