//! Linking (JVMS 5.4): what happens to a loaded class before it may be initialised.
//!
//! The specification has three parts. *Verification* proves that the bytecode uses every value by its
//! type, so that the engine need not check; the proof is the `classfile` crate's, which asks this
//! module about other classes. *Preparation* zeroes the static fields, which happened when their
//! mirror was allocated. *Resolution* may wait until an instruction needs it, and here it does.

use classfile::{Access, Hierarchy, LoadFailed, VerifyError};

use crate::{Class, ClassState, Thread, Throws, Verify, exception, vm};

impl Class {
    /// Threads that race to link a class each verify it, which does no harm.
    pub fn link(&'static self, cx: &mut Thread) -> Throws<()> {
        if self.state() != ClassState::Loaded {
            return Ok(());
        }
        cx.check_native_stack()?;
        for supertype in self.superclass.iter().chain(&self.interfaces) {
            supertype.link(cx)?;
        }
        if self.needs_verification() {
            match classfile::verify(self.file(), &mut Verifying { cx, class: self }) {
                Ok(()) => {}
                Err(VerifyError::Rejected(message)) => {
                    return Err(cx.throw(exception::VERIFY, message));
                }
                Err(VerifyError::Malformed(message)) => {
                    return Err(cx.throw(exception::CLASS_FORMAT, message));
                }
                Err(VerifyError::Loading) => return cx.check_exception(),
            }
        }
        self.initialization.mark_linked();
        Ok(())
    }

    /// The JDK's own classes are trusted, whichever built-in loader defines them.
    fn needs_verification(&self) -> bool {
        let is_from_image = self
            .module
            .location
            .get()
            .is_some_and(|location| location.starts_with("jrt:"));
        match vm().options.verify {
            Verify::None => false,
            Verify::Remote => {
                !(self.initialization.trusted || is_from_image && self.arena.is_permanent())
            }
            Verify::All => {
                !self.initialization.trusted || self.loader.is_boot() && !self.is_hidden()
            }
        }
    }
}

struct Verifying<'a> {
    cx: &'a mut Thread,
    class: &'static Class,
}

impl Verifying<'_> {
    fn load(&mut self, name: &str) -> Result<&'static Class, LoadFailed> {
        if name == self.class.file().name() {
            return Ok(self.class);
        }
        self.cx
            .scope(|cx| self.class.loader.load_class(cx, name))
            .map_err(|_| LoadFailed)
    }
}

impl Hierarchy for Verifying<'_> {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed> {
        Ok(self.load(class)?.is_interface())
    }

    fn is_subclass(&mut self, class: &str, ancestor: &str) -> Result<bool, LoadFailed> {
        let ancestor = self.load(ancestor)?;
        Ok(self.load(class)?.is_subtype_of(ancestor))
    }

    fn super_name(&mut self, class: &str) -> Result<Option<String>, LoadFailed> {
        Ok(self
            .load(class)?
            .superclass
            .map(|superclass| superclass.name.to_owned()))
    }

    fn is_protected_elsewhere(
        &mut self,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> Result<bool, LoadFailed> {
        let class = self.load(class)?;
        let member = match descriptor.starts_with('(') {
            true => class
                .find_method(name, descriptor)
                .map(|method| (method.member.access, method.class())),
            false => class
                .find_field(name, descriptor)
                .map(|field| (field.access, field.class())),
        };
        Ok(member.is_some_and(|(access, owner)| {
            access.contains(Access::PROTECTED) && !owner.shares_package(self.class)
        }))
    }

    fn is_superclass_of_current(&mut self, class: &str) -> bool {
        self.class
            .ancestry()
            .skip(1)
            .any(|ancestor| ancestor.name == class)
    }
}
